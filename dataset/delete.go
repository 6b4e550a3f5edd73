package dataset

import (
	"github.com/RoaringBitmap/roaring/v2"
	"github.com/zeebo/xxh3"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/vfs"
)

// Finder passes the Position of each row of s that matches some predicate to
// found, once, in any order. The calls do not overlap.
type Finder func(s *Snapshot, found func(positions []int64) error) error

// Replacement makes an append also delete the rows that match a predicate. All
// of the new rows must match it, so that doing it again changes nothing.
type Replacement struct {
	Store *Store
	Find  Finder
	// AllowEmpty accepts that there are no new rows.
	AllowEmpty bool
}

// Delete removes the rows that find names in one commit, and gives their number.
func (s *Store) Delete(fsys vfs.FS, path string, account *memory.Account, find Finder) (deleted int64, err error) {
	err = s.rewrite(fsys.Context, path, WriteOptions{FS: fsys, Account: account}, func(w *Writer) error {
		if err := w.stageDeletions(s, find); err != nil {
			return err
		} else if w.edit.deletedRows == 0 {
			return Settle(fsys, path)
		}
		if err := w.Commit(); err != nil {
			return err
		}
		deleted = w.edit.deletedRows
		return nil
	})
	return deleted, err
}

// checkReplacement holds the staged rows, read as the dataset will have them,
// against the predicate of a replacement.
func (w *Writer) checkReplacement() error {
	r := w.options.Replace
	if r == nil {
		return nil
	}
	if len(w.added.files) == 0 && !r.AllowEmpty {
		return fault.New(fault.InvalidArgument, "there are no new rows, so the replacement would only delete; --allow-empty (AllowEmpty in Go) allows that")
	}
	base, _, err := w.base()
	if err != nil {
		return err
	}
	staged, err := base.arrange(nil).extend(w.added, w.options.AllowRename)
	if err != nil {
		return err
	}
	defer r.Store.closeFilesIn(w.stage.folder())
	outside := staged.rows
	err = r.Find(&Snapshot{Manifest: staged, store: r.Store, fsys: w.options.FS, folder: w.stage.folder()}, func(positions []int64) error {
		outside -= int64(len(positions))
		return nil
	})
	if err == nil && outside > 0 {
		return fault.New(fault.InvalidArgument, "the predicate of the replacement is not true for %d of the %d new rows; filter them out, or widen it", outside, staged.rows)
	}
	return err
}

// stageDeletions writes a new bitmap for each file of the latest version in which
// find names a row. The caller has the rewrite lock.
func (w *Writer) stageDeletions(store *Store, find Finder) error {
	snapshot, err := store.Open(w.options.FS, w.target)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	m := marker{w: w, snapshot: snapshot, marked: map[int]*roaring.Bitmap{}}
	m.maxBytes = min(w.options.Account.Budget().Limit()/markerShare, maxMarkerBytes)
	// The other half is for one file's earlier bitmap, and for writing.
	if err := w.options.Account.Reserve(2 * m.maxBytes); err != nil {
		return err
	}
	defer w.options.Account.Release(2 * m.maxBytes)
	w.edit = edit{version: snapshot.Version, deletions: map[string]*Deletion{}}
	if err := find(snapshot, m.mark); err != nil {
		return err
	}
	return m.flush()
}

// A delete keeps bitmaps of at most this part of the budget, and this many bytes.
const (
	markerShare    = 16
	maxMarkerBytes = 32 << 20
)

// marker gathers the rows to delete, and moves them to the stage whenever they
// fill its memory.
type marker struct {
	w        *Writer
	snapshot *Snapshot
	marked   map[int]*roaring.Bitmap // by file
	numbers  []uint32

	bytes, maxBytes int64
}

func (m *marker) mark(positions []int64) error {
	m.w.edit.deletedRows += int64(len(positions))
	for len(positions) > 0 {
		file := positions[0] >> fileShift
		for m.numbers = m.numbers[:0]; len(positions) > 0 && positions[0]>>fileShift == file; positions = positions[1:] {
			m.numbers = append(m.numbers, uint32(positions[0]))
		}
		rows := m.marked[int(file)]
		if rows == nil {
			rows = roaring.New()
			m.marked[int(file)] = rows
		}
		before := rows.GetSizeInBytes()
		rows.AddMany(m.numbers)
		m.bytes += int64(rows.GetSizeInBytes() - before)
	}
	if m.bytes > m.maxBytes {
		return m.flush()
	}
	return nil
}

func (m *marker) flush() error {
	for file, rows := range m.marked {
		if err := m.stage(&m.snapshot.Files[file], rows); err != nil {
			return err
		}
		delete(m.marked, file)
	}
	m.bytes = 0
	return nil
}

// stage writes rows, and those deleted before, as the bitmap of f.
func (m *marker) stage(f *File, rows *roaring.Bitmap) error {
	deletions := m.w.edit.deletions
	earlier, folder := f.Deleted, m.snapshot.folder
	staged := deletions[f.Name]
	if staged != nil {
		earlier, folder = staged, m.w.stage.folder()
	}
	if earlier != nil {
		old, err := earlier.read(m.snapshot.fsys, folder)
		if err != nil {
			return err
		}
		rows.Or(old)
	}
	if staged != nil {
		if err := m.snapshot.fsys.Remove(dataPath(folder, staged.Name)); err != nil {
			return err
		}
	}
	if int64(rows.GetCardinality()) == f.Rows {
		deletions[f.Name] = nil
		return nil
	}
	rows.RunOptimize()
	data, err := rows.ToBytes()
	if err != nil {
		return err
	}
	d := &Deletion{Name: newID() + deletedSuffix, Rows: int64(rows.GetCardinality()), Bytes: int64(len(data)), Checksum: xxh3.Hash(data)}
	deletions[f.Name] = d
	return m.snapshot.fsys.WriteFile(m.w.stage.newFile(d.Name), data)
}
