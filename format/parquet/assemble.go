package parquet

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// assembler makes the vectors of a node from the levels of its leaves.
type assembler struct {
	*node
	first *leaf // whose levels, like those of any leaf below, describe the node
	parts []*assembler
	out   *vector.Vector
	valid vector.Mask
}

// newAssembler appends the node's leaves to all.
func newAssembler(n *node, s *schema.Schema, all *[]*leaf) *assembler {
	a := &assembler{node: n, out: vector.New(n.t)}
	for _, child := range n.children {
		a.parts = append(a.parts, newAssembler(child, s, all))
	}
	if a.parts != nil {
		a.first = a.parts[0].first
	} else {
		a.first = newLeaf(n, s.Column(n.leaf))
		*all = append(*all, a.first)
	}
	return a
}

var errLevels = errors.New("its levels contradict each other")

// read gives the node's values in the next rows. It has one for each entry
// that starts an element of the innermost list around it, whose elements have
// the levels within.
func (a *assembler) read(rows int, within levels) (*vector.Vector, error) {
	switch a.t.Class() {
	case types.Repeated:
		return a.readList(rows, within)
	case types.Record:
		return a.readStruct(rows, within)
	}
	values, err := a.first.read(rows)
	if err != nil {
		return nil, fmt.Errorf("column %q: %w", a.first.column.Path(), err)
	}
	n, valid := a.validity(rows, within)
	if valid == nil && values.Len != n || valid != nil && valid.Count() != values.Len {
		return nil, a.contradiction()
	}
	return a.first.withNulls(values, valid, n), nil
}

func (a *assembler) contradiction() error {
	return fmt.Errorf("column %q: %w", a.first.column.Path(), errLevels)
}

// validity counts the node's values, and marks those that are not NULL.
func (a *assembler) validity(rows int, within levels) (n int, valid vector.Mask) {
	defined, repeats := a.first.definedLevels, a.first.repeatLevels
	if a.first.repeated == 0 {
		if len(defined) == 0 {
			return rows, nil
		}
		a.valid = a.valid.All(rows)
		kernels.InRange(a.valid, defined, a.defined, 255)
		return rows, a.valid
	}
	a.valid = a.valid.None(len(defined))
	for i, level := range defined {
		if level >= within.defined && repeats[i] <= within.repeated {
			if level >= a.defined {
				a.valid.Set(n)
			}
			n++
		}
	}
	return n, a.valid[:vector.MaskWords(n)]
}

func (a *assembler) readStruct(rows int, within levels) (*vector.Vector, error) {
	fields := make([]*vector.Vector, len(a.parts))
	for i, part := range a.parts {
		var err error
		if fields[i], err = part.read(rows, within); err != nil {
			return nil, err
		}
	}
	n, valid := a.validity(rows, within)
	for i, child := range a.out.MakeStruct(n) {
		if child.Alias(fields[i]); child.Len != n {
			return nil, a.contradiction()
		}
	}
	return a.finish(valid), nil
}

func (a *assembler) readList(rows int, within levels) (*vector.Vector, error) {
	item := a.item()
	elements, err := a.parts[0].read(rows, item)
	if err != nil {
		return nil, err
	}
	n, valid := a.validity(rows, within)
	ranges, child := a.out.MakeList(n)
	child.Alias(elements)
	row, end := -1, 0
	for i, defined := range a.first.definedLevels {
		repeated := a.first.repeatLevels[i]
		if defined >= within.defined && repeated <= within.repeated {
			row++
			ranges[row] = vector.Range(end, end)
		}
		if defined >= item.defined && repeated <= item.repeated {
			if row < 0 {
				return nil, a.contradiction()
			}
			ranges[row]++
			end++
		}
	}
	return a.finish(valid), nil
}

func (a *assembler) finish(valid vector.Mask) *vector.Vector {
	if valid != nil && valid.Count() < a.out.Len {
		a.out.KeepValid(valid)
	}
	return a.out
}
