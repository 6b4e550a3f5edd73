package bind

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/colpack/colpack/engine/aggregate"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// specialForms look like functions, but do not simply compute a value from their arguments' values.
var specialForms = []string{"coalesce", "grouping", "grouping_id", "if", "ifnull", "nullif", "typeof", "unnest"}

var aggregateNames = sync.OnceValue(aggregate.Names)

func isAggregate(name string) bool {
	_, found := slices.BinarySearch(aggregateNames(), name)
	return found
}

func windowAndAggregateNames() []string {
	return slices.Concat(slices.Sorted(maps.Keys(windowFunctions)), aggregateNames())
}

func (s *block) writtenCall(c *sql.Call) *expr.Expr {
	if c.Name == "count_star" || c.Name == "count" && len(c.Args) == 1 && isPlainStar(c.Args[0]) && !c.Distinct {
		all := *c
		all.Name, all.Args, c = "count", nil, &all
	}
	_, needsWindow := windowFunctions[c.Name]
	switch {
	case c.Over != nil:
		return s.windowCall(c)
	case isAggregate(c.Name):
		return s.groupAggregate(c)
	case needsWindow:
		s.invalidf(c, "the window function %s needs OVER", c.Name)
	}
	var e *expr.Expr
	if slices.Contains(specialForms, c.Name) {
		e = s.specialForm(c)
	} else {
		args, names := s.exprs(c.Args), make([]string, len(c.Args))
		for _, named := range c.Named {
			args, names = append(args, s.expr(named.Expr)), append(names, named.Alias.Name)
		}
		if c.Name == "struct_pack" {
			for i, arg := range c.Args {
				names[i] = s.nameOf(arg, args[i])
			}
		} else {
			s.refuseNamed(c)
		}
		e = s.callNamed(c, c.Name, args, names)
	}
	if c.Distinct || c.Filter != nil || c.OrderBy != nil || c.IgnoreNulls {
		s.invalidf(c, "%s is no aggregate, so it takes no DISTINCT, FILTER, ORDER BY or IGNORE NULLS", c.Name)
	}
	return e
}

func isPlainStar(e sql.Expr) bool {
	star, ok := e.(*sql.Star)
	return ok && !star.Columns && star.Qualifier == nil
}

func (s *block) specialForm(c *sql.Call) *expr.Expr {
	s.refuseNamed(c)
	switch c.Name {
	case "grouping", "grouping_id":
		return s.groupingCall(c)
	case "unnest":
		s.checkArity(c, 1, 1)
		return s.unnest(c, s.asList(c.Args[0], s.expr(c.Args[0])))
	case "typeof":
		s.checkArity(c, 1, 1)
		return s.typed(types.TextOf(types.String, s.expr(c.Args[0]).Type.String()))
	case "if":
		s.checkArity(c, 3, 3)
		return s.caseExpr(&sql.Case{Pos: c.Pos, Whens: []sql.When{{Cond: c.Args[0], Then: c.Args[1]}}, Else: c.Args[2]})
	case "nullif":
		s.checkArity(c, 2, 2)
		x := s.reusable(c, s.expr(c.Args[0]))
		return caseOf([]*expr.Expr{s.compare(c, sql.Eq, x, s.expr(c.Args[1])), s.typed(types.NullOf(x.Type)), x})
	case "ifnull":
		s.checkArity(c, 2, 2)
	}
	if len(c.Args) == 0 {
		s.failf(c, fault.TypeMismatch, "coalesce needs an argument")
	}
	return s.coalesce(c, s.exprs(c.Args))
}

// call applies a scalar function or an operator.
func (b *binder) call(at sql.Node, name string, args ...*expr.Expr) *expr.Expr {
	return b.callNamed(at, name, args, nil)
}

func (b *binder) callNamed(at sql.Node, name string, args []*expr.Expr, names []string) *expr.Expr {
	arguments := b.arguments(args)
	for i, name := range names {
		arguments[i].Name = name
	}
	resolved, err := function.Resolve(name, arguments)
	if errors.Is(err, fault.UnknownFunction) {
		resolved, err = b.registered(name, arguments)
	}
	if err != nil {
		for _, arg := range args { // the true cause may be a constant that could not be computed
			if len(expr.Columns(arg)) == 0 {
				b.valueOf(at, arg, "")
			}
		}
		b.fail(at, err)
	}
	if resolved.ReadsClock {
		return b.cast(at, b.typed(types.IntOf(types.TimestampTZ, b.started.UnixMicro())), resolved.Result)
	}
	if nesting(resolved.Result) > types.MaxDepth {
		b.failf(at, fault.OverLimit, "a value can nest at most %d levels deep", types.MaxDepth)
	}
	return b.fold(&expr.Expr{Op: expr.OpCall, Type: resolved.Result, Call: resolved, Args: b.castEach(at, args, resolved.Params), Site: b.siteOf(at)})
}

func nesting(t types.Type) (depth int) {
	for _, f := range t.Fields() {
		depth = max(depth, 1+nesting(f.Type))
	}
	return depth
}

func (b *binder) checkArity(c *sql.Call, least, most int) {
	switch n := len(c.Args); {
	case least == most && n != least:
		b.failf(c, fault.TypeMismatch, "%s takes %d argument(s), not %d", c.Name, least, n)
	case n < least || n > most:
		b.failf(c, fault.TypeMismatch, "%s takes %d to %d arguments, not %d", c.Name, least, most, n)
	}
}

func (b *binder) refuseNamed(c *sql.Call) {
	if c.Named != nil {
		b.invalidf(c.Named[0].Alias, "%s takes no argument by name", c.Name)
	}
}
