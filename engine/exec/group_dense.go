package exec

import (
	"math"

	"github.com/colpack/colpack/engine/aggregate"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// denseGroups gives each worker an array of states with a place for every key
// that the bounds allow, so that a packed key is its own group number.
type denseGroups struct {
	*grouping
	size   int
	states *perWorker[rows.Table]
}

// denseDomain is the size of the arrays, if they fit and the rows repay them.
func (g *grouping) denseDomain() (int, bool) {
	size, ok := g.format.Domain()
	if !ok || size <= maskedCodes || size > math.MaxUint32 {
		return 0, false
	}
	for _, key := range g.keys {
		if key.Type.Class() != types.Exact {
			return 0, false
		}
	}
	const alwaysCheap = 4096
	shape := aggregate.NewSet(g.specs, g.options).Shape
	places := float64(size) * float64(len(g.workers))
	fits := places*float64(shape.TableBytes()+8) <= float64(g.allowance())
	return int(size), shape.Texts == 0 && fits && places <= max(2*g.node.InputRows, alwaysCheap)
}

func (g *grouping) newDenseGroups(size int) *denseGroups {
	g.options.CountRows = true // tells the groups from the gaps
	g.step.account.Promise(int64(size * len(g.workers) * g.newStates().Shape().TableBytes()))
	return &denseGroups{g, size, newPerWorker(g.query, g.newStates)}
}

func (d *denseGroups) add(w *worker, in *groupInput) error {
	l, states := d.locals.at(w.id), d.states.at(w.id)
	if err := states.Grow(d.size); err != nil {
		return err
	}
	l.groups = vector.Resize(l.groups, in.keys.Len)
	kernels.Convert(l.groups, l.packer.Pack(in.keys.Columns, in.keys.Len).Words[0], 0)
	return l.set.Update(states, l.groups, in.calls, in.position)
}

func (d *denseGroups) finish() error {
	arrays := d.states.made()
	if len(arrays) == 0 {
		return nil
	}
	type local struct {
		total       rows.Table
		other, keys rows.Packed
		found       rows.Packed
		used        vector.Mask
	}
	locals := newPerWorker(d.query, func() *local { return new(local) })
	return d.each((d.size+vector.MaxRows-1)/vector.MaxRows, func(w *worker, i int) error {
		l, g := locals.at(w.id), d.locals.at(w.id)
		start, end := i*vector.MaxRows, min((i+1)*vector.MaxRows, d.size)
		total := l.total.Slice(&arrays[0].Packed, start, end)
		for _, array := range arrays[1:] {
			if err := g.set.Merge(&l.total, vector.EveryRow[:end-start], l.other.Slice(&array.Packed, start, end)); err != nil {
				return err
			}
		}
		l.used = l.used.All(end - start)
		kernels.InRange(l.used, g.set.RowCounts(total), 1, math.MaxInt64)
		g.groups = l.used.Indexes(g.groups)
		l.keys.Resize(d.format.Shape, len(g.groups))
		kernels.Convert(l.keys.Words[0], g.groups, int64(start))
		if len(g.groups) < total.Len {
			total = l.found.Take(total, g.groups)
		}
		return d.emit(w, &l.keys, total)
	})
}
