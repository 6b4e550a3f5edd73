package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
)

// Where nothing can be locked, cleaning goes by age.
const (
	// A version stays readable for so long after the next is committed.
	retention = 24 * time.Hour
	// A file that no manifest has listed is taken for a dead writer's at this age.
	abandonedAfter = 7 * 24 * time.Hour
	// So a live writer gives up well before that.
	longestWrite = abandonedAfter - 24*time.Hour
	// A version's name is free again once it is retired. No attempt to commit
	// lasts long enough to take that for the next version.
	longestCommit = time.Hour
	// A cancelled writer goes on for so long to remove its files.
	longestRemoval = 10 * time.Second
)

// bucket is the medium of an object store.
type bucket struct{ vfs.FS }

type noLock struct{}

func (noLock) Close() error { return nil }

func (bucket) pin(string) (io.Closer, error)  { return noLock{}, nil }
func (bucket) lock(string) (io.Closer, error) { return noLock{}, nil }
func (bucket) patience() time.Duration        { return abandonedAfter }

// settle writes an object, whose timestamp then tells the store's time.
func (b bucket) settle(folder string) error {
	clock, err := b.CreateObject(vfs.Join(folder, lockName), true)
	if err != nil {
		return err
	}
	return errors.Join(clock.Sync(), clock.Close())
}

func (b bucket) retire(manifest string, superseded time.Duration) bool {
	return superseded > retention && b.Remove(manifest) == nil
}

// newStage first has the store prove that it refuses to write an object twice.
func (b bucket) newStage(target string, _ bool) (stage, error) {
	for range 2 {
		switch err := b.WriteFile(vfs.Join(target, lockName), nil); {
		case errors.Is(err, fs.ErrExist):
			return &bucketStage{bucket: b, target: target, began: time.Now()}, nil
		case errors.Is(err, errors.ErrUnsupported):
		case err != nil:
			return nil, err
		}
	}
	return nil, fault.New(fault.Unsupported, "the store does not honour conditional writes (If-None-Match), so two writers could lose an update")
}

// bucketStage is objects in the target's data folder that no manifest lists yet.
type bucketStage struct {
	bucket
	target  string
	began   time.Time
	written []string // and not handed on
}

func (s *bucketStage) folder() string { return s.target }

func (s *bucketStage) newFile(name string) string {
	s.written = append(s.written, name)
	return dataPath(s.target, name)
}

func (*bucketStage) found(func() ([]byte, error)) (bool, error) { return false, nil }

func (s *bucketStage) commit(files []string, version int64, manifest []byte) error {
	if time.Now().Round(0).Sub(s.began) > longestWrite { // by the wall clock, which runs while a machine sleeps
		return fault.New(fault.OverLimit, "a write to object storage may take %v, after which cleaning could remove its files", longestWrite)
	}
	err := s.WriteFile(vfs.Join(s.target, manifestName(version)), manifest)
	if errors.Is(err, fs.ErrExist) {
		return errOvertaken
	}
	s.handOn(files) // even a request that failed may have arrived
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("the store did not confirm the commit, so the change may or may not be made: %w", err)
	}
	return err
}

func (s *bucketStage) handOn(files []string) {
	files = slices.Sorted(slices.Values(files))
	s.written = slices.DeleteFunc(s.written, func(name string) bool {
		_, found := slices.BinarySearch(files, name)
		return found
	})
}

func (s *bucketStage) detach(files []string) error {
	s.handOn(files)
	return nil
}

func (s *bucketStage) adopt(files []string) error {
	entries, err := s.List(vfs.Join(s.target, dataFolder))
	if err != nil && len(files) > 0 {
		return err
	}
	written := make(map[string]time.Time, len(entries))
	for _, e := range entries {
		written[e.Name] = e.Modified
	}
	for _, name := range files {
		at, ok := written[name]
		if !ok {
			return &fs.PathError{Op: "adopt", Path: dataPath(s.target, name), Err: fs.ErrNotExist}
		}
		if at.Before(s.began) {
			s.began = at
		}
	}
	return nil
}

// remove is a best effort, since cleaning finds what it leaves.
func (s *bucketStage) remove() error {
	fsys := s.FS
	ctx, cancel := context.WithTimeout(context.WithoutCancel(fsys.Context), longestRemoval)
	defer cancel()
	fsys.Context = ctx
	for _, name := range s.written {
		_ = fsys.Remove(dataPath(s.target, name))
	}
	return nil
}
