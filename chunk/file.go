package chunk

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vfs"
	"github.com/colpack/colpack/kernels"
	"github.com/colpack/colpack/zonemap"
)

var (
	errChecksum = errors.New("the checksum does not match")
	errLayout   = errors.New("its lengths and offsets do not agree")
	errCut      = errors.New("it was cut short while open")
)

// File is an open chunk file. It is safe for many goroutines.
type File struct {
	path      string
	file      *vfs.File
	account   *memory.Account
	schema    types.Schema
	rows      []int // of each chunk
	firstZone []int // of each chunk, and past the last
	directory []byte

	columns   []atomic.Pointer[Column]
	loading   []sync.Mutex // for each column
	heldBytes atomic.Int64
}

// Open opens the file that has the given identity and columns. It reads only
// the footer. What the file keeps in memory is reserved in account.
func Open(fsys vfs.FS, pages *vfs.Pages, account *memory.Account, path string, id Identity, schema types.Schema) (*File, error) {
	file, err := pages.Open(fsys, path, id.Bytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, missing(path)
	} else if err != nil {
		return nil, err
	}
	f := &File{path: path, file: file, account: account, schema: schema, columns: make([]atomic.Pointer[Column], len(schema)), loading: make([]sync.Mutex, len(schema))}
	if err := f.readFooter(fsys.Context, id); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func missing(path string) error {
	if vfs.IsRemote(path) {
		return fault.New(fault.Corrupt, "%s is missing from its dataset, or belongs to a version that was superseded over a day ago", path)
	}
	return fault.New(fault.Corrupt, "%s is missing from its dataset", path)
}

func (f *File) damaged(place string, cause error) error {
	return fault.New(fault.Corrupt, "%s is damaged: %s: %w", f.path, place, cause)
}

func (f *File) readFooter(ctx context.Context, id Identity) error {
	size := f.file.Size()
	if size != id.Bytes || size < int64(len(magic)+trailerBytes) {
		return f.damaged("length", fmt.Errorf("it has %d bytes instead of %d", size, id.Bytes))
	}
	var trailer [trailerBytes]byte
	if err := f.read(ctx, trailer[:], size-int64(trailerBytes)); err != nil {
		return err
	}
	at := readSpan(trailer[kernels.Padding:])
	if string(trailer[kernels.Padding+spanBytes:]) != magic || at.checksum != id.Checksum {
		return f.damaged("trailer", errors.New("it is not that of the file which the manifest lists"))
	}
	footer, err := f.readMetadata(ctx, nil, at, "footer", 8+4*id.Chunks+2*spanBytes*len(f.schema))
	if err != nil {
		return err
	}
	sound := int(le.Uint32(footer)) == id.Chunks && int(le.Uint32(footer[4:])) == len(f.schema)
	f.rows, f.firstZone = make([]int, id.Chunks), make([]int, id.Chunks+1)
	total := int64(0)
	for i := range f.rows {
		rows := int(le.Uint32(footer[8+4*i:]))
		f.rows[i], f.firstZone[i+1], total = rows, f.firstZone[i]+zoneCount(rows), total+int64(rows)
		sound = sound && 0 < rows && rows <= MaxRows
	}
	if !sound || total != id.Rows {
		return f.damaged("footer", errLayout)
	}
	f.directory = footer[8+4*id.Chunks:]
	return nil
}

// holds reports whether s is a span that a writer could have made.
func (f *File) holds(s span) bool {
	return s.offset >= 0 && s.offset%alignment == 0 && s.offset <= f.file.Size()-int64(s.length)-int64(trailerBytes)
}

// readMetadata reads a span of a known length, to keep while f is open.
func (f *File) readMetadata(ctx context.Context, fetch *Fetch, s span, place string, length int) ([]byte, error) {
	if !f.holds(s) || int(s.length) != length {
		return nil, f.damaged(place, errLayout)
	}
	if err := f.account.Reserve(int64(length)); err != nil {
		return nil, err
	}
	f.heldBytes.Add(int64(length))
	data := make([]byte, length)
	fetched, err := fetch.wait(s)
	if copy(data, fetched) < length && err == nil {
		err = f.read(ctx, data, s.offset)
	}
	if err != nil {
		return nil, err
	}
	if checksum(data) != s.checksum {
		return nil, f.damaged(place, errChecksum)
	}
	return data, nil
}

func (f *File) read(ctx context.Context, dst []byte, offset int64) error {
	err := f.file.ReadAt(ctx, dst, offset)
	if errors.Is(err, fs.ErrNotExist) {
		return missing(f.path)
	}
	if errors.Is(err, io.EOF) {
		return f.damaged("length", errCut)
	}
	return err
}

// CheckMapping is deferred around the use of mapped blocks. If the file has been
// cut short, that is the outcome in place of any result or panic: the rest of
// the page with the cut reads as zeros, and later pages fault.
func (f *File) CheckMapping(err *error) {
	if f.file.WasCut() {
		_ = recover()
		*err = f.damaged("length", errCut)
	}
}

// Chunks is the number of chunks.
func (f *File) Chunks() int { return len(f.rows) }

// Rows is the number of rows in a chunk.
func (f *File) Rows(chunk int) int { return f.rows[chunk] }

// Touch says that a scan has come to the file.
func (f *File) Touch() { f.file.Touch() }

// Close follows the release of every Lease on the file.
func (f *File) Close() error {
	f.account.Release(f.heldBytes.Swap(0))
	return f.file.Close()
}

// Column is the index of one column of a file.
type Column struct {
	types.Field
	file                 *File
	layout               zonemap.Layout
	spans, chunks, zones []byte
	shared               span
	// sound has a flag for each block, and last for the shared bytes, that
	// says it has passed its checksum and validation.
	sound []atomic.Bool
}

// Column gives a column's index, which it reads on first use.
func (f *File) Column(ctx context.Context, i int) (*Column, error) { return f.column(ctx, i, nil) }

func (f *File) column(ctx context.Context, i int, fetch *Fetch) (*Column, error) {
	if c := f.columns[i].Load(); c != nil {
		return c, nil
	}
	f.loading[i].Lock()
	defer f.loading[i].Unlock()
	if c := f.columns[i].Load(); c != nil {
		return c, nil
	}
	entry, chunks := f.directory[2*spanBytes*i:], len(f.rows)
	c := &Column{Field: f.schema[i], file: f, shared: readSpan(entry[spanBytes:]), sound: make([]atomic.Bool, chunks+1)}
	c.layout = zonemap.LayoutOf(c.Type)
	spansEnd := chunks * spanBytes
	chunksEnd := spansEnd + chunks*c.layout.ExtentBytes()
	index, err := f.readMetadata(ctx, fetch, readSpan(entry), fmt.Sprintf("index of column %q", c.Name), chunksEnd+f.firstZone[chunks]*c.layout.ExtentBytes())
	if err != nil {
		return nil, err
	}
	c.spans, c.chunks, c.zones = index[:spansEnd], index[spansEnd:chunksEnd], index[chunksEnd:]
	f.columns[i].Store(c)
	return c, nil
}

func (c *Column) span(chunk int) span { return readSpan(c.spans[chunk*spanBytes:]) }

// BlockBytes is the stored size of a block.
func (c *Column) BlockBytes(chunk int) int { return int(c.span(chunk).length) }

// Chunk gives the extent of a chunk.
func (c *Column) Chunk(chunk int) zonemap.Extent {
	return c.layout.Extent(c.chunks[chunk*c.layout.ExtentBytes():], int64(c.file.rows[chunk]))
}

// Zone gives the extent of one zone of a chunk.
func (c *Column) Zone(chunk, zone int) zonemap.Extent {
	rows := min(c.file.rows[chunk]-zone*ZoneRows, ZoneRows)
	return c.layout.Extent(c.zones[(c.file.firstZone[chunk]+zone)*c.layout.ExtentBytes():], int64(rows))
}

// damaged names a block, or the shared bytes if chunk is past the last.
func (c *Column) damaged(chunk int, cause error) error {
	if chunk == len(c.file.rows) {
		return c.file.damaged(fmt.Sprintf("dictionary of column %q", c.Name), cause)
	}
	return c.file.damaged(fmt.Sprintf("chunk %d, column %q", chunk, c.Name), cause)
}
