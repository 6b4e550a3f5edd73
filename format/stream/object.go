package stream

import (
	"bufio"
	"errors"
	"io"
	"sync/atomic"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
)

// object is a file in object storage, as it was when it was found.
type object struct {
	fsys vfs.FS
	path string
	vfs.Entry
	// failure is that of a request. Whatever a reader then takes to be wrong
	// with the bytes, this is the cause.
	failure atomic.Pointer[error]
}

func (in *Input) findObject(fsys vfs.FS) error {
	entry, err := fsys.StatObject(in.Name)
	if err != nil {
		return fault.New(fault.BadInput, "%w", err)
	}
	in.object, in.Size = &object{fsys: fsys, path: in.Name, Entry: entry}, entry.Bytes
	return nil
}

func (o *object) note(err error) error {
	if err != nil && !errors.Is(err, io.EOF) {
		o.failure.CompareAndSwap(nil, &err)
	}
	return err
}

// failed gives the error of a request, if o is an object and one has failed.
func (o *object) failed() error {
	if o == nil || o.failure.Load() == nil {
		return nil
	}
	return *o.failure.Load()
}

// ReadAt takes a request.
func (o *object) ReadAt(p []byte, offset int64) (int, error) {
	if err := o.fsys.ReadObjectAt(o.path, o.Tag, p, offset); err != nil {
		return 0, o.note(err)
	}
	return len(p), nil
}

// download is a range of an object, read in order by one request, which goes out
// before the first Read.
type download struct {
	object *object
	opened chan struct{}
	body   io.ReadCloser
	err    error // sticks, since a Peek drops it
}

func (o *object) download(start, end int64) *download {
	d := &download{object: o, opened: make(chan struct{})}
	go func() {
		defer close(d.opened)
		d.body, d.err = o.fsys.Objects.Read(o.fsys.Context, o.path, o.Tag, start, end-start)
	}()
	return d
}

func (d *download) Read(p []byte) (n int, err error) {
	if <-d.opened; d.err == nil {
		n, d.err = d.body.Read(p)
	}
	return n, d.object.note(d.err)
}

func (d *download) Close() error {
	if <-d.opened; d.body == nil {
		return nil
	}
	return d.body.Close()
}

// lookAheadBytes is the longest read of a Stretch that the next may overlap.
const lookAheadBytes = 4 << 10

// Stretch is a part of a file that is read from front to back. Of an object it
// takes one request. Any other read works too, at the price of a request.
type Stretch struct {
	*io.SectionReader // the whole file
	download          *download
	buffered          *bufio.Reader
	at, end           int64
}

// Stretch prepares to read file, which Raw gave, from start up to end.
func (in *Input) Stretch(file *io.SectionReader, start, end int64) *Stretch {
	s := &Stretch{SectionReader: file, at: start, end: min(end+lookAheadBytes, in.Size)}
	if in.object != nil && 0 <= start && start < min(end, s.end) {
		s.download = in.object.download(s.at, s.end)
		s.buffered = bufio.NewReaderSize(s.download, lookAheadBytes)
	}
	return s
}

// ReadAt implements io.ReaderAt, for one goroutine.
func (s *Stretch) ReadAt(p []byte, offset int64) (int, error) {
	if s.download == nil || offset < s.at || offset+int64(len(p)) > s.end {
		return s.SectionReader.ReadAt(p, offset)
	}
	skipped, err := s.buffered.Discard(int(offset - s.at))
	if s.at += int64(skipped); err != nil {
		return 0, err
	}
	if len(p) <= lookAheadBytes {
		ahead, err := s.buffered.Peek(len(p))
		return copy(p, ahead), err
	}
	n, err := io.ReadFull(s.buffered, p)
	s.at += int64(n)
	return n, err
}

// Close ends the request, and leaves the file open.
func (s *Stretch) Close() {
	if s.download != nil {
		_ = s.download.Close() // it was only read
		s.download = nil
	}
}
