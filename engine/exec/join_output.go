package exec

import (
	"iter"

	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// rowMaker puts joined rows together, a side at a time.
type rowMaker struct {
	sources  []joinSource
	batch    *vector.Batch
	gathered rows.Packed
	unpacker *rows.Unpacker
}

func (j *joining) newRowMaker(sources []joinSource) *rowMaker {
	m := &rowMaker{sources: sources, batch: &vector.Batch{}, unpacker: j.right.format.NewUnpacker()}
	for _, s := range sources {
		m.batch.Columns = append(m.batch.Columns, vector.New(s.typ))
	}
	return m
}

// each yields the columns that come from one place, with their index there.
func (m *rowMaker) each(from origin) iter.Seq2[*vector.Vector, int] {
	return func(yield func(*vector.Vector, int) bool) {
		for i, s := range m.sources {
			if s.from == from && !yield(m.batch.Columns[i], s.index) {
				return
			}
		}
	}
}

func (m *rowMaker) filterLeft(left *vector.Batch, mask vector.Mask) *rowMaker {
	m.filter(fromLeft, left, mask)
	return m
}

func (m *rowMaker) filter(from origin, b *vector.Batch, mask vector.Mask) {
	m.batch.Len = mask.Count()
	for column, i := range m.each(from) {
		if m.batch.Len == b.Len {
			column.Alias(b.Columns[i])
		} else {
			column.Filter(b.Columns[i], mask, m.batch.Len)
		}
	}
}

func (m *rowMaker) takeLeft(left *vector.Batch, rows []uint32) *rowMaker {
	for column, i := range m.each(fromLeft) {
		column.Take(left.Columns[i], rows)
	}
	return m
}

func (m *rowMaker) takeRight(t *joinTable, rows []uint32) *vector.Batch {
	m.batch.Len = len(rows)
	var unpacked []*vector.Vector
	small := t.forTaking(len(rows))
	for column, i := range m.each(fromRight) {
		switch {
		case small == nil:
			if unpacked == nil {
				unpacked = m.unpacker.Unpack(m.gathered.Take(&t.carried, rows))
			}
			column.Alias(unpacked[i])
		case column.Type.Class() == types.Text && small.columns[i].Form == vector.Flat:
			vector.Show(column, rows)
			column.Encode(small.dictionaries[i])
		default:
			column.Take(small.columns[i], rows)
		}
	}
	return m.batch
}

// pad fills one side with NULLs.
func (m *rowMaker) pad(side origin) *vector.Batch {
	for column := range m.each(side) {
		column.SetConstant(types.NullOf(column.Type), m.batch.Len)
	}
	return m.batch
}

func (m *rowMaker) mark(matched, known vector.Mask) *vector.Batch {
	for column := range m.each(fromMark) {
		if column.MakeBools(matched, m.batch.Len); known.Count() < m.batch.Len {
			column.KeepValid(known)
		}
	}
	return m.batch
}
