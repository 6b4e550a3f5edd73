package engine

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
)

// output is a file that a statement writes.
type output interface {
	io.Writer
	// isStream says that what is written cannot be taken back.
	isStream() bool
	rewind() error
	// commit makes the file durable under its own name, and returns its size.
	commit() (int64, error)
	// discard removes the file, unless it was committed.
	discard()
}

// localOutput is written under a hidden name, and takes its own only when it is whole.
// A device or a pipe is written directly.
type localOutput struct {
	*vfs.Output
	draft *vfs.Draft // nil for a device or a pipe
	path  string
	// replace lets it take the place of a file.
	replace bool
}

func createOutput(fsys vfs.FS, path string, replace bool) (output, error) {
	if vfs.IsRemote(path) {
		return createObjectOutput(fsys, path, replace)
	}
	// Such a name may lead to a file that the shell has open, which must not be replaced.
	isDescriptor := path == "/dev/stdout" || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/")
	if target, err := filepath.EvalSymlinks(path); err == nil && isRegular(target) && !isDescriptor {
		path = target
	}
	existing, err := os.Stat(path)
	switch {
	case err != nil:
	case existing.IsDir():
		return nil, fault.New(fault.Exists, "%s is a folder, so a file cannot be written there", path)
	case isDescriptor || !existing.Mode().IsRegular():
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		return &localOutput{Output: &vfs.Output{File: f}}, err
	case !replace:
		return nil, outputExists(path)
	}
	f, err := vfs.CreateDraft(filepath.Dir(path))
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, &fs.PathError{Op: "create", Path: path, Err: pathErr.Err}
	} else if err != nil {
		return nil, err
	}
	o := &localOutput{f.Output, f, path, replace}
	if existing != nil { // a private file stays private
		if err := f.Chmod(existing.Mode().Perm()); err != nil {
			o.discard()
			return nil, err
		}
	}
	return o, nil
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (o *localOutput) isStream() bool { return o.draft == nil }

func (o *localOutput) rewind() error {
	_, err := o.Seek(0, io.SeekStart)
	return cmp.Or(err, o.Truncate(0))
}

func (o *localOutput) commit() (int64, error) {
	if o.isStream() {
		return 0, o.Close()
	}
	bytes, err := o.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	if !o.replace && isRegular(o.path) { // made while the query ran
		return 0, outputExists(o.path)
	}
	return bytes, o.draft.Publish(o.path)
}

func (o *localOutput) discard() {
	if o.isStream() {
		o.Close()
	} else {
		o.draft.Discard()
	}
}

func outputExists(path string) error {
	return fault.New(fault.Exists, "%s exists already; ask to overwrite it", path)
}
