package dataset

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
)

// Where writers cannot take turns, the one that comes second starts again.
var (
	errOvertaken = fault.New(fault.Conflict, "other writers kept committing first; run the change again")
	errRewritten = fault.New(fault.Conflict, "other writers kept removing rows first; run the change again")
)

// whileLosing repeats try, after growing pauses, as long as it fails with race.
func whileLosing(ctx context.Context, race error, try func() error) error {
	for attempt := 1; ; attempt++ {
		if err := try(); !errors.Is(err, race) || attempt == maxRaces {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(rand.N(5 * time.Millisecond << min(attempt, 9))):
		}
	}
}

// checkTarget refuses a target that the mode must not change, and reports
// whether anything is there.
func (w *Writer) checkTarget() (l listing, exists bool, err error) {
	l, err = list(w.options.FS, w.target)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !isLink(w.target):
		return l, false, nil
	case err != nil && !isNoFolder(err):
		return l, false, err
	case err == nil && l.isVacant():
	case len(l.manifests) == 0:
		return l, true, fault.New(fault.Exists, "%s exists and is not a dataset, so it is left alone", w.target)
	case w.options.Mode == New:
		return l, true, fault.New(fault.Exists, "the dataset %s exists; append to it or overwrite it", w.target)
	}
	return l, true, nil
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// base gives the contents that the new rows are to follow, with the number of
// the latest version.
func (w *Writer) base() (base *Manifest, exists bool, err error) {
	l, exists, err := w.checkTarget()
	if err != nil || len(l.manifests) == 0 {
		return new(Manifest), exists, err
	}
	if w.options.Mode != Append { // so that a damaged dataset can be overwritten
		version := l.latest().version
		return &Manifest{Version: version, rewritten: version + 1}, true, nil
	}
	latest, pin, err := pinLatest(w.options.FS, w.target, &l)
	if err != nil {
		return nil, true, err
	}
	defer pin.Close()
	base, err = readManifest(w.options.FS, vfs.Join(w.target, latest.Name))
	return base, true, err
}

// next gives the manifest that follows base.
func (w *Writer) next(base *Manifest) ([]byte, error) {
	next, err := w.edit.apply(base, w.added, w.options.AllowRename)
	if err != nil {
		return nil, err
	}
	if next.Version, next.rewritten = base.Version+1, base.rewritten; w.rewriting != nil || w.options.Replace != nil {
		next.rewritten = next.Version
	}
	return next.encode()
}

// publish commits the staged files, which are durable.
func (w *Writer) publish() error {
	if done, err := w.stage.found(func() ([]byte, error) { return w.next(new(Manifest)) }); done || err != nil {
		return err
	}
	if _, _, err := w.checkTarget(); err != nil {
		return err
	}
	if w.options.Replace == nil && w.options.Mode != Overwrite {
		return w.publishInTurn()
	}
	if err := w.lockRewrites(); err != nil {
		return err
	}
	return whileLosing(w.ctx, errRewritten, func() error { return inTurn(w.stageReplaced, w.publishInTurn) })
}

// stageReplaced finds the rows that a replacement removes.
func (w *Writer) stageReplaced() error {
	r := w.options.Replace
	if r == nil {
		return nil
	}
	w.edit = edit{deletions: map[string]*Deletion{}}
	if is, err := Is(w.options.FS, w.target); !is {
		return err
	}
	return w.stageDeletions(r.Store, r.Find)
}

func (w *Writer) publishInTurn() error {
	lock, err := w.medium.lock(vfs.Join(w.target, lockName))
	if err != nil {
		return err
	}
	defer lock.Close()
	// A failure may leave files too. No version goes before the newest is durable.
	if err = whileLosing(w.ctx, errOvertaken, w.publishVersion); err == nil || w.medium.settle(w.target) == nil {
		clean(w.options.FS, w.target, false)
	}
	return err
}

// publishVersion adds a version to the target. The caller has the commit lock.
func (w *Writer) publishVersion() error {
	began := time.Now().Round(0)
	base, _, err := w.base()
	if err != nil {
		return err
	}
	if w.edit.deletions != nil && base.rewritten > w.edit.version {
		return errRewritten
	}
	if w.options.Replace != nil { // it may well bring a file for the second time
		w.added.receipts = slices.DeleteFunc(w.added.receipts, func(r Receipt) bool { return !r.Batch && base.Holds(r) })
	}
	if w.repeated, err = base.repeats(w.added); err != nil {
		return err
	} else if w.repeated {
		return Settle(w.options.FS, w.target)
	}
	manifest, err := w.next(base)
	if err != nil {
		return err
	}
	if time.Since(began) > longestCommit {
		return errOvertaken
	}
	return w.stage.commit(w.stagedFiles(), base.Version+1, manifest)
}

// Settle makes what a dataset shows durable. It precedes the report that a change
// was made already, since the writer that made it may have died before its last sync.
func Settle(fsys vfs.FS, path string) error { return mediumOf(fsys, path).settle(vfs.Clean(path)) }

// stagedFiles names the data files that the commit brings.
func (w *Writer) stagedFiles() (names []string) {
	for _, f := range w.added.files {
		names = append(names, f.Name)
	}
	for _, d := range w.edit.deletions {
		if d != nil {
			names = append(names, d.Name)
		}
	}
	return names
}
