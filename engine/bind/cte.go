package bind

import (
	"slices"
	"strings"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
)

// cte is one definition of a WITH clause. It is bound at its first mention.
type cte struct {
	sql.CTE
	earlier   *cte   // the definitions that it may mention
	outer     *block // the columns that it may use
	binding   bool
	recursion *recursion // while the branch that may read the CTE itself is being bound

	correlated bool
	common     *plan.Common
	names      []string
	// readers holds a step over a Shared for each mention. Only the end of the query tells
	// whether there is just one, which then takes the plan itself as its input.
	readers []*plan.Project
}

// declare makes the definitions visible, and returns what ends that.
func (b *binder) declare(with []sql.CTE, outer *block) func() {
	before := b.ctes
	declared := map[string]bool{}
	for _, definition := range with {
		key := strings.ToLower(definition.Name.Name)
		if declared[key] {
			b.invalidf(definition.Name, "WITH defines %q twice", definition.Name.Name)
		}
		declared[key] = true
		b.ctes = &cte{CTE: definition, earlier: b.ctes, outer: outer}
	}
	last := b.ctes
	return func() {
		for c := last; c != before; c = c.earlier {
			if len(c.readers) == 1 {
				reader := c.readers[0]
				reader.Input = c.common.Plan
				for i, column := range reader.Input.Columns() {
					reader.Definitions[i].Expr = expr.Ref(column)
				}
			}
		}
		b.ctes = before
	}
}

func (b *binder) findCTE(name sql.Ident) *cte {
	for c := b.ctes; c != nil; c = c.earlier {
		if matches(name, c.Name.Name) {
			return c
		}
	}
	return nil
}

func (b *binder) readCTE(at sql.Node, c *cte) Relation {
	if c.recursion != nil {
		return c.recursion.lastRound()
	}
	if c.binding {
		b.invalidf(at, "a recursive CTE can read itself only in the last branch of its UNION, which cannot have ORDER BY or LIMIT")
	}
	if c.common == nil {
		// One that uses outer columns has other rows for each outer row, so it is not shared.
		if c.correlated {
			b.expanding++
			defer func() { b.expanding-- }()
		}
		r, correlated := b.bindCTE(c)
		if c.correlated = correlated; correlated {
			return r
		}
		c.common, c.names = &plan.Common{Name: c.Name.Name, Plan: r.Plan}, r.Names
	}
	shared := &plan.Shared{Common: c.common, Source: c.common.Plan.Columns()}
	for i, column := range shared.Source {
		shared.Output = append(shared.Output, &expr.Column{Name: c.names[i], Type: column.Type})
	}
	reader := &plan.Project{Input: shared, Definitions: plan.Pass(shared.Output)}
	c.readers = append(c.readers, reader)
	return Relation{reader, c.names}
}

func (b *binder) bindCTE(c *cte) (r Relation, correlated bool) {
	visible, firstUse, lastOuter := b.ctes, len(b.uses), b.blocks
	if b.ctes = c.earlier; c.Recursive {
		b.ctes = c
	}
	c.binding = true
	if op, ok := mayRecur(c.CTE); ok {
		r = b.recursiveQuery(c, op)
	} else {
		r = b.renamed(b.query(c.Query, c.outer), c.Alias)
	}
	b.ctes, c.binding = visible, false
	return r, b.usesOuter(firstUse, lastOuter)
}

// usesOuter reports whether a use from firstUse on is of a block no later than lastOuter.
func (b *binder) usesOuter(firstUse, lastOuter int) bool {
	return slices.ContainsFunc(b.uses[firstUse:], func(u use) bool { return u.owner.serial <= lastOuter })
}
