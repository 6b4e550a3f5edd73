package optimize

import (
	"slices"
	"strings"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
)

// pusher moves conditions as near to the scans as they can go.
type pusher struct {
	*optimizer
	// wanted lists, for each common plan, the rows that each of its readers keeps.
	wanted map[*plan.Common][]*expr.Expr
}

func (o *optimizer) newPusher() *pusher {
	return &pusher{optimizer: o, wanted: map[*plan.Common][]*expr.Expr{}}
}

// pushFilters pushes every filter down. A common plan keeps only the rows that some reader wants.
func (o *optimizer) pushFilters(root plan.Node) plan.Node {
	p := o.newPusher()
	root = p.push(root, nil)
	readersFirst(root, func(c *plan.Common) {
		c.Plan = p.push(c.Plan, []*expr.Expr{simplifyLogic(expr.OpOr, p.wanted[c])})
	})
	return root
}

// push gives the rows of n that meet the conditions.
func (p *pusher) push(n plan.Node, conditions []*expr.Expr) plan.Node {
	conditions, possible := tidy(conditions)
	if !possible {
		return empty(n.Columns())
	}
	switch n := n.(type) {
	case *plan.Scan:
		return filterScan(n, conditions)
	case *plan.Filter:
		if isVolatile(n.Condition) {
			moving, staying := partition(expr.Conjuncts(n.Condition), func(c *expr.Expr) bool { return !isVolatile(c) })
			return p.pushAllBut(n.Input, append(moving, conditions...), staying)
		}
		return p.push(n.Input, append(expr.Conjuncts(n.Condition), conditions...))
	case *plan.Project:
		return p.pushThroughProject(n, conditions)
	case *plan.Union:
		return p.pushIntoBranches(n, conditions)
	case *plan.Ordinal: // it may have gaps, and no condition uses it
		return plan.WithInputs(n, p.push(n.Input, conditions))
	case *plan.Sort:
		if n.Top == 0 {
			return plan.WithInputs(n, p.push(n.Input, conditions))
		}
	case *plan.Join:
		return p.pushIntoJoin(n, conditions)
	case *plan.Apply:
		return p.pushPast(n, conditions, setOf(n.Left.Columns()), nil)
	case *plan.Unnest:
		return p.pushPast(n, conditions, setOf(n.Input.Columns()), nil)
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			return p.pushPast(n, conditions, setOf(plan.Defined(n.Keys)), definitionsOf(n.Keys))
		}
	case *plan.Window:
		keys := columnSet{}
		for _, key := range n.Partition {
			keys[key.Column] = true
		}
		return p.pushPast(withRankLimit(n, conditions), conditions, keys, nil)
	case *plan.Shared:
		safe, _ := p.separateRisky(n, conditions)
		p.wanted[n.Common] = append(p.wanted[n.Common], renaming(n.Output, n.Source).apply(allOf(safe)))
	}
	return filter(plan.MapInputs(n, func(input plan.Node) plan.Node { return p.push(input, nil) }), conditions)
}

// tidy flattens conditions and drops those that say nothing, and reports whether any row can meet them.
func tidy(conditions []*expr.Expr) (flat []*expr.Expr, possible bool) {
	for _, c := range conditions {
		for _, c := range expr.Conjuncts(c) {
			if c = nullAsFalse(c); !isConstant(c) {
				flat = append(flat, expr.Conjuncts(c)...)
			} else if !isTrue(c) {
				return nil, false
			}
		}
	}
	return withoutRepeats(flat), true
}

// nullAsFalse simplifies a condition of which it only matters whether it is true.
func nullAsFalse(e *expr.Expr) *expr.Expr {
	switch {
	case isNullConstant(e):
		return never
	case e.Op == expr.OpSame && isEquality(e) && isConstant(e.Args[1]):
		return expr.Test(expr.OpEq, e.Args...)
	case e.Op == expr.OpAnd, e.Op == expr.OpOr:
		if args := mapped(e.Args, nullAsFalse); !slices.Equal(args, e.Args) {
			return simplifyLogic(e.Op, args)
		}
	}
	return e
}

