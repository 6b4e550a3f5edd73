package aggregate

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"

	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// ranking is what decides which row a pick keeps.
type ranking uint8

const (
	byPosition ranking = iota
	byLastArgument
)

// pick keeps the first argument of the row with the least or greatest rank,
// and of the earliest row among equals. Its state is that row's position plus
// one, its rank and its value.
type pick struct {
	sign      int // of the comparison that wins
	rankType  types.Type
	rankShape rows.Shape
	// value is nil where the rank is a text and is the value too.
	value    *rows.Format
	packer   *rows.Packer
	unpacker *rows.Unpacker

	reader     vector.Reader
	head, rows rows.Packed
	changed    []uint32
}

func startPick(by ranking, greatest bool) func(Spec, limits) accumulator {
	return func(spec Spec, _ limits) accumulator {
		params := spec.Call.Params
		p := &pick{sign: -1}
		if greatest {
			p.sign = 1
		}
		if by == byLastArgument {
			switch p.rankType = params[len(params)-1]; {
			case p.rankType.Class() == types.Text:
				p.rankShape.Texts = 1
			case p.rankType.IsWide():
				p.rankShape.Words = 2
			default:
				p.rankShape.Words = 1
			}
		}
		if len(params) > 1 || p.rankShape.Texts == 0 {
			p.value = rows.NewFormat([]rows.Column{{Type: params[0], Bounds: spec.Bounds[0]}})
			p.packer, p.unpacker = p.value.NewPacker(), p.value.NewUnpacker()
		}
		return p
	}
}

func (p *pick) headShape() rows.Shape { return p.rankShape.Plus(rows.Shape{Words: 1}) }

func (p *pick) shape() rows.Shape {
	if p.value == nil {
		return p.headShape()
	}
	return p.headShape().Plus(p.value.Shape)
}

func (*pick) needsCount() bool { return false }

// update makes a state of each row, and merges those.
func (p *pick) update(s state, groups []uint32, args []*vector.Vector, position int64) error {
	p.head.Resize(p.headShape(), len(groups))
	clear(p.head.Words[0])
	kernels.PrefixSum(p.head.Words[0], 1, position)
	p.setRanks(args[len(args)-1])
	all := &p.head
	if p.value != nil {
		all = p.rows.Concat(all, p.packer.Pack(args, len(groups)))
	}
	return p.merge(s, groups, state{words: all.Words, texts: all.Texts})
}

// setRanks fills in words that order as the values do, or a text.
func (p *pick) setRanks(v *vector.Vector) {
	words := p.head.Words[1:]
	switch {
	case p.rankShape.Texts == 1:
		copy(p.head.Texts[0], p.reader.Strings(v))
	case p.rankShape.Words == 2:
		for i, n := range p.reader.Wides(v) {
			if p.rankType == types.Interval {
				n = types.UnpackSpan(n).Length()
			}
			words[0][i], words[1][i] = n.Hi, int64(n.Lo)^math.MinInt64
		}
	case p.rankType.Class() == types.Float:
		floatKeys(words[0], p.reader.Floats(v))
	case p.rankShape.Words == 1:
		copy(words[0], p.reader.Ints(v))
	}
}

// beats reports whether state i of from, which is not empty, wins over state g.
func (p *pick) beats(from state, i int, s state, g uint32) bool {
	if s.words[0][g] == 0 {
		return true
	}
	order := 0
	if p.rankShape.Texts == 1 {
		order = strings.Compare(from.texts[0][i], s.texts[0][g])
	}
	for w := 1; order == 0 && w <= p.rankShape.Words; w++ {
		order = cmp.Compare(from.words[w][i], s.words[w][g])
	}
	if order != 0 {
		return order == p.sign
	}
	keepsLatest := p.rankShape == rows.Shape{} && p.sign > 0
	return from.words[0][i] > s.words[0][g] == keepsLatest
}

// nextContender skips the states of from, starting at i, whose ranks plainly lose. Nearly all do.
func (p *pick) nextContender(s state, groups []uint32, from state, i int) int {
	held := s.words[0]
	switch {
	case p.rankShape.Texts == 1:
		ranks, best := from.texts[0], s.texts[0]
		for i < len(groups) && losesEarly(ranks[i], best[groups[i]], p.sign) && held[groups[i]] != 0 {
			i++
		}
	case p.rankShape.Words > 0:
		ranks, best, flip := from.words[1], s.words[1], int64(p.sign>>1) // the complement reverses the order
		for i < len(groups) && ranks[i]^flip < best[groups[i]]^flip && held[groups[i]] != 0 {
			i++
		}
	}
	return i
}

// losesEarly reports whether the first eight bytes of a and b show that a loses.
func losesEarly(a, b string, sign int) bool {
	if len(a) < 8 || len(b) < 8 {
		return false
	}
	flip := uint64(sign >> 1)
	return binary.BigEndian.Uint64(vector.AsBytes(a))^flip < binary.BigEndian.Uint64(vector.AsBytes(b))^flip
}

func (p *pick) merge(s state, groups []uint32, from state) (err error) {
	shape := p.shape()
	p.changed = p.changed[:0]
	for i := p.nextContender(s, groups, from, 0); i < len(groups); i = p.nextContender(s, groups, from, i+1) {
		g := groups[i]
		if from.words[0][i] == 0 || !p.beats(from, i, s, g) {
			continue
		}
		for w := range shape.Words {
			s.words[w][g] = from.words[w][i]
		}
		for t := range shape.Texts {
			s.texts[t][g] = from.texts[t][i]
		}
		if n := len(p.changed); shape.Texts > 0 && (n == 0 || p.changed[n-1] != g) {
			p.changed = append(p.changed, g)
		}
	}
	// Copying only now spares the arena every text that was soon beaten.
	for _, g := range p.changed {
		for _, texts := range s.texts[:shape.Texts] {
			if texts[g], err = s.arena.Keep(texts[g]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pick) result(out *vector.Vector, s state, _ []int64, n int) error {
	if p.value == nil {
		copy(out.MakeStrings(n), s.texts[0])
		return nil
	}
	all := rows.Packed{Len: n, Words: s.words, Texts: s.texts}
	_, values := all.Split(p.headShape())
	out.Alias(p.unpacker.Unpack(&values)[0])
	return nil
}
