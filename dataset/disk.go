package dataset

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
)

// disk is the medium of a local file system.
type disk struct{ vfs.FS }

func (disk) pin(manifest string) (io.Closer, error) {
	lock, err := vfs.TryShare(manifest)
	if lock == nil {
		return nil, cmp.Or(err, fs.ErrNotExist)
	}
	// A cleaner removes a manifest while it holds the lock.
	if _, err = os.Stat(manifest); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func (d disk) lock(path string) (io.Closer, error) {
	lock, err := vfs.Acquire(d.Context, path)
	if err != nil {
		return nil, err
	}
	return lock, nil
}

// settle makes the newest manifest durable, which its writer may have died before doing.
func (disk) settle(folder string) error { return cmp.Or(vfs.SyncFolder(folder), settleName(folder)) }

// settleName makes a dataset's own name durable, in case its first writer did not live to.
func settleName(folder string) error {
	if err := vfs.SyncFolder(filepath.Dir(folder)); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil // the dataset is shared, but not the folder around it
}

func (disk) retire(manifest string, _ time.Duration) bool { return vfs.RemoveUnlocked(manifest) }

// patience is none, since files enter the data folder under the commit lock.
func (disk) patience() time.Duration { return 0 }

// diskStage is a writer's private folder, locked while the writer lives. It lies
// in the target or, if there is none yet, beside it.
type diskStage struct {
	disk
	path, target string
	beside       bool
	owner        *vfs.Lock
	adopted      []string
}

// besidePrefix starts the names of the stages that lie beside target.
func besidePrefix(target string) string { return "." + filepath.Base(target) + stagePrefix }

func (d disk) newStage(target string, exists bool) (stage, error) {
	parent, prefix := target, stagePrefix
	if !exists {
		parent, prefix = filepath.Dir(target), besidePrefix(target)
		if err := vfs.EnsureFolder(parent); err != nil {
			return nil, err
		}
	}
	removeDeadStages(filepath.Dir(target), besidePrefix(target))
	removeDeadStages(target, stagePrefix)
	removeStaleParts(filepath.Join(target, partsFolder))
	for range maxRaces {
		s := &diskStage{disk: d, path: filepath.Join(parent, prefix+newID()), target: target, beside: !exists}
		err := vfs.MakeFolder(s.path)
		if err != nil {
			return nil, err
		}
		// Until it is locked, another writer may take the stage for dead.
		if s.owner, err = vfs.Acquire(d.Context, filepath.Join(s.path, lockName)); err == nil {
			if err = vfs.MakeFolder(filepath.Join(s.path, dataFolder)); err == nil {
				return s, nil
			}
		}
		if _ = s.remove(); !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return nil, fault.New(fault.Conflict, "other writers keep %s from being written", target)
}

func (s *diskStage) folder() string { return s.path }

func (s *diskStage) newFile(name string) string { return dataPath(s.path, name) }

// found renames the stage itself, unless another writer has made the target meanwhile.
func (s *diskStage) found(first func() ([]byte, error)) (done bool, err error) {
	if !s.beside {
		return false, nil
	}
	manifest := filepath.Join(s.path, manifestName(1))
	data, err := first()
	if err == nil {
		err = s.WriteFile(manifest, data)
	}
	if err == nil {
		err = errors.Join(vfs.SyncFolder(filepath.Join(s.path, dataFolder)), vfs.SyncFolder(s.path))
	}
	if err != nil {
		return false, err
	}
	if err := vfs.RenameLocked(s.owner, s.path, s.target); err != nil {
		if _, statErr := os.Lstat(s.target); statErr != nil {
			return false, err
		}
		return false, vfs.Remove(manifest)
	}
	return true, errors.Join(s.owner.Close(), vfs.SyncCommit(filepath.Dir(s.target)))
}

// commit is never overtaken, since its caller has the commit lock.
func (s *diskStage) commit(files []string, version int64, manifest []byte) error {
	if version == 2 {
		if err := settleName(s.target); err != nil {
			return err
		}
	}
	staged := filepath.Join(s.path, manifestName(version))
	err := inTurn(
		func() error { return s.WriteFile(staged, manifest) },
		func() error { return s.move(files, dataFolder) },
		func() error { return vfs.Rename(staged, filepath.Join(s.target, manifestName(version))) },
		func() error { return vfs.SyncCommit(s.target) },
	)
	if err == nil && s.adopted != nil {
		for _, name := range s.adopted {
			_ = vfs.Remove(filepath.Join(s.target, partsFolder, name)) // or else it goes once it is stale
		}
	}
	return err
}

// move puts staged files, durably, in one of the target's folders.
func (s *diskStage) move(files []string, folder string) error {
	folder = filepath.Join(s.target, folder)
	if err := vfs.EnsureFolder(folder); err != nil {
		return err
	}
	for _, name := range files {
		if err := vfs.Rename(dataPath(s.path, name), filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	return vfs.SyncFolder(folder)
}

func (s *diskStage) detach(files []string) error { return s.move(files, partsFolder) }

func (s *diskStage) adopt(files []string) error {
	for _, name := range files {
		if err := vfs.Link(filepath.Join(s.target, partsFolder, name), dataPath(s.path, name)); err != nil {
			return err
		}
	}
	s.adopted = files
	return nil
}

func (s *diskStage) remove() error {
	var err error
	if s.owner != nil {
		err = errors.Join(vfs.RemoveAll(filepath.Join(s.path, dataFolder)), s.owner.Close())
	}
	return errors.Join(err, vfs.RemoveAll(s.path))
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
		// A live writer makes its lock before all else, but a crash may lose it alone.
		contents, _ := os.ReadDir(path)
		begun := slices.ContainsFunc(contents, func(e fs.DirEntry) bool { return e.Name() != lockName })
		switch lock, err := vfs.TryAcquire(filepath.Join(path, lockName)); {
		case lock != nil:
			_ = vfs.RemoveLocked(lock, path)
		case begun && errors.Is(err, fs.ErrNotExist):
			_ = vfs.RemoveAll(path)
		default:
			_ = vfs.Remove(path) // succeeds only if it has no lock file yet
		}
	}
}

// removeStaleParts deletes the detached files that nobody came to commit.
func removeStaleParts(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && hasID(entry.Name(), chunkSuffix) && time.Since(info.ModTime()) > abandonedAfter {
			_ = vfs.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}