// separateRisky finds the conditions over n that may not run on rows that
// something else would reject: those that are volatile or can fail. Each of
// the latter has a harmless copy among the safe ones.
func (p *pusher) separateRisky(n plan.Node, conditions []*expr.Expr) (safe, risky []*expr.Expr) {
	for _, c := range conditions {
		switch {
		case isVolatile(c):
			risky = append(risky, c)
		case p.canFail(n, c):
			safe, risky = append(safe, expr.Test(expr.OpUnlessFailed, c)), append(risky, c)
		default:
			safe = append(safe, c)
		}
	}
	return safe, risky
}

// pushAllBut pushes the moving conditions into n, and filters the result by the staying ones.
func (p *pusher) pushAllBut(n plan.Node, moving, staying []*expr.Expr) plan.Node {
	safe, risky := p.separateRisky(n, moving)
	return filterAbove(p.push(n, safe), append(risky, staying...))
}

// filterAbove filters n, and absorbs a filter at its top, less the copies that got no further.
func filterAbove(n plan.Node, conditions []*expr.Expr) plan.Node {
	if f, ok := n.(*plan.Filter); ok {
		n, conditions = f.Input, append(expr.Conjuncts(f.Condition), conditions...)
	}
	return filter(n, withoutCopies(conditions))
}

func (p *pusher) pushThroughProject(n *plan.Project, conditions []*expr.Expr) plan.Node {
	if len(conditions) == 0 {
		return project(p.push(n.Input, nil), n.Definitions)
	}
	definitions := definitionsOf(n.Definitions)
	moving, staying := partition(conditions, func(c *expr.Expr) bool { return !isDeeper(c, maxPushedDepth) && definitions.canInline(c) })
	if staying != nil {
		var risky []*expr.Expr
		moving, risky = p.separateRisky(n, moving)
		staying = append(staying, risky...)
	}
	for i, c := range moving {
		note := c.Note
		for _, column := range expr.Columns(c) {
			if to := definitions[column]; to != nil && !isLeaf(to) {
				note = addNote(note, column.String()+" inlined")
			}
		}
		moving[i] = expr.Noted(definitions.inline(c), note)
	}
	return filterAbove(project(p.push(n.Input, moving), n.Definitions), staying)
}

// maxPushedDepth keeps a long chain of steps from rewriting each condition at each step.
const maxPushedDepth = 24

func isDeeper(e *expr.Expr, depth int) bool {
	return depth == 0 || slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return isDeeper(arg, depth-1) })
}

// maxNoteBytes keeps the note of a condition that passes many steps short.
const maxNoteBytes = 100

func addNote(note expr.Note, more string) expr.Note {
	switch {
	case note.Text == "":
		note.Text = more
	case len(note.Text) <= maxNoteBytes && !strings.Contains(note.Text, more):
		note.Text += ", " + more
	}
	return note
}

func (p *pusher) pushIntoBranches(n *plan.Union, conditions []*expr.Expr) plan.Node {
	var branches []plan.Node
	for _, branch := range n.Branches {
		columns := branch.Columns()
		if branch = p.push(branch, mapped(conditions, renaming(n.Output, columns).apply)); !isEmpty(branch) {
			branches = append(branches, fixColumns(plan.Keep(branch, columns)))
		}
	}
	if branches == nil {
		return empty(n.Output)
	}
	return plan.WithInputs(n, branches...)
}

// isEmpty reports whether n plainly has no rows.
func isEmpty(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Values:
		return len(n.Rows) == 0
	case *plan.Project:
		return isEmpty(n.Input)
	}
	return false
}

// pushPast pushes into the first input of n what the conditions say of the
// given columns, which that input has under the given definitions.
func (p *pusher) pushPast(n plan.Node, conditions []*expr.Expr, columns columnSet, definitions substitution) plan.Node {
	safe, staying := p.separateRisky(n, conditions)
	var moving []*expr.Expr
	for _, c := range safe {
		part := implied(c, columns)
		moved := definitions.canInline(part)
		if moved {
			note := c.Note
			if _, groups := n.(*plan.Aggregate); groups {
				note = addNote(note, "moved below group-by")
			}
			moving = append(moving, expr.Noted(definitions.inline(part), note))
		}
		if !moved || part != c {
			staying = append(staying, c)
		}
	}
	inputs := slices.Clone(n.Inputs())
	inputs[0] = p.push(inputs[0], moving)
	return filterAbove(plan.WithInputs(n, inputs...), staying)
}
