package engine

import (
	"errors"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/files"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/scan"
)

// The types of a text file are a guess until a pass has read all of it. A plan that makes that
// pass before it gives a row simply starts again if the guess fails. For any other, the run makes
// a pass of its own first.

// consumer is what a run does with a plan.
type consumer uint8

const (
	streams   consumer = iota // hands on rows that it cannot take back
	restarts                  // can throw away what it has taken
	describes                 // reports the types, and reads no rows
	explains                  // is content with a guess
)

// settle confirms the types that root relies on and that executing it would not confirm in time.
// It fails with format.ErrRetyped if one changes.
func (r *Run) settle(root plan.Node, c consumer) error {
	if c == explains || !slices.ContainsFunc(r.sources, (*openSource).isGuess) {
		return nil
	}
	needed := map[scan.Table][]int{}
	var visit func(n plan.Node, whole bool)
	inTime := c == restarts || c == streams && holdsBack(root)
	visit = func(n plan.Node, whole bool) {
		switch n := n.(type) {
		case *plan.Scan:
			if !inTime || !whole {
				needed[n.Table] = append(needed[n.Table], columnsRead(n)...)
			}
		case *plan.Limit:
			whole = false
		case *plan.Aggregate, *plan.Sort:
			whole = true
		}
		for _, input := range n.Inputs() {
			visit(input, whole)
		}
	}
	visit(root, true)
	for _, common := range plan.Commons(root) {
		visit(common.Plan, true)
	}
	for _, source := range r.sources {
		if columns, ok := needed[source.table]; ok {
			slices.Sort(columns)
			// Not nil, which would mean every column.
			if err := r.settleSource(source, append([]int{}, slices.Compact(columns)...)); err != nil {
				return err
			}
		}
	}
	return nil
}

// holdsBack reports whether n reads all that it will read before it gives a row.
func holdsBack(n plan.Node) bool {
	switch n.(type) {
	case *plan.Aggregate, *plan.Sort:
		return true
	}
	inputs := n.Inputs()
	return len(inputs) == 1 && holdsBack(inputs[0])
}

func columnsRead(s *plan.Scan) (columns []int) {
	for _, column := range slices.Concat(s.Output, expr.Columns(s.Filter)) {
		columns = append(columns, s.Source[column])
	}
	return columns
}

// reconsider returns the error of binding, or format.ErrRetyped if a guess may have caused it: a
// column that starts with numbers may be text, and a key may first appear late in a JSON file.
func (r *Run) reconsider(bindErr error) error {
	for _, source := range r.sources {
		kind, _ := files.FormatOf(source.Paths()[0])
		if errors.Is(bindErr, fault.TypeMismatch) || errors.Is(bindErr, fault.UnknownColumn) && kind != "csv" && kind != "tsv" {
			if err := r.settleSource(source, nil); err != nil {
				return err
			}
		}
	}
	return bindErr
}

func (r *Run) settleSource(source *openSource, columns []int) error {
	if !source.isGuess() {
		return nil
	}
	account := r.engine.Budget.NewAccount("reading a file")
	defer account.Close()
	changed, err := source.Settle(r.ctx, format.Request{Columns: columns, Workers: r.engine.Workers, Account: account})
	if changed && err == nil {
		return format.ErrRetyped
	}
	return err
}
