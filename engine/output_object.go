package engine

import (
	"errors"
	"io/fs"

	"github.com/colpack/colpack/internal/vfs"
)

// objectOutput is an output in object storage, where nothing shows before it is whole.
type objectOutput struct {
	fsys    vfs.FS
	path    string
	replace bool
	upload  vfs.Writer
	bytes   int64
}

func createObjectOutput(fsys vfs.FS, path string, replace bool) (output, error) {
	o := &objectOutput{fsys: fsys, path: path, replace: replace}
	switch _, err := fsys.StatObject(path); {
	case err == nil && !replace:
		return nil, outputExists(path)
	case err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission): // one may write without reading
		return nil, err
	}
	return o, o.rewind()
}

func (o *objectOutput) Write(data []byte) (int, error) {
	o.bytes += int64(len(data))
	return o.upload.Write(data)
}

func (*objectOutput) isStream() bool { return false }

func (o *objectOutput) rewind() (err error) {
	o.discard()
	o.bytes = 0
	o.upload, err = o.fsys.CreateObject(o.path, o.replace)
	return err
}

func (o *objectOutput) commit() (int64, error) {
	err := o.upload.Sync()
	if errors.Is(err, fs.ErrExist) {
		err = outputExists(o.path)
	}
	return o.bytes, err
}

func (o *objectOutput) discard() {
	if o.upload != nil {
		o.upload.Close()
	}
}
