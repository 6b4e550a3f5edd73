package bind

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
)

// from binds an item of FROM, which may use the columns of outer.
func (b *binder) from(table sql.Table, outer *block) (plan.Node, *scope) {
	b.descend(table)
	defer b.ascend()
	var r Relation
	var alias sql.Alias
	var name string
	switch table := table.(type) {
	case *sql.Join:
		return b.join(table, outer)
	case *sql.Derived:
		r, alias = b.query(table.Query, outer), table.Alias
	case *sql.TableCall:
		r, alias, name = b.tableCall(table.Call, outer), table.Alias, table.Call.Name
	case *sql.TableName:
		alias = table.Alias
		r, name = b.namedTable(table)
	}
	if alias.Name.Name != "" {
		name = alias.Name.Name
	}
	return r.Plan, scopeOf(b.renamed(r, alias), name)
}

// renamed gives the first columns of r the names in alias, and all of them different names.
func (b *binder) renamed(r Relation, alias sql.Alias) Relation {
	if len(alias.Columns) > len(r.Names) {
		b.invalidf(alias.Name, "%q names %d columns, but has only %d", alias.Name.Name, len(alias.Columns), len(r.Names))
	}
	if _, isTable := r.Plan.(*plan.Scan); isTable && alias.Columns == nil {
		return r
	}
	names := slices.Clone(r.Names)
	for i, column := range alias.Columns {
		names[i] = column.Name
	}
	return Relation{r.Plan, UniqueNames(names)}
}

// namedTable finds a CTE, a table or view of the catalog, or files. It also returns the name by
// which the query can qualify the columns.
func (b *binder) namedTable(t *sql.TableName) (Relation, string) {
	name := t.Name
	if c := b.findCTE(name); c != nil {
		return b.readCTE(t, c), c.Name.Name
	}
	var names []string
	if b.Catalog != nil {
		names = b.Catalog.Names()
	}
	i := FindName(name, names)
	if bare, ok := strings.CutPrefix(name.Name, "main."); ok && i < 0 { // DuckDB's one schema
		i = FindName(sql.Ident{Name: bare}, names)
	}
	switch {
	case i >= 0:
		return b.catalogTable(t, names[i]), names[i]
	case t.Path || strings.ContainsAny(name.Name, `./\`):
		return b.files(t, Files{Paths: []string{name.Name}}), fileStem(name.Name)
	}
	names = slices.Clone(names)
	for c := b.ctes; c != nil; c = c.earlier {
		names = append(names, c.Name.Name)
	}
	b.fail(t, Unknown(fault.UnknownDataset, "table", name.Name, names))
	return Relation{}, ""
}

func (b *binder) catalogTable(at sql.Node, name string) Relation {
	source, err := b.Catalog.Table(name)
	b.check(at, err)
	switch {
	case source.Bound != nil:
		return *source.Bound
	case source.View != nil:
		return b.view(at, name, source)
	}
	return Scan(name, source.Table)
}

// view binds the query of a view, which sees nothing of the query that mentions it.
func (b *binder) view(at sql.Node, name string, source Source) Relation {
	if slices.Contains(b.views, name) {
		b.invalidf(at, "the view %q is defined by itself", name)
	}
	env, ctes, views, viewAt := b.Env, b.ctes, b.views, b.viewAt
	if viewAt == nil {
		b.viewAt = at
	}
	b.Env, b.ctes, b.views = Env{Catalog: b.Catalog, Params: source.ViewParams}, nil, append(views, name)
	b.expanding++
	r := b.query(source.View, nil)
	b.expanding--
	b.Env, b.ctes, b.views, b.viewAt = env, ctes, views, viewAt
	return r
}

func (b *binder) files(at sql.Node, files Files) Relation {
	if b.Catalog == nil {
		b.failf(at, fault.Denied, "files cannot be read here")
	}
	table, err := b.Catalog.Files(files)
	b.check(at, err)
	return Scan(strings.Join(files.Paths, ", "), table)
}

// fileStem is "trips" for data/trips.csv.gz.
func fileStem(path string) string {
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	return stem
}
