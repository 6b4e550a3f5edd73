package dataset

import (
	"time"

	"github.com/colpack/colpack/internal/vfs"
)

// cleaningInterval spaces out the cleaning of an object store, which reads every
// manifest that is kept.
const cleaningInterval = time.Hour

// clean removes the old manifests that nobody may be reading, and then the data
// files that no manifest lists. The caller has the commit lock. At any doubt it
// leaves things for the next commit. Unless thorough, it may wait for more to do.
func clean(fsys vfs.FS, folder string, thorough bool) {
	l, err := list(fsys, folder)
	if err != nil || len(l.manifests) == 0 {
		return
	}
	medium, now := mediumOf(fsys, folder), l.latest().Modified // no client's clock is trusted
	for _, e := range l.entries {
		if e.Name == lockName && e.Modified.After(now) {
			now = e.Modified
		}
	}
	superseded := func(i int) time.Duration {
		if i == len(l.manifests)-1 {
			return 0
		}
		return now.Sub(l.manifests[i+1].Modified)
	}
	if medium.patience() > 0 && !thorough && superseded(0) < retention+cleaningInterval {
		return
	}
	needed := map[string]bool{} // false for a file that only retired manifests list
	for i, entry := range l.manifests {
		path := vfs.Join(folder, entry.Name)
		m, err := readManifest(fsys, path)
		retired := i < len(l.manifests)-1 && medium.retire(path, superseded(i))
		if err != nil && !retired {
			return
		} else if err != nil {
			continue
		}
		for _, f := range m.Files {
			if needed[f.Name] = needed[f.Name] || !retired; f.Deleted != nil {
				needed[f.Deleted.Name] = needed[f.Deleted.Name] || !retired
			}
		}
	}
	entries, _ := fsys.List(vfs.Join(folder, dataFolder))
	for _, e := range entries {
		isNeeded, wasListed := needed[e.Name]
		if (hasID(e.Name, chunkSuffix) || hasID(e.Name, deletedSuffix)) && !isNeeded && (wasListed || now.Sub(e.Modified) >= medium.patience()) {
			_ = fsys.Remove(dataPath(folder, e.Name))
		}
	}
}

// sweep cleans a dataset without a commit.
func (w *Writer) sweep() error {
	lock, err := w.medium.lock(vfs.Join(w.target, lockName))
	if err != nil {
		return err
	}
	defer lock.Close()
	if err = w.medium.settle(w.target); err == nil {
		clean(w.options.FS, w.target, true)
	}
	return err
}
