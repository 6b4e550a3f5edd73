package fuzz

import (
	"fmt"
	"strings"
)

// column is a stored column with the expression that fills it, or a column in
// scope with the expression that names it.
type column struct {
	name, sql string
	kind      kind
	samples   []string // literals of some stored values, the least and greatest among them
}

// storage is the form in which colpack has a table.
type storage string

const (
	asDataset   storage = "a dataset"
	asCompacted storage = "a compacted dataset"
	asParquet   storage = "a Parquet file"
	asCollected storage = "a collected table"
)

// table is made by queries over range(), so that its text is short at any size
// and can go into the SQL suite. Its first column, id, is a unique key.
type table struct {
	name    string
	rows    int
	columns []column
	storage storage
	parts   int    // appended one by one, each with its own encodings, dictionaries and statistics
	widened bool   // the first part has narrower numbers, and lacks the last column
	deleted string // a condition, or empty
}

// part is the query for the rows of one append.
func (t table) part(n int) string {
	items := make([]string, len(t.columns))
	narrow := t.widened && n == 0 && t.parts > 1
	for i, c := range t.columns {
		switch {
		case narrow && i > 0 && c.kind == integer:
			c.sql = "((" + c.sql + ") % 100)::tinyint"
		case narrow && c.kind == decimal:
			c.sql = "((" + c.sql + ") % 100)::decimal(4, 1)"
		}
		items[i] = c.sql + " as " + c.name
	}
	if narrow && len(items) > 1 {
		items = items[:len(items)-1]
	}
	return fmt.Sprintf("select\n  %s\nfrom range(%d, %d) r(i)", strings.Join(items, ",\n  "), t.rows*n/t.parts, t.rows*(n+1)/t.parts)
}

// sql is the query for the table's rows.
func (t table) sql() string {
	parts := make([]string, t.parts)
	for i := range parts {
		parts[i] = t.part(i)
	}
	sql := strings.Join(parts, "\nunion all by name ")
	if t.deleted != "" {
		sql = "from (" + sql + ") where not (" + t.deleted + ")"
	}
	return sql
}

// history says what a case in the SQL suite would not reproduce, if there is anything.
func (t table) history() string {
	if t.storage == asDataset && t.parts == 1 && t.deleted == "" {
		return ""
	}
	return fmt.Sprintf("# %s is %s, written in %d parts, less the rows deleted.\n", t.name, t.storage, t.parts)
}

// maxLargeRows bounds the tables that any query may read. Larger ones are for shapes alone.
const maxLargeRows = 140_000

// newTables makes two tiny tables, a small one and one that may end at the edge
// of a mask word, a batch or a chunk.
func newTables(d *dice, seed uint64) []table {
	sizes := []int{
		pick(d, 5, 12, 20, 20), pick(d, 9, 9, 30, 30, 40, 40, 63, 63, 64, 64, 65, 65, 1, 0), pick(d, 100, 127, 129, 300),
		pick(d, 200, 500, 1000, 1025, 2047),
	}
	if seed%seedsPerHugeSeed == 0 {
		sizes[3] = 660_000
	} else if seed%seedsPerLargeSeed == 0 {
		sizes[3] = pick(d, 5000, 8191, 8192, 8193, 20000, 20000, 65535, 65536, 65537, maxLargeRows, maxLargeRows)
	}
	tables := make([]table, len(sizes))
	for i, rows := range sizes {
		id := pick(d, "i", "i", "i", "i::integer", "i * 3 - 6", "i * 7919 % 700001", "case when i < 9 then i else i * 15013 end")
		t := table{
			name: fmt.Sprint("t", i), rows: rows, columns: []column{{name: "id", sql: id, kind: integer}},
			storage: asDataset, parts: pick(d, 1, 1, 2, 3), widened: d.oneIn(3),
			deleted: pick(d, "", "", "", "id % 5 = 3", "id between 3 and "+fmt.Sprint(rows/2), "id = 4"),
		}
		t.storage = pick(d, asDataset, asDataset, asDataset, asDataset, asDataset, asCompacted, asParquet, asCollected)
		add := func(k kind) {
			t.columns = append(t.columns, column{name: fmt.Sprintf("%c%d", kindLetters[k], len(t.columns)), sql: storedValues(d, k), kind: k})
		}
		for k := range kinds {
			// Parquet has no type that holds every interval.
			if (k <= extreme || !d.oneIn(3) && (rows < 10000 || rows <= maxLargeRows && d.oneIn(3))) && (k != interval || t.storage != asParquet) {
				add(k)
			}
		}
		for _, k := range []kind{integer, text, pick(d, integer, decimal, float, date)} {
			add(k)
		}
		if sql := t.sql(); t.storage == asParquet && (mentions(sql, "hugeint") || mentions(sql, "timestamp_s")) {
			t.storage = asDataset // Parquet has neither type
		}
		tables[i] = t
	}
	return tables
}

// newEdgeTable has two columns of each kind, full of awkward values.
func newEdgeTable(d *dice) table {
	t := table{name: "edges", rows: 60, columns: []column{{name: "id", sql: "i", kind: integer}}, storage: asDataset, parts: 1}
	for n := range 2 * kinds {
		k := n / 2
		t.columns = append(t.columns, column{name: fmt.Sprintf("%c%d", kindLetters[k], n), sql: edgeValues(d, k), kind: k})
	}
	return t
}
