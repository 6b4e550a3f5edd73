package dataset

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/vfs"
)

// The most files and manifests that stay cached while nothing uses them.
const (
	maxIdleFiles = 256
	maxManifests = 128
)

// Store opens datasets for one DB. It keeps their manifests parsed and their
// files open, mapped and verified between queries, as far as the budget allows.
// It is safe for many goroutines.
type Store struct {
	pages      *vfs.Pages
	account    *memory.Account
	unregister func()

	mu        sync.Mutex
	manifests map[string]cachedManifest // by folder
	files     map[string]*openFile      // by path
	clock     int64
	closed    bool
}

type cachedManifest struct {
	*Manifest
	bytes int64
	tag   string // of an object
}

type openFile struct {
	*chunk.File
	users int
	used  int64
}

// NewStore makes a store that draws on budget.
func NewStore(budget *memory.Budget) *Store {
	s := &Store{
		pages: vfs.NewPages(budget), account: budget.NewAccount("dataset metadata"),
		manifests: map[string]cachedManifest{}, files: map[string]*openFile{},
	}
	s.unregister = budget.Register(reclaimer{s})
	return s
}

// Close frees what is cached. A file that a scan still reads closes after it.
func (s *Store) Close() error {
	s.unregister()
	s.pages.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.forgetManifests()
	s.closeIdle(func(string) bool { return true })
	return nil
}

// reclaimer lets the budget empty a store's caches.
type reclaimer struct{ store *Store }

// Revocable is nothing worth planning on, since the caches are small.
func (reclaimer) Revocable() int64 { return 0 }

func (r reclaimer) Reclaim() (bool, error) {
	s := r.store
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closeIdle(func(string) bool { return true }) || s.forgetManifests(), nil
}

// closeIdle closes the chosen files that nothing uses, and reports whether
// there were any. The caller has the lock.
func (s *Store) closeIdle(choose func(path string) bool) (closed bool) {
	for path, f := range s.files {
		if f.users == 0 && choose(path) {
			_ = f.Close() // it was only read
			delete(s.files, path)
			closed = true
		}
	}
	return closed
}

func (s *Store) forgetManifests() bool {
	had := len(s.manifests) > 0
	for _, m := range s.manifests {
		s.account.Release(m.bytes)
	}
	clear(s.manifests)
	return had
}

// Open gives the latest version of the dataset at path.
func (s *Store) Open(fsys vfs.FS, path string) (*Snapshot, error) {
	latest, pin, err := pinLatest(fsys, path, nil)
	if err != nil {
		return nil, err
	}
	m, err := s.manifest(fsys, vfs.Clean(path), latest.Entry)
	if err != nil {
		return nil, errors.Join(err, pin.Close())
	}
	return &Snapshot{Manifest: m, store: s, fsys: fsys, folder: path, pin: pin}, nil
}

// OpenVersion gives one version of the dataset at path, as long as that is kept.
func (s *Store) OpenVersion(fsys vfs.FS, path string, version int64) (*Snapshot, error) {
	snapshot, err := (&Snapshot{Manifest: &Manifest{Version: version}, store: s, folder: path}).Reopen(fsys)
	if err != nil {
		return nil, err
	}
	if snapshot.Manifest, err = s.manifest(fsys, vfs.Clean(path), vfs.Entry{Name: manifestName(version)}); err != nil {
		return nil, errors.Join(err, snapshot.Close())
	}
	return snapshot, nil
}

// manifest reads a manifest, unless it is the cached one.
func (s *Store) manifest(fsys vfs.FS, folder string, entry vfs.Entry) (*Manifest, error) {
	path := vfs.Join(folder, entry.Name)
	s.mu.Lock()
	cached, ok := s.manifests[folder]
	s.mu.Unlock()
	if ok && (entry.Tag != "" && entry.Tag == cached.tag || entry.Tag == "" && storedChecksum(fsys, path) == cached.checksum) {
		return cached.Manifest, nil
	}
	data, err := fsys.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := decodeManifest(path, data)
	if err != nil {
		return nil, err
	}
	bytes := 2 * int64(len(data)) // as read, and as parsed
	if err := s.account.Reserve(bytes); err != nil {
		return nil, err
	}
	listed := map[string]bool{}
	for _, f := range m.Files {
		listed[f.Name] = true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.manifests) >= maxManifests {
		s.forgetManifests()
	}
	s.account.Release(s.manifests[folder].bytes)
	s.manifests[folder] = cachedManifest{m, bytes, entry.Tag}
	// A file that was removed takes up the disk until it is closed.
	files := filepath.Join(folder, dataFolder)
	s.closeIdle(func(path string) bool { return filepath.Dir(path) == files && !listed[filepath.Base(path)] })
	return m, nil
}

// refresh closes the files that a commit has removed, which frees their disk.
func (s *Store) refresh(fsys vfs.FS, path string) {
	if latest, err := s.Open(fsys, path); err == nil {
		_ = latest.Close() // it was only read
	}
}

// Remove deletes a local dataset that no other process uses. It closes its idle files first, since
// open ones keep their disk.
func (s *Store) Remove(path string) error {
	s.closeFilesIn(path)
	return vfs.RemoveAll(path)
}

// closeFilesIn closes the idle files of a dataset or a stage.
func (s *Store) closeFilesIn(folder string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeIdle(func(path string) bool { return filepath.Dir(path) == filepath.Join(folder, dataFolder) })
}

// storedChecksum gives the checksum that a manifest claims, or 0.
func storedChecksum(fsys vfs.FS, path string) uint64 {
	f, err := fsys.Open(path)
	if err != nil {
		return 0
	}
	defer f.Close()
	var start [checksumEnd]byte
	if _, err := io.ReadFull(f, start[:]); err != nil {
		return 0
	}
	return le.Uint64(start[len(manifestMagic):])
}

// use counts a user of the file cached at path. If none is, it caches fresh, or
// gives nil if that is nil.
func (s *Store) use(path string, fresh *chunk.File) *openFile {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.files[path]
	if f == nil {
		if fresh == nil {
			return nil
		}
		f = &openFile{File: fresh}
		s.files[path] = f
	}
	s.clock++
	f.users, f.used = f.users+1, s.clock
	return f
}

func (s *Store) release(f *openFile) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f.users--
	if s.closed {
		s.closeIdle(func(string) bool { return true })
	} else if len(s.files) > maxIdleFiles {
		byAge := slices.SortedFunc(maps.Values(s.files), func(a, b *openFile) int { return cmp.Compare(a.used, b.used) })
		keepFrom := byAge[len(byAge)/4].used
		s.closeIdle(func(path string) bool { return s.files[path].used < keepFrom })
	}
}
