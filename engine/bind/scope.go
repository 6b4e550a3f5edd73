package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/sql"
)

// namedColumn is a column as FROM names it.
type namedColumn struct {
	table, name string
	column      *expr.Column
	hidden      bool // merged by USING, so reached only through its table
}

// scope is the columns of a FROM clause, or of a part of one.
type scope struct {
	columns []namedColumn
	index   nameIndex
}

func newScope(columns []namedColumn) *scope { return &scope{columns: columns} }

func scopeOf(r Relation, table string) *scope {
	columns := make([]namedColumn, len(r.Names))
	for i, c := range r.Plan.Columns() {
		columns[i] = namedColumn{table: table, name: r.Names[i], column: c}
	}
	return newScope(columns)
}

// find returns the places of the columns that table.name can mean. table may be left out.
func (s *scope) find(table, name sql.Ident) []int {
	nameOf := func(i int) string { return s.columns[i].name }
	return s.index.find(name, len(s.columns), nameOf, func(i int) bool {
		if table.Name == "" {
			return !s.columns[i].hidden
		}
		return matches(table, s.columns[i].table)
	})
}

// ofTable returns the columns of one table.
func (s *scope) ofTable(table sql.Ident) []namedColumn {
	return slices.DeleteFunc(slices.Clone(s.columns), func(c namedColumn) bool { return !matches(table, c.table) })
}

func (s *scope) visible() []namedColumn {
	return slices.DeleteFunc(slices.Clone(s.columns), func(c namedColumn) bool { return c.hidden })
}

func (s *scope) tables() []string {
	var tables []string
	for _, c := range s.columns {
		if c.table != "" && (tables == nil || tables[len(tables)-1] != c.table) {
			tables = append(tables, c.table)
		}
	}
	return tables
}

func namesOf(columns []namedColumn) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}

// matches reports whether id can mean name: in any letter case, unless it is quoted.
func matches(id sql.Ident, name string) bool {
	return id.Name == name || !id.Quoted && strings.EqualFold(id.Name, name)
}

// nameIndex finds names in a list that only grows. It searches a short list, and hashes a long
// one, so that naming each of 10,000 columns takes linear time.
type nameIndex struct {
	places  map[string][]int
	indexed int
}

// find returns the eligible places among n that id can mean. An exact spelling beats others.
func (x *nameIndex) find(id sql.Ident, n int, nameOf func(int) string, eligible func(int) bool) (found []int) {
	exact := false
	consider := func(i int) {
		name := nameOf(i)
		if !matches(id, name) || eligible != nil && !eligible(i) || exact && name != id.Name {
			return
		}
		if name == id.Name && !exact {
			exact, found = true, nil
		}
		found = append(found, i)
	}
	if n <= 64 {
		for i := range n {
			consider(i)
		}
		return found
	}
	if x.places == nil {
		x.places = make(map[string][]int, n)
	}
	for ; x.indexed < n; x.indexed++ {
		key := strings.ToLower(nameOf(x.indexed))
		x.places[key] = append(x.places[key], x.indexed)
	}
	for _, i := range x.places[strings.ToLower(id.Name)] {
		consider(i)
	}
	return found
}

// FindName returns the place of the first of names that id means best, or -1.
func FindName(id sql.Ident, names []string) int {
	if i := slices.Index(names, id.Name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(name string) bool { return matches(id, name) })
}

// UniqueNames renames repeats as DuckDB does: a, a becomes a, a_1.
func UniqueNames(names []string) []string {
	unique := make([]string, len(names))
	repeats := make(map[string]int, len(names))
	for i, name := range names {
		for unique[i] = name; repeats[unique[i]] > 0; repeats[name]++ {
			unique[i] = name + "_" + strconv.Itoa(repeats[name])
		}
		repeats[unique[i]] = 1
	}
	return unique
}
