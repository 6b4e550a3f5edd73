package rows

import (
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// Packer turns columns into packed rows. It is for one goroutine.
type Packer struct {
	format      *Format
	packed      Packed
	reader      vector.Reader
	low, high   []int64
	heap        vector.Heap
	spelling    []byte
	entries     []packedEntries // by field
	entriesRoom int             // of them all
	interned    []internCache   // by field
}

// NewPacker makes a packer for f.
func (f *Format) NewPacker() *Packer { return &Packer{format: f} }

// Pack packs n rows of the format's columns. The result is valid until the next
// call, and no longer than the columns are.
func (p *Packer) Pack(columns []*vector.Vector, n int) *Packed {
	p.packed.Resize(p.format.Shape, n)
	p.heap.Reset()
	for i := range p.format.fields {
		p.packField(i, columns[i])
	}
	return &p.packed
}

func (p *Packer) packField(index int, v *vector.Vector) {
	fd := &p.format.fields[index]
	n, valid := v.Len, p.reader.Valid(v)
	low, high := p.lanesFor(fd.low, &p.low), p.lanesFor(fd.high, &p.high)
	switch fd.form {
	case narrowForm:
		if low != nil {
			flat := p.reader.Flat(v)
			vector.ConvertLanes(low, flat, flat.Base-fd.base)
		}
	case wideForm:
		for i, w := range p.reader.Wides(v) {
			low[i], high[i] = int64(w.Lo), w.Hi
		}
	case floatForm:
		if floats := p.reader.Floats(v); p.format.isKey {
			for i, f := range floats {
				low[i] = types.FloatKey(f)
			}
		} else {
			copy(low, vector.Cast[int64](floats))
		}
	case internedForm:
		if p.interned == nil {
			p.interned = make([]internCache, len(p.format.fields))
		}
		p.interned[index].pack(low, fd.interner, v)
	case shortTextForm:
		if !p.fromDictionary(index, v, low, high, packShortTexts) {
			packShortTexts(low, high, p.reader.Strings(v))
		}
	case textForm:
		texts := p.packed.Texts[fd.text]
		copy(texts, p.reader.Strings(v))
		for i := range valid.Zeros(n) {
			texts[i] = ""
		}
		p.digest(index, v, valid)
	case nestedForm:
		for i := range n {
			p.spelling = appendValue(p.spelling[:0], v.Value(i), p.format.isKey)
			p.packed.Texts[fd.text][i] = p.heap.Keep(vector.AsString(p.spelling))
		}
		p.digest(index, v, valid)
	}
	p.deposit(fd.low, low, valid)
	p.deposit(fd.high, high, valid)
	p.flagNulls(fd.nullFlag, valid)
}

// digest folds a field that has been packed as a text into a key's digest.
func (p *Packer) digest(index int, v *vector.Vector, valid vector.Mask) {
	if !p.format.isKey {
		return
	}
	fd, all := &p.format.fields[index], p.packed.Words[p.format.digest.word]
	own := all
	if fd.text > 0 {
		p.low = vector.Resize(p.low, len(all))
		own = p.low
	}
	if fd.form == nestedForm || !p.fromDictionary(index, v, own, nil, func(low, _ []int64, texts []string) { Digest(low, texts) }) {
		Digest(own, p.packed.Texts[fd.text])
	}
	for i := range valid.Zeros(len(own)) {
		own[i] = 0
	}
	if fd.text > 0 {
		kernels.HashMore(vector.Cast[uint64](all), own)
	}
}

// lanesFor says where to compute b: in place, if it is the first in its word.
func (p *Packer) lanesFor(b bitField, scratch *[]int64) []int64 {
	switch {
	case b.bits == 0:
		return nil
	case b.shift == 0:
		return p.packed.Words[b.word]
	}
	*scratch = vector.Resize(*scratch, p.packed.Len)
	return *scratch
}

// deposit moves lanes from lanesFor into b, with zeros for NULLs.
func (p *Packer) deposit(b bitField, lanes []int64, valid vector.Mask) {
	for i := range valid.Zeros(len(lanes)) {
		lanes[i] = 0
	}
	if b.shift > 0 {
		kernels.MulAdd(p.packed.Words[b.word], lanes, 1<<b.shift)
	}
}

func (p *Packer) flagNulls(flag bitField, valid vector.Mask) {
	if flag.bits == 0 {
		return
	}
	words := p.packed.Words[flag.word]
	if flag.shift == 0 {
		clear(words)
	}
	for i := range valid.Zeros(len(words)) {
		words[i] |= 1 << flag.shift
	}
}
