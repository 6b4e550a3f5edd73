package hashtable

import (
	"math/bits"
	"sync/atomic"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Direct is an index of one-word keys in a modest range, which it addresses
// without hashing. A bitmap says which keys are present. Where few are, a key's
// place is its rank in the bitmap, so that the gaps cost a bit and a half each.
type Direct struct {
	Bitmap vector.Mask // bit i is the key Min+i
	Min    int64

	ranks   []uint32 // of each word's first bit, or nil where keys are places
	leaders []uint32 // by place
	unique  bool
}

// DirectBytes is the memory for a range of keys, beside 16 bytes for each row.
func DirectBytes(span uint64) uint64 { return span / 16 * 3 }

// NewDirect indexes keys from lo to hi. Without leaders it only tells which
// keys are present.
func NewDirect(b Build, lo, hi int64, leaders bool) (_ *Direct, err error) {
	keys, span := b.Keys.Words[0][:b.Keys.Len], int(hi-lo+1)
	x := &Direct{Min: lo}
	if x.Bitmap, err = memory.AllocZero[uint64](b.Account, vector.MaskWords(span)); err != nil {
		return nil, err
	}
	if err := b.Each(func(_, start, end int) { SetBits(x.Bitmap, keys[start:end], lo) }); err != nil {
		return nil, err
	}
	places := x.Bitmap.Count()
	if x.unique = places == len(keys); !leaders {
		return x, nil
	}
	const cachedSpan = 1 << 17
	if span <= max(4*places, cachedSpan) {
		places = span
	} else if err := x.rank(b.Account); err != nil {
		return nil, err
	}
	alloc, lead := memory.Alloc[uint32], x.lead
	if !x.unique {
		alloc, lead = memory.AllocZero[uint32], x.raceToLead
	}
	if x.leaders, err = alloc(b.Account, places); err != nil {
		return nil, err
	}
	return x, b.Each(func(_, start, end int) { lead(keys, start, end) })
}

// SetBits sets bit key-base for each key. Goroutines may share the bitmap.
func SetBits(bitmap []uint64, keys []int64, base int64) {
	// Keys often come in order, so bits gather until the word changes.
	var word, pending uint64
	for _, key := range keys {
		bit := uint64(key - base)
		if bit>>6 != word {
			setWord(&bitmap[word], pending)
			word, pending = bit>>6, 0
		}
		pending |= 1 << (bit & 63)
	}
	setWord(&bitmap[word], pending)
}

func setWord(word *uint64, set uint64) {
	if atomic.LoadUint64(word)&set != set {
		atomic.OrUint64(word, set)
	}
}

func (x *Direct) rank(account *memory.Account) (err error) {
	if x.ranks, err = memory.Alloc[uint32](account, len(x.Bitmap)); err != nil {
		return err
	}
	count := 0
	for i, word := range x.Bitmap {
		x.ranks[i] = uint32(count)
		count += bits.OnesCount64(word)
	}
	return nil
}

func (x *Direct) place(key int64) uint32 {
	bit := uint64(key - x.Min)
	if x.ranks == nil {
		return uint32(bit)
	}
	return x.ranks[bit>>6] + uint32(bits.OnesCount64(x.Bitmap[bit>>6]&(1<<(bit&63)-1)))
}

func (x *Direct) lead(keys []int64, start, end int) {
	for row := start; row < end; row++ {
		x.leaders[x.place(keys[row])] = uint32(row)
	}
}

// raceToLead is lead for keys that repeat. Any of a key's rows will do, so row 0
// may lose its place for looking like none.
func (x *Direct) raceToLead(keys []int64, start, end int) {
	for row := start; row < end; row++ {
		if leader := &x.leaders[x.place(keys[row])]; atomic.LoadUint32(leader) == 0 {
			atomic.StoreUint32(leader, uint32(row))
		}
	}
}

// Unique implements Index.
func (x *Direct) Unique() bool { return x.unique }

// Find implements Index.
func (x *Direct) Find(keys *rows.Packed, mask vector.Mask, s *Scratch) []uint32 {
	words := keys.Words[0][:keys.Len]
	kernels.InBitmap(mask, words, -x.Min, x.Bitmap)
	if x.leaders == nil {
		return nil
	}
	if mask.Count() < len(words) {
		s.words = vector.Resize(s.words, len(words))
		words = s.words[:kernels.Compress(s.words, words, mask)]
	}
	s.leaders = vector.Resize(s.leaders, len(words))
	places := s.leaders
	if x.ranks == nil {
		kernels.Convert(places, words, uint32(-x.Min))
	} else {
		for i, key := range words {
			places[i] = x.place(key)
		}
	}
	for i, place := range places {
		places[i] = x.leaders[place]
	}
	return places
}
