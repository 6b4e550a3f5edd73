package encoding

import (
	"math"
	"math/bits"
	"slices"
	"sync"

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
	// Narrow numbers are worth more to a query than their codes would be, unless
	// those are tiny.
	const byteBits, narrowBits, tinyCount = 8, 12, 16
	valueBits := 8 * (second - first) / rows
	if valueBits <= byteBits && !w.max {
		return
	}
	keys := func() blockKeys {
		if width < laneBytes(e.t) { // a key is the same in every block
			wides := make([]types.Int128, rows)
			for i, n := range vector.Cast[int64](lanes) {
				wides[i] = types.Wide(n)
			}
			lanes, width = vector.Cast[byte](wides), 16
		}
		if width == wordBytes {
			return blockKeys{words: vector.Cast[int64](lanes)}
		}
		w.keys = laneKeys(w.keys, lanes, width)
		return blockKeys{texts: w.keys}
	}
	pays := func(count, added, _ int) bool {
		if valueBits <= narrowBits && count > tinyCount && !w.max {
			return false
		}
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
	keys := func() blockKeys {
		if v.Form == vector.Coded {
			total = w.useEntries(v, valid)
			return blockKeys{texts: w.keys, ofRow: w.keyOfRow}
		}
		if w.keys = append(w.keys[:0], v.Strings...); valid != nil {
			fillGaps(w.keys, valid)
		}
		for _, key := range w.keys {
			total += len(key) + 1
		}
		return blockKeys{texts: w.keys}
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
	w.own.keys.truncate(0)
	w.own.keys.addAll(new(vector.Reader).Strings(v), valid)
	e.texts(w, &w.own.keys, v.Len >= MaxRows/2 || len(w.own.keys.bytes) >= sampleBytes) // a short block is the last
}

// useEntries sets w.keys to the entries that coded texts use, and w.keyOfRow to
// match. It gives the rows' bytes plus one for each.
func (w *writer) useEntries(v *vector.Vector, valid vector.Mask) (total int) {
	entries := v.Dict.Values.Strings
	w.keyOfRow, w.keyOfCode = vector.Resize(w.keyOfRow, v.Len), vector.Resize(w.keyOfCode, len(entries))
	keys, keyOfRow, keyOfCode := slices.Grow(w.keys[:0], min(v.Len, len(entries))), w.keyOfRow, w.keyOfCode
	if vector.ConvertLanes(keyOfRow, v, 0); valid != nil {
		fillGaps(keyOfRow, valid)
	}
	clear(keyOfCode)
	for _, code := range keyOfRow {
		keyOfCode[code] = 1
		total += len(entries[code])
	}
	for code, used := range keyOfCode {
		if used != 0 {
			keyOfCode[code], keys = uint32(len(keys)), append(keys, entries[code])
		}
	}
	if w.keys = keys; len(keys) < len(entries) {
		kernels.Gather(keyOfRow, keyOfCode, keyOfRow)
	}
	return total + v.Len
}

// fewEntries always make a dictionary.
const fewEntries = 256

// blockKeys is a word or a text for each row of a block, or else texts that are
// taken to be distinct and each row's index among them.
type blockKeys struct {
	words []int64
	texts []string
	ofRow []uint32
}

// intern sets w.numbers to the code of each key.
func (w *writer) intern(in *interner, keys blockKeys, limit int) bool {
	if w.numbers = vector.Resize(w.numbers, len(keys.words)+len(keys.texts)); keys.words != nil {
		return in.internWords(w.numbers, keys.words, limit)
	}
	return in.intern(w.numbers, keys.texts, limit)
}

// dictionary writes the keys as codes, if that pays. pays is told the count of
// entries, and the count and bytes of those that the block added.
func (e *Encoder) dictionary(w *writer, keysOf func() blockKeys, pays func(count, added, addedBytes int) bool) bool {
	keysOf = sync.OnceValue(keysOf)
	return e.trySharing.due() && e.trySharing.note(e.sharedCodes(w, keysOf(), pays)) ||
		e.full && e.tryOwnEntries.due() && e.tryOwnEntries.note(e.ownCodes(w, keysOf(), pays))
}

func (e *Encoder) sharedCodes(w *writer, keys blockKeys, pays func(count, added, addedBytes int) bool) bool {
	in := &e.entries
	count, bytes := in.count(), len(in.keys.bytes)
	if e.full = !w.intern(in, keys, e.options.SharedBytes); e.full || !pays(in.count(), in.count()-count, len(in.keys.bytes)-bytes) {
		in.truncate(count)
		return false
	}
	if keys.ofRow != nil {
		w.keyNumbers = append(w.keyNumbers[:0], w.numbers...)
		w.numbers = vector.Resize(w.numbers, len(keys.ofRow))
		kernels.Gather(w.numbers, w.keyNumbers, keys.ofRow)
	}
	body := w.begin(dictionaryScheme, 0)
	w.ints(w.numbers)
	w.end(body)
	return true
}

func (e *Encoder) ownCodes(w *writer, keys blockKeys, pays func(count, added, addedBytes int) bool) bool {
	own := &w.own
	if own.reset(); keys.ofRow == nil {
		w.intern(own, keys, math.MaxInt)
	} else {
		own.keys.addAll(keys.texts, nil)
		w.numbers = vector.Resize(w.numbers, len(keys.ofRow))
		kernels.Convert(w.numbers, keys.ofRow, 0)
	}
	if !pays(own.count(), own.count(), len(own.keys.bytes)) {
		return false
	}
	body := w.begin(dictionaryScheme, ownEntries)
	w.ints(w.numbers)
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
	if e.symbols == nil && !e.options.Alone && len(t.bytes) >= minTrainingBytes {
		expectedBytes := len(t.bytes)
		if moreFollow {
			expectedBytes *= 16
		}
		e.symbols = w.train(t, expectedBytes, e.options.SharedBytes)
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
