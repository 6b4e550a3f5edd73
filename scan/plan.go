package scan

import (
	"slices"

	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/zonemap"
)

// readPlan is a request in terms of slots: positions among the columns that it
// touches. All workers share it.
type readPlan struct {
	columns []int // of the schema, for each slot
	types   []types.Type
	outputs []int
	tests   []plannedTest
	filters [][]int
	// lastUse is, for each slot, the last filter that reads it, or the number
	// of filters if it is an output.
	lastUse []int
	// filtersGiveOutput says that some filter's column is also an output.
	filtersGiveOutput bool
	// givesPositions adds each row's position to the outputs, at positionsAt.
	givesPositions bool
	positionsAt    int
}

// plannedTest is a Test, or a Live test as it was last seen.
type plannedTest struct {
	slot  int
	live  *predicate.Live
	test  *predicate.Test
	judge zonemap.Judge
}

func newReadPlan(r *Request, schema types.Schema) readPlan {
	p := readPlan{columns: r.touched()}
	for _, column := range p.columns {
		p.types = append(p.types, schema[column].Type)
	}
	slot := func(column int) int {
		at, _ := slices.BinarySearch(p.columns, column)
		return at
	}
	for _, t := range r.Tests {
		p.tests = append(p.tests, plannedTest{slot: slot(t.Column), test: t.Test, judge: zonemap.NewJudge(t.Test, schema[t.Column].Type)})
	}
	for _, l := range r.Live {
		p.tests = append(p.tests, plannedTest{slot: slot(l.Column), live: l.Test})
	}
	p.lastUse, p.filters = slices.Repeat([]int{-1}, len(p.columns)), make([][]int, len(r.Filters))
	for i, f := range r.Filters {
		for _, column := range f.Columns {
			p.filters[i], p.lastUse[slot(column)] = append(p.filters[i], slot(column)), i
		}
	}
	for _, column := range r.Columns {
		at := slot(column)
		p.filtersGiveOutput = p.filtersGiveOutput || 0 <= p.lastUse[at] && p.lastUse[at] < len(r.Filters)
		p.outputs, p.lastUse[at] = append(p.outputs, at), len(r.Filters)
	}
	return p
}
