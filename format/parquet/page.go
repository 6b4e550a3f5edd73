package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"sync"

	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// page is the rest of a data page. The two usual encodings are decoded here, so
// that codes stay codes and strings stay where they are.
type page struct {
	left    int     // entries
	repeats []uint8 // their repetition levels
	defined runs
	isCoded bool
	codes   runs
	plain   plain
	aside   *io.SectionReader // the plain values or the codes, if they are in the temporary file
	asideAt int64
}

// booleans is the dictionary through which a column of them is read.
var booleans = sync.OnceValue(func() *vector.Dictionary {
	return &vector.Dictionary{Values: vector.Of(types.Bool, types.BoolOf(false), types.BoolOf(true))}
})

// nextPage moves to a data page that has entries, and reports whether there is one.
func (l *leaf) nextPage() (bool, error) {
	for l.page.left == 0 {
		h, err := l.pages.next()
		if h == nil {
			return false, err
		}
		var data []byte
		var aside *io.SectionReader
		if l.isLarge(h) {
			data, aside, err = l.setAside(h)
		} else {
			data, err = l.pages.body(h)
		}
		if err != nil {
			return false, err
		}
		switch h.kind() {
		case file.PageTypeDictionaryPage:
			err = l.readDictionary(h, data)
		case file.PageTypeDataPage:
			err = l.startV1(h, data)
		case file.PageTypeDataPageV2:
			repeated, defined := h.levelSizes()
			err = l.start(h, data[:repeated], data[repeated:repeated+defined], data[repeated+defined:])
		}
		// The second bound keeps long runs from filling the disk.
		if l.page.aside = aside; err == nil && l.page.isCoded && l.page.left > 0 && h.size() > max(l.pages.mostPageBytes, l.page.left/8) {
			err = l.setCodesAside()
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

func (l *leaf) readDictionary(h *header, data []byte) error {
	if l.dictionary != nil {
		return errors.New("it has two dictionaries in one row group")
	}
	entryBytes := int64(8)
	if l.t.Class() == types.Text || l.t.IsWide() || l.column.PhysicalType() == pq.Types.ByteArray || l.width > 8 {
		entryBytes = 16
	}
	if err := l.pages.memory.Reserve(entryBytes * int64(min(h.entries(), len(data)))); err != nil {
		return err
	}
	l.dictionary = &vector.Dictionary{Values: vector.New(l.t)}
	err := (&plain{data, l.width}).read(l.dictionary.Values, h.entries(), l.decode)
	if l.t.Class() != types.Text { // which alone points into its page
		l.pages.memory.Free(l.pages.dictionary)
		l.pages.dictionary = nil
	}
	return err
}

func (l *leaf) startV1(h *header, data []byte) error {
	values := plain{data: data}
	var parts [2][]byte
	repeated, defined := h.levelEncodings()
	for i, encoding := range [...]pq.Encoding{repeated, defined} {
		if [...]uint8{l.repeated, l.defined}[i] == 0 {
			continue
		}
		if encoding != pq.Encodings.RLE {
			return fmt.Errorf("levels in the %s encoding are not supported", encoding)
		}
		var ok bool
		if parts[i], ok = values.next(); !ok {
			return errShortPage
		}
	}
	return l.start(h, parts[0], parts[1], values.data)
}

func (l *leaf) start(h *header, repeats, defined, values []byte) (err error) {
	n := h.entries()
	l.page = page{left: n, defined: runs{data: defined, bits: bits.Len8(l.defined)}, plain: plain{values, l.width}}
	if l.repeated > 0 {
		l.page.repeats = l.pages.room(&l.pageRepeats, n)
		if err := readRuns(&runs{data: repeats, bits: bits.Len8(l.repeated)}, l.page.repeats); err != nil {
			return err
		}
	}
	switch encoding := h.encoding(); {
	case len(values) == 0: // all NULL, or set aside
	case l.t.Kind == types.KindBool:
		l.page.isCoded, l.dictionary = true, booleans()
		if l.page.codes = (runs{bits: 1, isPacked: true, packed: values, left: 8 * len(values)}); encoding == pq.Encodings.RLE {
			l.page.codes = runs{bits: 1, data: values[4:]}
		}
	case encoding == pq.Encodings.RLEDict || encoding == pq.Encodings.PlainDict:
		if l.page.isCoded, l.page.codes = true, (runs{bits: int(values[0]), data: values[1:]}); l.dictionary == nil || values[0] > 32 {
			return errors.New("a page has codes of no dictionary")
		}
	case encoding != pq.Encodings.Plain:
		l.page.plain.data, err = l.transcode(encoding, values)
	}
	return err
}

// transcode has the library decode the values of a page, and gives them as PLAIN.
func (l *leaf) transcode(encoding pq.Encoding, values []byte) ([]byte, error) {
	n, defined := l.page.left, l.page.defined
	if l.defined > 0 {
		all := l.pages.room(&l.pages.stored, n)
		if err := readRuns(&defined, all); err != nil {
			return nil, err
		}
		n = count(all, l.defined)
	}
	// As a page of a required column, the values need no levels before them.
	required, err := schema.NewPrimitiveNode("", pq.Repetitions.Required, l.column.PhysicalType(), -1, int32(l.column.TypeLength()))
	if err != nil {
		return nil, err
	}
	only := file.NewDataPageV1(arrowmemory.NewBufferBytes(values), int32(n), encoding, pq.Encodings.RLE, pq.Encodings.RLE, int32(len(values)))
	reader := file.NewColumnReader(schema.NewColumn(required, 0, 0), &onePage{page: only}, arrowmemory.DefaultAllocator, nil) //nolint:staticcheck // the only way to its decoders
	if l.transcoded == nil {
		l.transcoded = arrowmemory.NewResizableBuffer(&l.pages.memory)
	}
	out := l.transcoded
	out.ResizeNoShrink(0)
	add := func(value []byte) {
		at := out.Len()
		if at+len(value) > out.Cap() {
			out.Reserve(2 * (at + len(value)))
		}
		out.ResizeNoShrink(at + len(value))
		copy(out.Bytes()[at:], value)
	}
	switch r := reader.(type) {
	case *file.Int32ColumnChunkReader:
		err = eachBatch(r.ReadBatchInPage, n, func(batch []int32) { add(vector.Cast[byte](batch)) })
	case *file.Int64ColumnChunkReader:
		err = eachBatch(r.ReadBatchInPage, n, func(batch []int64) { add(vector.Cast[byte](batch)) })
	case *file.Float32ColumnChunkReader:
		err = eachBatch(r.ReadBatchInPage, n, func(batch []float32) { add(vector.Cast[byte](batch)) })
	case *file.Float64ColumnChunkReader:
		err = eachBatch(r.ReadBatchInPage, n, func(batch []float64) { add(vector.Cast[byte](batch)) })
	case *file.FixedLenByteArrayColumnChunkReader:
		err = eachBatch(r.ReadBatchInPage, n, func(batch []pq.FixedLenByteArray) {
			for _, value := range batch {
				add(value)
			}
		})
	case *file.ByteArrayColumnChunkReader:
		err = eachBatch(r.ReadBatchInPage, n, func(batch []pq.ByteArray) {
			for _, value := range batch {
				var length [4]byte
				add(binary.LittleEndian.AppendUint32(length[:0], uint32(len(value))))
				add(value)
			}
		})
	default:
		err = fmt.Errorf("%s in the %s encoding is not supported", l.column.PhysicalType(), encoding)
	}
	return out.Bytes(), cmp.Or(err, reader.Err())
}

func eachBatch[T any](read func(int64, []T, []int16, []int16) (int64, int, error), n int, use func([]T)) error {
	batch := make([]T, min(n, 1024))
	for n > 0 {
		_, got, err := read(int64(min(n, len(batch))), batch, nil, nil)
		if err != nil || got == 0 {
			return cmp.Or(err, errShortPage)
		}
		use(batch[:got])
		n -= got
	}
	return nil
}

// onePage is a column chunk of one page, for the methods that reading it calls.
type onePage struct {
	file.PageReader
	page file.Page
	read bool
}

func (p *onePage) Page() file.Page { return p.page }
func (p *onePage) Err() error      { return nil }

func (p *onePage) Next() (ok bool) {
	ok, p.read = !p.read, true
	return ok
}
