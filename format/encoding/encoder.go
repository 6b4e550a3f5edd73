package encoding

import (
	"cmp"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Options tunes an Encoder. The zero value is the default.
type Options struct {
	// Max makes blocks as small as it can, though they decode slower.
	Max bool
	// SharedBytes caps the memory of the column's dictionary, past which
	// blocks encode alone. 0 means defaultSharedBytes.
	SharedBytes int
	// Alone says that there will be one block, read once, which does not repay training symbols.
	Alone bool
}

const defaultSharedBytes = 16 << 20

// Encoder encodes the blocks of one column of one file, in order.
type Encoder struct {
	t        types.Type
	options  Options
	children []*Encoder

	entries        interner
	full           bool // entries had no room for the last block that tried
	symbols        *matcher
	trySharing     backoff
	tryOwnEntries  backoff
	tryTokens      backoff
	tryZstd        backoff
	symbolsAreUsed bool
}

// NewEncoder makes an encoder for values of type t.
func NewEncoder(t types.Type, options Options) *Encoder {
	options.SharedBytes = min(cmp.Or(options.SharedBytes, defaultSharedBytes), 16*maxEntries)
	e := &Encoder{t: t, options: options}
	for _, f := range t.Fields() {
		part := Options{options.Max, max(options.SharedBytes/len(t.Fields()), 1), options.Alone}
		e.children = append(e.children, NewEncoder(f.Type, part))
	}
	return e
}

// Append adds the block of v to dst, in a multiple of 8 bytes. v has from 1 to
// MaxRows rows, and under 2 GiB of values.
func (e *Encoder) Append(dst []byte, v *vector.Vector, s *Scratch) []byte {
	w := s.writer(dst, e.options)
	e.column(w, v)
	return w.release()
}

// Finish adds to dst the bytes that the blocks share, which may be none.
func (e *Encoder) Finish(dst []byte, s *Scratch) []byte {
	w := s.writer(dst, e.options)
	if !e.sharedPart(w) {
		w.out = w.out[:len(dst)]
	}
	return w.release()
}

// Bytes is about the memory that e holds between calls.
func (e *Encoder) Bytes() int {
	total := e.entries.heldBytes()
	if m := e.symbols; m != nil {
		total += m.heldBytes()
	}
	for _, child := range e.children {
		total += child.Bytes()
	}
	return total
}

func (e *Encoder) column(w *writer, v *vector.Vector) {
	var reader vector.Reader
	if v.Form != vector.Coded || e.t.Class() != types.Text {
		v = reader.Flat(v)
	}
	first, valid := len(w.out), v.Valid
	switch count := valid.Count(); {
	case valid == nil || count == v.Len:
		e.values(w, v, nil)
	case count == 0:
		w.begin(nullScheme, 0)
	default:
		body := w.begin(nullableScheme, 0)
		writeArray(&w.output, valid[:vector.MaskWords(v.Len)])
		e.values(w, v, valid)
		w.end(body)
	}
	if !e.t.IsNested() {
		e.squeeze(w, first)
	}
}

func (e *Encoder) values(w *writer, v *vector.Vector, valid vector.Mask) {
	switch e.t.Class() {
	case types.Repeated:
		e.list(w, v)
	case types.Record:
		e.fields(w, v)
	case types.Text:
		e.strings(w, v, valid)
	default:
		e.numbers(w, w.filledLanes(v, valid), v.Len)
	}
}

// sharedPart reports whether it wrote anything but zeros.
func (e *Encoder) sharedPart(w *writer) (needed bool) {
	if e.t.IsNested() {
		for _, child := range e.children {
			needed = child.sharedPart(w) || needed
		}
		return needed
	}
	// The entries come first in time, since they may train the symbol table.
	first := len(w.out)
	if e.entries.count() > 0 {
		e.tryTokens, e.tryZstd = backoff{}, backoff{}
		e.keys(w, &e.entries.keys, false)
		e.squeeze(w, first)
	}
	entries := append([]byte(nil), w.out[first:]...)
	w.out = w.out[:first]
	var table symbolTable
	if e.symbolsAreUsed {
		table = e.symbols.symbolTable
	}
	w.word(uint64(table.bits))
	w.word(uint64(e.entries.count()))
	writeArray(&w.output, table.tokens)
	writeArray(&w.output, table.lengths)
	writeArray(&w.output, entries)
	return e.symbolsAreUsed || len(entries) > 0
}

// backoff spaces out the tries of a scheme that keeps losing.
type backoff struct{ wait, skipped int }

func (b *backoff) due() bool {
	b.skipped++
	return b.skipped > b.wait
}

// note records whether the scheme won, and gives that back.
func (b *backoff) note(won bool) bool {
	if b.skipped, b.wait = 0, 3*b.wait+1; won {
		b.wait = 0
	}
	return won
}
