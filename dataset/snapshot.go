package dataset

import (
	"errors"
	"io"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
)

// Snapshot is one version of a dataset, whose files stay until Close whatever
// is committed meanwhile. It is safe for many goroutines.
type Snapshot struct {
	*Manifest
	store  *Store
	fsys   vfs.FS // of the job that opened it
	folder string
	pin    io.Closer
}

// Close lets later commits remove the files that only this version needs.
func (s *Snapshot) Close() error { return s.pin.Close() }

// Reopen gives the same version again, for another job, with a pin of its own.
func (s *Snapshot) Reopen(fsys vfs.FS) (*Snapshot, error) {
	pin, err := mediumOf(fsys, s.folder).pin(vfs.Join(s.folder, manifestName(s.Version)))
	if err != nil {
		return nil, errors.Join(fault.New(fault.UnknownDataset, "version %d of %s is gone", s.Version, s.folder), err)
	}
	return &Snapshot{Manifest: s.Manifest, store: s.store, fsys: fsys, folder: s.folder, pin: pin}, nil
}

// MappingAllowance is the most bytes of files that may be mapped and resident.
// It is negative for objects, which cannot be mapped.
func (s *Snapshot) MappingAllowance() int64 {
	if s.IsRemote() {
		return -1
	}
	return s.store.pages.Allowance()
}

// IsRemote reports whether the dataset is in object storage.
func (s *Snapshot) IsRemote() bool { return vfs.IsRemote(s.folder) }

func (s *Snapshot) filePath(file int) string {
	return dataPath(s.folder, s.Files[file].Name)
}

// openAfresh opens a file without the cache.
func (s *Snapshot) openAfresh(file int) (*chunk.File, error) {
	entry := &s.Files[file]
	return chunk.Open(s.fsys, s.store.pages, s.store.account, s.filePath(file), entry.Identity, s.layouts[entry.Layout].schema)
}

// OpenFile gives one of Files, which stays open until release is called.
func (s *Snapshot) OpenFile(file int) (f *chunk.File, release func(), err error) {
	path := s.filePath(file)
	open := s.store.use(path, nil)
	if open == nil {
		// Opening reserves memory, which may call on the store: no lock is held.
		if f, err = s.openAfresh(file); err != nil {
			return nil, nil, err
		}
		if open = s.store.use(path, f); open.File != f {
			_ = f.Close() // another query came first
		}
	}
	return open.File, func() { s.store.release(open) }, nil
}
