package dataset

import (
	"errors"
	"io/fs"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/zeebo/xxh3"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vfs"
)

// A row's position is its file, chunk and row, in 31, 16 and 16 bits. The low 32
// are its number in the file's bitmap, where each chunk so has one container.
const (
	fileShift  = 32
	chunkShift = 16
)

// Position names the first row of a chunk in a snapshot. The others follow on.
func Position(file, chunk int) int64 { return int64(file)<<fileShift | int64(chunk)<<chunkShift }

// Deletion names the Roaring bitmap of a file's deleted rows.
type Deletion struct {
	Name     string `json:"name"`
	Rows     int64  `json:"rows"`
	Bytes    int64  `json:"bytes"`
	Checksum uint64 `json:"checksum"`
}

// fits reports whether a writer could have made d for f.
func (d *Deletion) fits(f *File) bool {
	return hasID(d.Name, deletedSuffix) && 0 < d.Rows && d.Rows < f.Rows && d.Bytes > 0
}

// read gives the bitmap from the dataset or stage in folder.
func (d *Deletion) read(fsys vfs.FS, folder string) (*roaring.Bitmap, error) {
	path := dataPath(folder, d.Name)
	data, err := fsys.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.New(fault.Corrupt, "%s is missing from its dataset", path)
	case err != nil:
		return nil, err
	case xxh3.Hash(data) != d.Checksum:
		return nil, fault.New(fault.Corrupt, "%s is damaged: the checksum does not match", path)
	}
	rows := roaring.New()
	if _, err := rows.FromBuffer(data); err != nil || rows.Validate() != nil || int64(rows.GetCardinality()) != d.Rows {
		return nil, fault.New(fault.Corrupt, "%s is damaged: it is no bitmap of %d rows", path, d.Rows)
	}
	return rows, nil
}

// DeletedRows is the deleted rows of one file. It is safe for many goroutines.
type DeletedRows struct {
	rows    *roaring.Bitmap
	account *memory.Account
	bytes   int64
}

// OpenDeleted reads the deleted rows of a file, or gives nil if it has none.
func (s *Snapshot) OpenDeleted(file int, account *memory.Account) (*DeletedRows, error) {
	d := s.Files[file].Deleted
	if d == nil {
		return nil, nil
	}
	if err := account.Reserve(d.Bytes); err != nil {
		return nil, err
	}
	rows, err := d.read(s.fsys, s.folder)
	if err != nil {
		account.Release(d.Bytes)
		return nil, err
	}
	return &DeletedRows{rows, account, d.Bytes}, nil
}

// Exclude clears the deleted rows in a mask of a chunk, and reports whether it
// has any.
func (d *DeletedRows) Exclude(index int, mask vector.Mask) bool {
	first := uint64(Position(0, index))
	if !d.rows.IntersectsWithInterval(first, first+chunk.MaxRows) {
		return false
	}
	within := roaring.New()
	within.AddRange(first, first+chunk.MaxRows)
	var words [chunk.MaxRows / 64]uint64
	roaring.AddOffset64(roaring.And(d.rows, within), -int64(first)).WriteDenseTo(words[:])
	mask.AndNot(words[:len(mask)])
	return true
}

// Close frees the bitmap, if there is one.
func (d *DeletedRows) Close() {
	if d != nil {
		d.account.Release(d.bytes)
	}
}

// verifyDeleted checks that a file's bitmap is sound, and names only its rows.
func (s *Snapshot) verifyDeleted(file int, f *chunk.File) error {
	d, err := s.OpenDeleted(file, s.store.account)
	if d == nil {
		return err
	}
	defer d.Close()
	outside := d.rows.GetCardinality()
	for i := range f.Chunks() {
		first := uint64(Position(0, i))
		outside -= d.rows.CardinalityInRange(first, first+uint64(f.Rows(i)))
	}
	if outside > 0 {
		return fault.New(fault.Corrupt, "%s is damaged: %d of its deleted rows do not exist", s.filePath(file), outside)
	}
	return nil
}
