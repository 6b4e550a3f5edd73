package dataset

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
)

// stage is a writer's private folder, laid out as a dataset and locked while
// the writer lives. It lies in the target or, if there is none yet, beside it.
type stage struct {
	folder string
	beside bool
	lock   *vfs.Lock
}

// besidePrefix starts the names of the stages that lie beside target.
func besidePrefix(target string) string { return "." + filepath.Base(target) + stagePrefix }

func newStage(ctx context.Context, target string, beside bool) (*stage, error) {
	parent, prefix := target, stagePrefix
	if beside {
		parent, prefix = filepath.Dir(target), besidePrefix(target)
		if err := os.MkdirAll(parent, 0o777); err != nil {
			return nil, err
		}
	}
	removeDeadStages(filepath.Dir(target), besidePrefix(target))
	removeDeadStages(target, stagePrefix)
	for range maxRaces {
		s := &stage{folder: filepath.Join(parent, prefix+newID()), beside: beside}
		err := vfs.MakeFolder(s.folder)
		if err != nil {
			return nil, err
		}
		// Until it is locked, another writer may take the stage for dead.
		if s.lock, err = vfs.Acquire(ctx, filepath.Join(s.folder, lockName)); err == nil {
			if err = vfs.MakeFolder(filepath.Join(s.folder, dataFolder)); err == nil {
				return s, nil
			}
		}
		if _ = s.remove(); !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return nil, fault.New(fault.Conflict, "other writers keep %s from being written", target)
}

func (s *stage) dataPath(name string) string { return filepath.Join(s.folder, dataFolder, name) }

// remove deletes whatever is still staged.
func (s *stage) remove() error {
	var err error
	if s.lock != nil {
		err = errors.Join(os.RemoveAll(filepath.Join(s.folder, dataFolder)), s.lock.Close())
	}
	return errors.Join(err, os.RemoveAll(s.folder))
}

// removeDeadStages deletes what crashed writers left in a folder. Like all
// cleaning it is a best effort: what stays is tried again by the next writer.
func removeDeadStages(folder, prefix string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !entry.IsDir() || !isStageName(entry.Name(), prefix) {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		if lock, _ := vfs.TryAcquire(filepath.Join(path, lockName)); lock != nil {
			_ = os.RemoveAll(path)
			_ = lock.Close()
		} else {
			_ = os.Remove(path) // succeeds only if it has no lock file yet
		}
	}
}
