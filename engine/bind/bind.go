// Package bind turns a syntax tree into a logical plan: it resolves names, checks types and
// inserts every cast, before any row is read.
//
// Each expression of a SELECT is first bound over the columns of FROM. What a step of its own must
// compute (an aggregate, a window, an unnest or a subquery) stands in it as a column, and is noted
// in the SELECT's block. The steps are then stacked in SQL's order.
package bind

import (
	"cmp"
	"time"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/unwind"
	"github.com/colpack/colpack/scan"
)

// Catalog gives a query its tables.
type Catalog interface {
	// Names lists the tables and views.
	Names() []string
	// Table opens one of Names. It is called for each mention of the name.
	Table(name string) (Source, error)
	// Files opens files, globs or datasets by path.
	Files(Files) (scan.Table, error)
}

// Source is what a name stands for. Exactly one of Table, View and Bound is set.
type Source struct {
	Table      scan.Table
	View       *sql.Query
	ViewParams map[string]types.Value
	// Bound is a plan that is already bound. Each mention needs one with columns of its own.
	Bound *Relation
}

// Files is FROM 'path', or a call such as read_csv('path', header = false).
type Files struct {
	Paths []string
	// Format is "csv", "parquet", "json", "jsonl" or "arrow", or empty where the paths say.
	Format string
	// Options holds the named arguments, by name in lower case. The catalog refuses any that it
	// does not know.
	Options map[string]types.Value
}

// Env is what a query may refer to.
type Env struct {
	Catalog Catalog // may be nil
	// Params holds the values of $name by name, and of $1 or the first ? as "1".
	Params map[string]types.Value
	// BareParams lets a parameter be written without its $, as in the text of a frame's step.
	BareParams bool
	// Site, if it is not nil, is the text being bound. A value that fails is then placed in it.
	Site *fault.Site
	// Now is the time that the query reads from the clock. The zero value is the time of binding.
	Now time.Time
}

// Relation is a plan with a name for each of its columns.
type Relation struct {
	Plan  plan.Node
	Names []string
}

// Schema pairs the names with the types of the columns.
func (r Relation) Schema() types.Schema {
	schema := make(types.Schema, len(r.Names))
	for i, c := range r.Plan.Columns() {
		schema[i] = types.Field{Name: r.Names[i], Type: c.Type}
	}
	return schema
}

// Query binds a query.
func Query(q *sql.Query, env Env) (r Relation, err error) {
	defer unwind.Catch(&err)
	b := newBinder(env)
	return b.query(q, nil), nil
}

// Scalar binds an expression over the rows of input. It may use their columns and subqueries, and
// is to be computed over the plan returned: input's own, or that with more columns.
func Scalar(e sql.Expr, input Relation, env Env) (*expr.Expr, plan.Node, error) {
	return rowwise(input, env, "an expression over one row", func(s *block) *expr.Expr { return s.expr(e) })
}

// Predicate is Scalar for an expression that must be boolean.
func Predicate(e sql.Expr, input Relation, env Env) (*expr.Expr, plan.Node, error) {
	return rowwise(input, env, "a filter", func(s *block) *expr.Expr { return s.predicate(e) })
}

func (s *block) predicate(e sql.Expr) *expr.Expr {
	bound := s.expr(e)
	if bound.Type != types.Bool && bound.Type != types.Null {
		s.failf(e, fault.TypeMismatch, "a filter must be BOOLEAN, but %s is %s", sql.Format(e), bound.Type)
	}
	return s.cast(e, bound, types.Bool)
}

func rowwise(input Relation, env Env, place string, bind func(*block) *expr.Expr) (e *expr.Expr, over plan.Node, err error) {
	defer unwind.Catch(&err)
	s := newBinder(env).newBlock(scopeOf(input, ""), nil)
	bound := s.perRow(bind(s), place)
	return bound, s.attach(input.Plan, bound), nil
}

// Convert casts and renames the columns of r, in order, to those of schema.
func Convert(r Relation, schema types.Schema) (converted Relation, err error) {
	defer unwind.Catch(&err)
	b, p := newBinder(Env{}), newProjection(r.Plan.Columns())
	for i, column := range r.Plan.Columns() {
		p.add(schema[i].Name, b.cast(sql.Pos(0), expr.Ref(column), schema[i].Type))
	}
	return Relation{&plan.Project{Input: r.Plan, Definitions: p.definitions}, fieldNames(schema)}, nil
}

// Scan reads every column of a table.
func Scan(name string, table scan.Table) Relation {
	schema := table.Schema()
	node := &plan.Scan{Name: name, Table: table, Source: make(map[*expr.Column]int, len(schema))}
	names := make([]string, len(schema))
	for i, field := range schema {
		column := &expr.Column{Name: field.Name, Type: field.Type}
		names[i], node.Output, node.Source[column] = field.Name, append(node.Output, column), i
	}
	return Relation{node, names}
}

// Limits on what a short text can make the binder do.
const (
	// maxDepth leaves room for the levels that the parser counts apart, and bounds views, CTEs
	// and trees that were not parsed.
	maxDepth = 6 * sql.MaxDepth
	// maxRepeated bounds the expressions that aliases, views and the like repeat, which can
	// double at each level.
	maxRepeated = 4 << 20
)

// binder is the state of one statement.
type binder struct {
	Env
	started time.Time
	ctes    *cte // innermost first

	// uses lists the mentions of columns so far. The part of it that binding a subquery adds
	// tells which outer columns that subquery depends on.
	uses []use
	// computed holds the constants that are not literals, and so keep their types.
	computed map[*expr.Expr]bool

	blocks          int // made so far
	depth, repeated int
	expanding       int      // how many views and repeated CTEs are being bound
	views           []string // being bound
	viewAt          sql.Node // the mention of the outermost view being bound
}

// use is one mention of a column of a block.
type use struct {
	ref   *expr.Expr
	at    sql.Pos
	owner *block
}

func newBinder(env Env) *binder {
	return &binder{Env: env, started: cmp.Or(env.Now, time.Now()), computed: map[*expr.Expr]bool{}}
}

// descend counts one more level of recursion. Its caller defers ascend.
func (b *binder) descend(at sql.Node) {
	if b.depth++; b.depth > maxDepth {
		b.fail(at, sql.TooDeep(0))
	}
	if b.expanding > 0 {
		b.repeat(at, 1)
	}
}

func (b *binder) ascend() { b.depth-- }

func (b *binder) repeat(at sql.Node, expressions int) {
	if b.repeated += expressions; b.repeated > maxRepeated {
		b.failf(at, fault.OverLimit, "the query grows past %d expressions once its aliases and views are written out", maxRepeated)
	}
}
