package parquet

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// leaf reads one leaf column, a chunk after another.
type leaf struct {
	*node
	column *schema.Column
	width  int // of a plain value

	chunk

	// The levels of the entries of the last read. Without lists, defined is
	// empty if no entry is NULL.
	definedLevels, repeatLevels []uint8

	codes               []uint32 // that have not gone to joined
	coded, flat, spread vector.Vector
	joined              *vector.Builder // the values, where pages differ or are plain
	ranks               []uint32
}

// chunk is the part of a leaf that lasts for one row group.
type chunk struct {
	pages       pages
	page        page
	dictionary  *vector.Dictionary
	pageRepeats []uint8
	pageLevels  []byte // the levels of a page that was set aside
	transcoded  *arrowmemory.Buffer
}

func newLeaf(n *node, column *schema.Column) *leaf {
	l := &leaf{node: n, column: column, joined: vector.NewBuilder(n.t)}
	l.coded.Type, l.flat.Type, l.spread.Type = n.t, n.t, n.t
	switch physical := column.PhysicalType(); physical {
	case pq.Types.ByteArray:
	case pq.Types.FixedLenByteArray:
		l.width = column.TypeLength()
	default:
		l.width = physical.ByteSize()
	}
	return l
}

func count(levels []uint8, level uint8) int { return bytes.Count(levels, []byte{level}) }

// read reads the entries of some rows, and gives their values without the NULLs.
func (l *leaf) read(rows int) (*vector.Vector, error) {
	l.definedLevels, l.repeatLevels, l.codes = l.definedLevels[:0], l.repeatLevels[:0], l.codes[:0]
	l.joined.Reset()
	for entries, done := 0, false; !done; {
		if ok, err := l.nextPage(); err != nil || !ok && rows > 0 {
			return nil, cmp.Or(err, errors.New("it has fewer rows than its row group"))
		} else if !ok {
			break
		}
		var n int
		n, rows, done = l.entriesOf(rows)
		present, err := l.readDefined(entries, n)
		if entries, l.page.left = entries+n, l.page.left-n; err != nil {
			return nil, err
		}
		if present == 0 {
			continue
		}
		if l.page.isCoded {
			at := len(l.codes)
			l.codes = slices.Grow(l.codes, present)[:at+present]
			if err := l.page.readCodes(l.codes[at:]); err != nil {
				return nil, err
			}
			continue
		}
		if l.page.aside != nil {
			if err := l.bringBack(present); err != nil {
				return nil, err
			}
		}
		if err := cmp.Or(l.joinCodes(), l.page.plain.read(&l.flat, present, l.decode)); err != nil {
			return nil, err
		}
		if done && l.joined.Len == 0 {
			return &l.flat, nil
		}
		l.joined.Append(&l.flat)
	}
	if l.joined.Len > 0 || len(l.codes) == 0 {
		return &l.joined.Vector, l.joinCodes()
	}
	if err := l.showCodes(); err != nil || l.t.Class() == types.Text {
		return &l.coded, err
	}
	if l.flat.Flatten(&l.coded); l.t.Class() == types.Exact {
		l.flat.Tighten()
	}
	return &l.flat, nil
}

// entriesOf gives how many entries of the page belong to the next rows, and
// how many of those rows start after it.
func (l *leaf) entriesOf(rows int) (n, rowsLeft int, done bool) {
	if l.repeated == 0 {
		n = min(rows, l.page.left)
		return n, rows - n, n == rows
	}
	for _, level := range l.page.repeats {
		if level == 0 {
			if done = rows == 0; done {
				break
			}
			rows--
		}
		n++
	}
	l.repeatLevels, l.page.repeats = append(l.repeatLevels, l.page.repeats[:n]...), l.page.repeats[n:]
	return n, rows, done
}

// readDefined reads the levels of n entries that follow so many, and counts
// those that have a value.
func (l *leaf) readDefined(before, n int) (present int, err error) {
	have := len(l.definedLevels)
	if l.defined == 0 || l.repeated == 0 && have == 0 && l.page.defined.skipRepeats(n, l.defined) {
		return n, nil
	}
	l.definedLevels = slices.Grow(l.definedLevels, before+n-have)[:before+n]
	kernels.Fill(l.definedLevels[have:before], l.defined)
	err = readRuns(&l.page.defined, l.definedLevels[before:])
	return count(l.definedLevels[before:], l.defined), err
}

func (l *leaf) showCodes() error {
	vector.Show(&l.coded, l.codes)
	if l.coded.Tighten(); l.coded.Max >= int64(l.dictionary.Values.Len) {
		return errors.New("a code lies outside its dictionary")
	}
	l.coded.Encode(l.dictionary)
	return nil
}

func (l *leaf) joinCodes() error {
	if len(l.codes) == 0 {
		return nil
	}
	if err := l.showCodes(); err != nil {
		return err
	}
	l.joined.Append(&l.coded)
	l.codes = l.codes[:0]
	return nil
}

// withNulls spreads values over n rows, of which valid has those that are not NULL.
func (l *leaf) withNulls(values *vector.Vector, valid vector.Mask, n int) *vector.Vector {
	switch values.Len {
	case n:
		return values
	case 0:
		l.spread.SetConstant(types.NullOf(l.t), n)
		return &l.spread
	}
	l.ranks = vector.Resize(l.ranks, n)
	rank, last := uint32(0), uint32(values.Len-1)
	for row := range l.ranks {
		l.ranks[row] = min(rank, last)
		rank += uint32(valid[row>>6] >> (row & 63) & 1)
	}
	l.spread.Take(values, l.ranks)
	l.spread.KeepValid(valid)
	return &l.spread
}
