package encoding

import (
	"math"
	"slices"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// TextBuffer gathers the texts of one block. While they repeat it keeps each
// only once, so that statistics and encoders work on entries instead of rows.
type TextBuffer struct {
	entries              interner // or, unless isCoded, only its keys: one for each row
	findRepeats, isCoded bool
	coding               backoff
	codes                []uint16
	valid                vector.Mask
	rows                 int

	// The code of each entry of the last dictionary that came, or unknownCode.
	source     *vector.Dictionary
	translated []uint32

	values, coded vector.Vector
}

const unknownCode = math.MaxUint32

// TextScratch is memory that the TextBuffers of one goroutine share.
type TextScratch struct {
	reader  vector.Reader
	numbers []int64
	lanes   []uint32
	codes   []uint32
	fresh   []uint32
	keys    []string
}

// NewTextBuffer makes an empty buffer for a type of the class Text. Looking for
// repeats takes memory that is not worth it for a block of under some thousand rows.
func NewTextBuffer(t types.Type, findRepeats bool) *TextBuffer {
	return &TextBuffer{findRepeats: findRepeats, isCoded: findRepeats, values: vector.Vector{Type: t}, coded: vector.Vector{Type: t}}
}

// Append copies the rows of v, up to MaxRows in all.
func (b *TextBuffer) Append(v *vector.Vector, s *TextScratch) {
	if v.Len == 0 {
		return
	}
	b.valid = b.valid.Append(b.rows, s.reader.Valid(v), v.Len)
	if b.rows += v.Len; !b.isCoded {
		b.entries.keys.addAll(s.reader.Strings(v), nil)
		return
	}
	b.codes = slices.Grow(b.codes, v.Len)[:b.rows]
	codes := b.codes[b.rows-v.Len:]
	switch {
	case v.Form == vector.Constant:
		kernels.Fill(codes, uint16(b.intern(v.Strings[:1], s)[0]))
	case v.Form == vector.Coded && (v.Dict == b.source || v.Dict.Values.Len <= 16*v.Len):
		b.translate(codes, v, s)
	default:
		kernels.Convert(codes, b.intern(s.reader.Strings(v), s), 0)
	}
}

func (b *TextBuffer) intern(keys []string, s *TextScratch) []int64 {
	s.numbers = vector.Resize(s.numbers, len(keys))
	b.entries.intern(s.numbers, keys, math.MaxInt)
	return s.numbers
}

// translate looks at each entry of v's dictionary once, when a row first has it.
func (b *TextBuffer) translate(codes []uint16, v *vector.Vector, s *TextScratch) {
	entries := v.Dict.Values.Strings
	if v.Dict != b.source {
		b.source, b.translated = v.Dict, vector.Resize(b.translated, len(entries))
		kernels.Fill(b.translated, unknownCode)
	}
	s.lanes, s.codes = vector.Resize(s.lanes, v.Len), vector.Resize(s.codes, v.Len)
	vector.ConvertLanes(s.lanes, v, 0)
	kernels.Gather(s.codes, b.translated, s.lanes)
	if _, most := kernels.MinMax(s.codes, nil); most == unknownCode {
		s.fresh, s.keys = s.fresh[:0], s.keys[:0]
		for _, lane := range s.lanes {
			if b.translated[lane] == unknownCode {
				b.translated[lane], s.fresh, s.keys = 0, append(s.fresh, lane), append(s.keys, entries[lane])
			}
		}
		for i, code := range b.intern(s.keys, s) {
			b.translated[s.fresh[i]] = uint32(code)
		}
		clear(s.keys)
		kernels.Gather(s.codes, b.translated, s.lanes)
	}
	kernels.Convert(codes, s.codes, 0)
}

// Vector gives the rows, of which there is at least one, until the next Append or Reset.
func (b *TextBuffer) Vector() *vector.Vector {
	keys, v := &b.entries.keys, &b.values
	values, text, start := v.MakeStrings(len(keys.ends)), vector.AsString(keys.bytes), int64(0)
	for i, end := range keys.ends {
		values[i], start = text[start:end], end
	}
	if b.isCoded {
		v = &b.coded
		vector.Show(v, b.codes)
		v.Encode(&vector.Dictionary{Values: &b.values})
	}
	if b.valid.Count() < b.rows {
		v.KeepValid(b.valid)
	}
	return v
}

// Bytes is about the memory that b holds, once it has given its Vector.
func (b *TextBuffer) Bytes() int {
	const stringHeader = 16
	return b.entries.heldBytes() + stringHeader*max(b.entries.count(), cap(b.values.Strings)) + 2*cap(b.codes) + 4*cap(b.translated)
}

// Reset empties b. It keeps the memory, unless that is far more than the rows needed.
func (b *TextBuffer) Reset() {
	if b.rows == 0 {
		return
	}
	if b.isCoded {
		b.coding.note(repeats(b.entries.count(), b.rows) || b.entries.count() <= fewEntries)
	}
	if cap(b.entries.keys.bytes) > 4*len(b.entries.keys.bytes)+minTrainingBytes {
		b.entries, b.values = interner{}, vector.Vector{Type: b.values.Type}
	}
	b.entries.reset()
	b.isCoded, b.codes, b.valid, b.rows, b.source = b.findRepeats && b.coding.due(), b.codes[:0], b.valid[:0], 0, nil
}
