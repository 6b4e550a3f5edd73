package encoding

import (
	"math"
	"math/bits"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// This file chooses among the schemes for scalars.

// filledLanes gives the numbers of v, laneBytes each, with no stray value at
// a NULL.
func (w *writer) filledLanes(v *vector.Vector, valid vector.Mask) []byte {
	var reader vector.Reader
	var lanes []byte
	switch {
	case v.Type.Class() == types.Float:
		lanes = vector.Cast[byte](reader.Floats(v))
	case v.Width == 16 && v.Type.IsWide():
		lanes = vector.Cast[byte](reader.Wides(v))
	default:
		lanes = vector.Cast[byte](reader.Ints(v))
	}
	if valid == nil {
		return lanes
	}
	w.values = append(w.values[:0], lanes...)
	if len(lanes) == 8*v.Len {
		fillGaps(vector.Cast[int64](w.values), valid)
	} else {
		fillGaps(vector.Cast[types.Int128](w.values), valid)
	}
	return w.values
}

// lanes writes numbers of 8 or 16 bytes without a dictionary.
func (e *Encoder) lanes(w *writer, lanes []byte, width int) {
	switch {
	case e.t.Class() == types.Float:
		w.floats(vector.Cast[float64](lanes), e.t.Kind == types.KindFloat32)
	case width == 16:
		w.wides(vector.Cast[types.Int128](lanes))
	default:
		w.ints(vector.Cast[int64](lanes))
	}
}

func (e *Encoder) numbers(w *writer, lanes []byte, rows int) {
	first, width := len(w.out), len(lanes)/rows
	e.lanes(w, lanes, width)
	second := len(w.out)
	// Narrow numbers are worth more to a query than their codes would be.
	const narrowBits = 12
	valueBits := 8 * (second - first) / rows
	if valueBits <= narrowBits && !w.max {
		return
	}
	keys := func() ([]string, []uint32) {
		if width < laneBytes(e.t) { // a key is the same in every block
			wides := make([]types.Int128, rows)
			for i, n := range vector.Cast[int64](lanes) {
				wides[i] = types.Wide(n)
			}
			lanes, width = vector.Cast[byte](wides), 16
		}
		return laneKeys(w.keys, lanes, width), nil
	}
	pays := func(count, added, _ int) bool {
		// Later blocks share the cost of the entries, if values repeat at all.
		return repeats(added, rows) && w.clearlySmaller(rows*bits.Len(uint(count))+added*valueBits/2, rows*valueBits*7/8)
	}
	if e.dictionary(w, keys, pays) {
		w.replace(first, second)
	}
}

// repeats reports whether enough of a block was seen before. Values that are
// drawn evenly from twice as many as a block has rows just pass.
func repeats(added, total int) bool { return 5*added <= 4*total }

func (e *Encoder) strings(w *writer, v *vector.Vector, valid vector.Mask) {
	total := 0
	keys := func() (keys []string, keyOfRow []uint32) {
		if v.Form == vector.Coded {
			keys, keyOfRow, total = w.usedEntries(v, valid)
			return keys, keyOfRow
		}
		keys = append(w.keys[:0], v.Strings...)
		if valid != nil {
			fillGaps(keys, valid)
		}
		for _, key := range keys {
			total += len(key) + 1
		}
		return keys, nil
	}
	pays := func(_, added, addedBytes int) bool {
		if valid != nil && !repeats(added, valid.Count()) && added > fewEntries {
			return false
		}
		// A short block may be a small table, where codes help joins and groups.
		return repeats(addedBytes+added, total) || added <= fewEntries
	}
	if e.dictionary(w, keys, pays) {
		return
	}
	w.texts.truncate(0)
	values := new(vector.Reader).Strings(v)
	for row, value := range values {
		if valid != nil && !valid.Has(row) {
			value = ""
		}
		w.texts.add(value)
	}
	e.texts(w, &w.texts, len(values) >= MaxRows/2 || len(w.texts.bytes) >= sampleBytes) // a short block is the last
}

// usedEntries gives the entries that coded texts use, in the order that they
// appear, each row's index among them, and the rows' bytes plus one for each.
func (w *writer) usedEntries(v *vector.Vector, valid vector.Mask) (keys []string, keyOfRow []uint32, total int) {
	entries := v.Dict.Values.Strings
	w.keyOfRow, w.keyOfCode = vector.Resize(w.keyOfRow, v.Len), vector.Resize(w.keyOfCode, len(entries))
	keys, keyOfRow, keyOfCode := w.keys[:0], w.keyOfRow, w.keyOfCode
	if vector.ConvertLanes(keyOfRow, v, 0); valid != nil {
		fillGaps(keyOfRow, valid)
	}
	const unused = math.MaxUint32
	kernels.Fill(keyOfCode, unused)
	for row, code := range keyOfRow {
		if keyOfCode[code] == unused {
			keyOfCode[code], keys = uint32(len(keys)), append(keys, entries[code])
		}
		keyOfRow[row] = keyOfCode[code]
		total += len(entries[code]) + 1
	}
	return keys, keyOfRow, total
}

// fewEntries always make a dictionary.
const fewEntries = 256

// dictionary writes the keys as codes, if that pays. keysOf gives a key for each
// row, or else fewer keys and each row's index among them. pays is told the
// count of entries, and the count and bytes of those that the block added.
func (e *Encoder) dictionary(w *writer, keysOf func() ([]string, []uint32), pays func(count, added, addedBytes int) bool) bool {
	var keys []string
	var keyOfRow []uint32
	try := func(in *interner, limit int) (fits, wins bool) {
		if keys == nil {
			keys, keyOfRow = keysOf()
			w.keys, w.numbers = keys, vector.Resize(w.numbers, len(keys))
		}
		count, bytes := in.count(), len(in.keys.bytes)
		fits = in.intern(w.numbers, keys, limit)
		if wins = fits && pays(in.count(), in.count()-count, len(in.keys.bytes)-bytes); !wins {
			in.truncate(count)
		}
		return fits, wins
	}
	writeCodes := func() {
		if keyOfRow != nil {
			w.keyNumbers = append(w.keyNumbers[:0], w.numbers...)
			w.numbers = vector.Resize(w.numbers, len(keyOfRow))
			kernels.Gather(w.numbers, w.keyNumbers, keyOfRow)
		}
		w.ints(w.numbers)
	}
	if e.trySharing.due() {
		fits, wins := try(&e.entries, e.options.SharedBytes)
		if e.full = !fits; e.trySharing.note(wins) {
			body := w.begin(dictionaryScheme, 0)
			writeCodes()
			w.end(body)
			return true
		}
	}
	var own interner
	if !e.full || !e.tryOwnEntries.due() {
		return false
	}
	if _, wins := try(&own, math.MaxInt); !e.tryOwnEntries.note(wins) {
		return false
	}
	body := w.begin(dictionaryScheme, ownEntries)
	writeCodes()
	w.word(uint64(own.count()))
	e.keys(w, &own.keys, true)
	w.end(body)
	return true
}

// keys writes the entries of a dictionary.
func (e *Encoder) keys(w *writer, keys *texts, moreFollow bool) {
	if e.t.Class() == types.Text {
		e.texts(w, keys, moreFollow)
	} else {
		e.lanes(w, keys.bytes, laneBytes(e.t))
	}
}

// texts writes strings without a dictionary.
func (e *Encoder) texts(w *writer, t *texts, moreFollow bool) {
	if e.symbols == nil && len(t.bytes) >= minTrainingBytes {
		expectedBytes := len(t.bytes)
		if moreFollow {
			expectedBytes *= 16
		}
		e.symbols = train(t, expectedBytes, e.options.SharedBytes)
	}
	if e.symbols != nil && e.tryTokens.due() && e.tryTokens.note(w.tokens(t, e.symbols)) {
		e.symbolsAreUsed = true
		return
	}
	w.plain(t)
}

// squeeze tries zstd on the last node, which starts at first.
func (e *Encoder) squeeze(w *writer, first int) {
	const minBytes = 256
	size := len(w.out) - first
	switch {
	case size < minBytes:
	case w.max:
		w.zstd(first, size-size/32)
	case e.t.Class() == types.Text && rootNode(w.out[first:], 0, nil).scheme != dictionaryScheme && e.tryZstd.due():
		e.tryZstd.note(w.zstd(first, size/2))
	}
}
