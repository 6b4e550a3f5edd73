package dataset

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
)

// checkTarget refuses a target that the mode must not change, and reports
// whether anything is there.
func (w *Writer) checkTarget() (exists bool, err error) {
	if _, err := os.Lstat(w.target); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	switch {
	case isVacant(w.target):
	case !Is(w.target):
		return true, fault.New(fault.Exists, "%s exists and is not a dataset, so it is left alone", w.target)
	case w.options.Mode == New:
		return true, fault.New(fault.Exists, "the dataset %s exists; append to it or overwrite it", w.target)
	}
	return true, nil
}

// base gives the contents that the new rows are to follow.
func (w *Writer) base() (*Manifest, error) {
	if w.options.Mode != Append || !Is(w.target) {
		return new(Manifest), nil
	}
	return readLatest(w.target)
}

// stageManifest writes base and the new rows as a manifest in the stage.
func (w *Writer) stageManifest(base *Manifest, version int64) (path string, err error) {
	next, err := w.edit.apply(base, w.added, w.options.AllowRename)
	if err != nil {
		return "", err
	}
	next.Version = version
	data, err := next.encode()
	if err != nil {
		return "", err
	}
	path = filepath.Join(w.stage.folder, manifestName(version))
	return path, vfs.WriteFile(path, data)
}

// publish commits the staged files, which are durable.
func (w *Writer) publish() error {
	if w.stage.beside {
		if done, err := w.publishStage(); done || err != nil {
			return err
		}
	}
	if _, err := w.checkTarget(); err != nil {
		return err
	}
	if err := w.prepareRemoval(); err != nil {
		return err
	}
	lock, err := vfs.Acquire(w.ctx, filepath.Join(w.target, lockName))
	if err != nil {
		return err
	}
	defer lock.Close()
	if _, err := w.checkTarget(); err != nil {
		return err
	}
	// A failure may leave files too. No version goes before the newest is durable.
	if err = w.publishVersion(); err == nil || vfs.SyncFolder(w.target) == nil {
		clean(w.target)
	}
	return err
}

// syncCommit makes the rename that was a commit durable.
func syncCommit(folder string) error {
	if err := vfs.SyncFolder(folder); err != nil {
		return fmt.Errorf("the change is committed, but a power cut may yet undo it: %w", err)
	}
	return nil
}

// prepareRemoval has an overwrite or a replacement wait its turn, and finds the
// rows that the latter removes.
func (w *Writer) prepareRemoval() error {
	r := w.options.Replace
	if r == nil && w.options.Mode != Overwrite {
		return nil
	}
	if err := w.lockRewrites(); err != nil || r == nil || !Is(w.target) {
		return err
	}
	return w.stageDeletions(r.Store, r.Find)
}

// publishStage makes the stage itself the dataset, unless another writer has
// made one meanwhile.
func (w *Writer) publishStage() (done bool, err error) {
	manifest, err := w.stageManifest(new(Manifest), 1)
	if err != nil {
		return false, err
	}
	if err := errors.Join(vfs.SyncFolder(filepath.Join(w.stage.folder, dataFolder)), vfs.SyncFolder(w.stage.folder)); err != nil {
		return false, err
	}
	if err := vfs.RenameLocked(w.stage.lock, w.stage.folder, w.target); err != nil {
		if _, statErr := os.Lstat(w.target); statErr != nil {
			return false, err
		}
		return false, os.Remove(manifest)
	}
	return true, errors.Join(w.stage.lock.Close(), syncCommit(filepath.Dir(w.target)))
}

// publishVersion adds a version to the target. The caller has the commit lock.
func (w *Writer) publishVersion() error {
	base, err := w.base()
	if err != nil {
		return err
	}
	if w.options.Replace != nil { // it may well bring a file for the second time
		w.added.receipts = slices.DeleteFunc(w.added.receipts, func(r Receipt) bool { return !r.Batch && base.Holds(r) })
	}
	if w.repeated, err = base.repeats(w.added); w.repeated || err != nil {
		return err
	}
	existing, err := versions(w.target)
	if err != nil {
		return err
	}
	version := int64(1)
	if len(existing) > 0 {
		version += existing[len(existing)-1]
	}
	manifest, err := w.stageManifest(base, version)
	if err != nil {
		return err
	}
	files := filepath.Join(w.target, dataFolder)
	if err := os.MkdirAll(files, 0o777); err != nil {
		return err
	}
	staged, err := os.ReadDir(filepath.Join(w.stage.folder, dataFolder))
	if err != nil {
		return err
	}
	for _, f := range staged {
		if err := vfs.Rename(w.stage.dataPath(f.Name()), filepath.Join(files, f.Name())); err != nil {
			return err
		}
	}
	if err := vfs.SyncFolder(files); err != nil {
		return err
	}
	if err := vfs.Rename(manifest, filepath.Join(w.target, manifestName(version))); err != nil {
		return err
	}
	return syncCommit(w.target)
}

// clean removes the old manifests that no reader has locked, and then the data
// files that no manifest lists. The caller has the commit lock. At any doubt it
// leaves things for the next commit.
func clean(folder string) {
	existing, err := versions(folder)
	if err != nil || len(existing) == 0 {
		return
	}
	needed := map[string]bool{}
	for i, version := range existing {
		path := filepath.Join(folder, manifestName(version))
		if i < len(existing)-1 && vfs.RemoveUnlocked(path) {
			continue
		}
		m, err := readManifest(path)
		if err != nil {
			return
		}
		for _, f := range m.Files {
			if needed[f.Name] = true; f.Deleted != nil {
				needed[f.Deleted.Name] = true
			}
		}
	}
	entries, _ := os.ReadDir(filepath.Join(folder, dataFolder))
	for _, entry := range entries {
		if name := entry.Name(); (hasID(name, chunkSuffix) || hasID(name, deletedSuffix)) && !needed[name] {
			_ = os.Remove(filepath.Join(folder, dataFolder, name))
		}
	}
}
