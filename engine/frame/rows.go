package frame

import (
	"slices"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// rows is what some steps give.
type rows struct {
	node    plan.Node
	names   []string
	columns []*expr.Column // one for each name; node may have more

	// order is the sort that the rows still await, by columns of node. If
	// streamed is set, rows that it leaves tied stand as node gives them.
	order    []plan.SortKey
	streamed bool
}

func rowsOf(r bind.Relation) rows {
	return rows{node: r.Plan, names: bind.UniqueNames(r.Names), columns: r.Plan.Columns(), streamed: true}
}

func (r rows) isOrdered() bool { return r.streamed || len(r.order) > 0 }

// sorted puts the rows in their order.
func (r rows) sorted() rows {
	if len(r.order) > 0 {
		r.node, r.order, r.streamed = &plan.Sort{Input: r.node, Keys: r.order}, nil, true
	}
	return r
}

// numbered makes the order hold without the stream, before a step that disturbs that.
func (r rows) numbered() rows {
	if r.streamed {
		ordinal := &plan.Ordinal{Input: r.node, Column: &expr.Column{Name: "ordinal", Type: types.Int64}}
		r.node, r.order, r.streamed = ordinal, append(slices.Clip(r.order), ascending(ordinal.Column)), false
	}
	return r
}

func ascending(c *expr.Column) plan.SortKey { return plan.SortKey{Expr: expr.Ref(c)} }

func (r rows) relation() bind.Relation {
	r = r.sorted()
	if !slices.Equal(r.node.Columns(), r.columns) {
		r.node = &plan.Project{Input: r.node, Definitions: plan.Pass(r.columns)}
	}
	return bind.Relation{Plan: r.node, Names: r.names}
}

// carried lists the columns that later steps may need.
func (r rows) carried() []*expr.Column {
	columns := slices.Clip(r.columns)
	for _, key := range r.order {
		if !slices.Contains(columns, key.Expr.Column) {
			columns = append(columns, key.Expr.Column)
		}
	}
	return columns
}

// compute adds a hidden column with the value of e.
func (r *rows) compute(name string, e *expr.Expr) *expr.Column {
	column := &expr.Column{Name: name, Type: e.Type}
	r.node = &plan.Project{Input: r.node, Definitions: append(plan.Pass(r.node.Columns()), plan.Definition{Column: column, Expr: e})}
	return column
}

// show adds a named column at the end.
func (r *rows) show(name string, c *expr.Column) {
	r.names, r.columns = append(slices.Clip(r.names), name), append(slices.Clip(r.columns), c)
}

func (r rows) find(name string) (int, error) {
	if i := bind.FindName(sql.Ident{Name: name}, r.names); i >= 0 {
		return i, nil
	}
	return 0, bind.Unknown(fault.UnknownColumn, "column", name, r.names)
}

func checkUnique(names []string) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if name == "" {
			return invalid("a column needs a name")
		}
		if seen[name] {
			return invalid("two columns would be named %q", name)
		}
		seen[name] = true
	}
	return nil
}

// view shows the binder only the named columns. Its caller may widen it afterwards.
func (r rows) view() (*plan.Project, bind.Relation) {
	p := &plan.Project{Input: r.node, Definitions: plan.Pass(r.columns)}
	return p, bind.Relation{Plan: p, Names: r.names}
}

// widen makes a view carry the order of r, through whatever was bound over it.
func (r rows) widen(view *plan.Project, over plan.Node) rows {
	r = r.numbered()
	view.Input, view.Definitions = r.node, plan.Pass(r.carried())
	r.node = over
	return r
}

type binder func(sql.Expr, bind.Relation, bind.Env) (*expr.Expr, plan.Node, error)

// bind binds e over r, which gains a step for any subquery.
func (l *lowering) bind(r *rows, e Expr, as binder) (*expr.Expr, error) {
	l.text = e.Text
	view, input := r.view()
	bound, over, err := as(e.Node, input, bind.Env{Catalog: l.run.Catalog(), Params: e.Params, BareParams: true, Site: l.site()})
	if err != nil {
		return nil, err
	}
	if l.text = ""; over != plan.Node(view) {
		*r = r.widen(view, over)
	}
	return bound, nil
}

const inputName = "the step's input"

func selectFrom(table string) *sql.Query {
	return sql.SelectAll(&sql.TableName{Name: sql.Ident{Name: table}})
}

// query binds SELECT items FROM input GROUP BY the first few of them.
func (l *lowering) query(input bind.Relation, items []Expr, keys int) (bind.Relation, error) {
	all := Combine(nil, items...)
	if all.Err != nil {
		return bind.Relation{}, all.Err
	}
	q := selectFrom(inputName)
	s := q.Body.(*sql.Select)
	s.Items = nil
	for i, item := range items {
		s.Items = append(s.Items, sql.Item{Expr: item.Node})
		if i < keys {
			s.GroupBy = append(s.GroupBy, sql.Grouping{Keys: []sql.Expr{number(int64(i + 1))}})
		}
	}
	l.text = all.Text
	catalog := stepCatalog{l.run.Catalog().(bind.FunctionCatalog), input}
	bound, err := bind.Query(q, bind.Env{Catalog: catalog, Params: all.Params, BareParams: true, Site: l.site()})
	if err == nil && len(bound.Names) != len(items) {
		err = invalid("each expression must give one column")
	}
	return bound, err
}

// stepCatalog adds a step's input to the registered tables.
type stepCatalog struct {
	bind.FunctionCatalog
	input bind.Relation
}

func (c stepCatalog) Names() []string { return append(c.FunctionCatalog.Names(), inputName) }

func (c stepCatalog) Table(name string) (bind.Source, error) {
	if name == inputName {
		return bind.Source{Bound: &c.input}, nil
	}
	return c.FunctionCatalog.Table(name)
}
