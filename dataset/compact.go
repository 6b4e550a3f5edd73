package dataset

import (
	"context"
	"slices"

	"github.com/colpack/colpack/internal/vector"
)

// Compaction says how to compact a dataset.
type Compaction struct {
	WriteOptions // of which the mode, sources and keys do not apply
	// Whole rewrites all files as one part, so that Read may reorder the rows.
	Whole bool
	// Read passes each row of a part of the dataset to emit.
	Read func(part *Snapshot, emit func(*vector.Batch) error) error
}

// Compacted tells what a compaction did. All is zero if there was nothing to do.
type Compacted struct {
	// FilesBefore files of BytesBefore bytes became FilesAfter of BytesAfter.
	FilesBefore, FilesAfter int
	BytesBefore, BytesAfter int64
	// Rows were written again, and DroppedRows, deleted before, were not.
	Rows, DroppedRows int64
}

// Compact merges neighbouring small files and drops deleted rows, in one commit.
// Rows that are appended meanwhile stay as they are.
func (s *Store) Compact(ctx context.Context, path string, c Compaction) (done Compacted, err error) {
	err = s.rewrite(ctx, path, c.WriteOptions, func(w *Writer) (err error) {
		if done, err = w.stageCompaction(s, c); err != nil {
			return err
		}
		if done.FilesBefore == 0 {
			return w.sweep()
		}
		written := w.Result()
		done.FilesAfter, done.BytesAfter, done.Rows = len(w.added.files), written.Bytes, written.Rows
		return w.Commit()
	})
	if err != nil {
		return Compacted{}, err
	}
	return done, nil
}

func (w *Writer) stageCompaction(store *Store, c Compaction) (done Compacted, err error) {
	snapshot, err := store.Open(w.options.FS, w.target)
	if err != nil {
		return done, err
	}
	defer snapshot.Close() // before the commit, which can then remove its files
	if err := w.setSchema(snapshot.schema); err != nil {
		return done, err
	}
	w.edit = edit{version: snapshot.Version, deletions: map[string]*Deletion{}, successors: map[string][]File{}}
	for _, files := range snapshot.partsToRewrite(c.Whole) {
		part, before := &Snapshot{Manifest: snapshot.arrange(files), store: store, fsys: snapshot.fsys, folder: snapshot.folder}, len(w.added.files)
		if err := c.Read(part, w.Write); err != nil {
			return done, err
		}
		if err := w.endFile(); err != nil {
			return done, err
		}
		w.edit.successors[part.Files[0].Name] = slices.Clone(w.added.files[before:])
		for _, f := range part.Files {
			w.edit.deletions[f.Name] = nil
			done.FilesBefore, done.BytesBefore = done.FilesBefore+1, done.BytesBefore+f.Bytes
		}
		done.DroppedRows += part.deletedRows
	}
	return done, nil
}

// partsToRewrite lists the stretches of files that are small or have deleted
// rows. Only neighbours merge, so that rows keep their order.
func (m *Manifest) partsToRewrite(whole bool) (parts [][]int) {
	for first := 0; first < len(m.Files); first++ {
		end := first
		for end < len(m.Files) && (whole || m.Files[end].Deleted != nil || m.Files[end].IsSmall() && !m.Files[end].Full) {
			end++
		}
		if end > first+1 || end > first && (whole || m.Files[first].Deleted != nil) {
			parts = append(parts, sequence(first, end))
		}
		first = end
	}
	return parts
}
