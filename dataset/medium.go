package dataset

import (
	"io"
	"time"

	"github.com/colpack/colpack/internal/vfs"
)

// medium is all in which a local disk and an object store differ. The one has
// locks and renames, and the other conditional writes and a clock.
type medium interface {
	// pin keeps a manifest and its files until Close. It gives fs.ErrNotExist
	// for one that is being removed.
	pin(manifest string) (io.Closer, error)
	// lock waits for the turn that a lock file stands for, as far as there are locks.
	lock(path string) (io.Closer, error)
	// newStage gives a place for files that no reader sees yet.
	newStage(target string, exists bool) (stage, error)
	// settle readies a dataset for a cleaning that follows no commit.
	settle(folder string) error
	// retire removes a manifest that was superseded so long ago, unless it may
	// still be read, and reports whether it did.
	retire(manifest string, superseded time.Duration) bool
	// patience is how long a writer may take to commit a file in the data folder.
	patience() time.Duration
}

// stage holds a writer's files until they are committed.
type stage interface {
	// folder is laid out as a dataset.
	folder() string
	// newFile gives the path at which to write a data file.
	newFile(name string) string
	// found makes a dataset of the stage and the manifest that first gives, if
	// there is no target and the medium can do so in one step.
	found(first func() ([]byte, error)) (done bool, err error)
	// commit adds some staged files to the target and then, in one step, a
	// manifest. It gives errOvertaken if another writer has taken the version.
	commit(files []string, version int64, manifest []byte) error
	// detach leaves staged files for another writer to adopt.
	detach(files []string) error
	// adopt stages detached files, which stay if it is not committed.
	adopt(files []string) error
	// remove deletes whatever is still staged.
	remove() error
}

func mediumOf(fsys vfs.FS, path string) medium {
	if vfs.IsRemote(path) {
		return bucket{fsys}
	}
	return disk{fsys}
}
