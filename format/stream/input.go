// Package stream moves the bytes of outside files. It opens files and pipes,
// cuts text into blocks of whole records for workers to parse, and writes in
// order the text that workers spell.
package stream

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
)

// Input is a file that can be read many times. It holds no descriptor between
// reads unless it came from a pipe.
type Input struct {
	Name string
	Size int64

	encoding string
	tempDir  string
	object   *object // or nil for a local file
	spool    *Scratch
	packed   bool // the spool is an S2 stream
}

const (
	spoolBlockBytes = 256 << 10
	gzipMagic       = "\x1f\x8b"
	zstdMagic       = "\x28\xb5\x2f\xfd"
	// ByteOrderMark starts some UTF-8 files.
	ByteOrderMark = "\xef\xbb\xbf"
)

// Open finds a file, or spools a pipe. The path "-" is o.Stdin.
func Open(ctx context.Context, path string, o *format.Options) (*Input, error) {
	in := &Input{Name: path, encoding: o.Encoding, tempDir: o.TempDir}
	if path == "-" {
		if o.Stdin == nil {
			return nil, fault.New(fault.InvalidArgument, "there is no standard input to read")
		}
		in.Name = "standard input"
		return in, in.spoolFrom(ctx, o.Stdin)
	}
	if vfs.IsRemote(path) {
		return in, in.findObject(o.FS)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, fault.New(fault.BadInput, "%w", err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return in, in.spoolFrom(ctx, f)
	}
	in.Size = info.Size()
	return in, nil
}

func (in *Input) spoolFrom(ctx context.Context, pipe io.Reader) (err error) {
	if in.spool, err = in.Scratch(); err != nil {
		return err
	}
	// A read of a pipe cannot be interrupted, so it is left to end by itself.
	copied := make(chan error, 1)
	go func() { copied <- in.copyToSpool(bufio.NewReader(pipe)) }()
	select {
	case <-ctx.Done():
		err = ctx.Err()
	case err = <-copied:
		if err == nil {
			return nil
		}
		err = fault.New(fault.SpillFailed, "cannot keep a copy of %s: %w", in.Name, err)
	}
	in.Close()
	return err
}

func (in *Input) copyToSpool(r *bufio.Reader) (err error) {
	if in.packed = !startsWith(r, gzipMagic, zstdMagic, "PAR1", "ARROW1"); in.packed {
		w := s2.NewWriter(in.spool, s2.WriterConcurrency(1), s2.WriterBlockSize(spoolBlockBytes))
		_, err = io.Copy(w, r)
		err = cmp.Or(err, w.Close())
	} else {
		_, err = io.Copy(in.spool, r)
	}
	if err == nil {
		in.Size, err = in.spool.Seek(0, io.SeekCurrent)
	}
	return err
}

// Close removes the spool.
func (in *Input) Close() { in.spool.Close() }

// Scratch is a temporary file, which on Unix has no name and so outlives no crash.
type Scratch struct{ *os.File }

// Scratch makes a file in the temporary folder.
func (in *Input) Scratch() (*Scratch, error) {
	f, err := os.CreateTemp(in.tempDir, "colpack-")
	if err != nil {
		return nil, fault.New(fault.SpillFailed, "cannot make a temporary file for reading %s: %w", in.Name, err)
	}
	_ = os.Remove(f.Name()) // where an open file cannot be removed, Close does it
	return &Scratch{f}, nil
}

// Close removes the file, if there is one.
func (s *Scratch) Close() {
	if s != nil {
		s.File.Close()
		_ = os.Remove(s.Name())
	}
}

// Fail is an error about the file's contents.
func (in *Input) Fail(message string, args ...any) error {
	return cmp.Or(in.object.failed(), fault.New(fault.BadInput, "%s: "+message, append([]any{in.Name}, args...)...))
}

// FailAt is Fail for one line.
func (in *Input) FailAt(line int64, message string, args ...any) error {
	return fault.New(fault.BadInput, "%s, line %d: "+message, append([]any{in.Name, line}, args...)...)
}

// File is an open Input, as it is stored. It ends where the file ended when
// it was found, so that every pass over a growing log sees the same rows.
type File struct {
	*io.SectionReader
	file io.Closer // or nil
}

// Close closes the file.
func (f File) Close() error {
	if f.file == nil {
		return nil
	}
	return f.file.Close()
}

// Raw opens the bytes as they are stored.
func (in *Input) Raw() (File, error) {
	if in.spool != nil {
		return File{SectionReader: io.NewSectionReader(in.spool, 0, in.Size)}, nil
	}
	if in.object != nil {
		return File{SectionReader: io.NewSectionReader(in.object, 0, in.Size)}, nil
	}
	f, err := os.Open(in.Name)
	if err != nil {
		return File{}, fault.New(fault.BadInput, "%w", err)
	}
	return File{io.NewSectionReader(f, 0, in.Size), f}, nil
}

// Contents is an open Input, decompressed.
type Contents struct {
	*bufio.Reader
	file File
	zstd *zstd.Decoder
}

// Contents opens the bytes, decompressed.
func (in *Input) Contents() (*Contents, error) {
	file, err := in.Raw()
	if err != nil {
		return nil, err
	}
	var stored io.Reader = file
	if in.object != nil {
		whole := in.object.download(0, in.Size)
		stored, file.file = whole, whole
	}
	c := &Contents{Reader: bufio.NewReader(stored), file: file}
	var inner io.Reader
	switch {
	case in.packed:
		inner = s2.NewReader(c.Reader, s2.ReaderAllocBlock(spoolBlockBytes))
	case startsWith(c.Reader, gzipMagic):
		inner, err = gzip.NewReader(bufio.NewReaderSize(c.Reader, 64<<10))
	case startsWith(c.Reader, zstdMagic):
		c.zstd, err = zstd.NewReader(c.Reader, zstd.WithDecoderConcurrency(1))
		inner = c.zstd
	default:
		return c, nil
	}
	if err != nil {
		c.Close()
		return nil, in.Fail("cannot decompress: %w", err)
	}
	c.Reader = bufio.NewReader(inner)
	return c, nil
}

// Close closes the file.
func (c *Contents) Close() {
	if c.zstd != nil {
		c.zstd.Close()
	}
	c.file.Close()
}

// Text is Contents in UTF-8, without a byte order mark.
func (in *Input) Text() (*Contents, error) {
	named, err := htmlindex.Get(cmp.Or(in.encoding, "utf-8"))
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "%q is not the name of an encoding, as windows-1252 and shift_jis are", in.encoding)
	}
	c, err := in.Contents()
	if err != nil {
		return nil, err
	}
	// UTF-8 bypasses the decoder, which would hide bad bytes by replacing them.
	if startsWith(c.Reader, ByteOrderMark) {
		_, _ = c.Discard(len(ByteOrderMark))
	} else if named != unicode.UTF8 || startsWith(c.Reader, "\xff\xfe", "\xfe\xff") {
		c.Reader = bufio.NewReader(transform.NewReader(c.Reader, unicode.BOMOverride(named.NewDecoder())))
	}
	return c, nil
}

// StartsWith reports whether the unread bytes begin with one of the prefixes.
func (c *Contents) StartsWith(prefixes ...string) bool { return startsWith(c.Reader, prefixes...) }

func startsWith(r *bufio.Reader, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if head, _ := r.Peek(len(prefix)); bytes.Equal(head, []byte(prefix)) {
			return true
		}
	}
	return false
}
