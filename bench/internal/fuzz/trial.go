package fuzz

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/colpack/colpack"
)

// trial is one question for both engines.
type trial struct {
	sql     string
	frame   func(*colpack.DB) *colpack.Frame // what colpack runs in place of the SQL, if it is not nil
	steps   string                           // describes the frame
	inOrder bool                             // only one order of the rows is right
	probe   *probe
}

// probe is one call for each row of a table. Nothing can spare a row, so the
// engines must agree on which rows fail.
type probe struct{ template, call, table string }

// write records a random trial on the tape or, without random, replays it.
func write(tables []table, choices *tape, random *rand.Rand) trial {
	g := generator{dice: &dice{random: random, tape: choices}, tables: tables[1:]}
	if last := tables[len(tables)-1]; last.rows > maxAnswerRows {
		if last.rows > maxLargeRows || g.oneIn(2) {
			return trial{sql: g.shape()}
		}
		g.tables = append(slices.Clip(g.tables), last, last, last)
	}
	switch g.roll(20) {
	case 13:
		return trial{sql: g.shape()}
	case 14:
		return trial{sql: g.inStoredOrder(), inOrder: true}
	case 15:
		c := g.chain(1 + g.roll(5))
		return trial{sql: "select " + c.names() + " from (" + c.sql + ") order by place", frame: c.frame, steps: c.steps, inOrder: true}
	case 16, 17, 18, 19:
		return g.probe(pick(g.dice, tables[0], tables[0], tables[0], tables[3]))
	}
	return trial{sql: g.statement()}
}

// misjudged gives, by the start of a probe, the kind whose edges DuckDB compares wrongly in it.
var misjudged = map[string]kind{"({=}, ": wide, "{greatest|least}({=}": interval}

func (g *generator) probe(t table) trial {
	columns := slices.Clone(t.columns)
	for i, c := range columns {
		columns[i].sql = c.name
	}
	p := probe{template: pick(g.dice, probes...), table: t.name}
	for start, k := range misjudged {
		if strings.HasPrefix(p.template, start) {
			columns = slices.DeleteFunc(columns, func(c column) bool { return c.kind == k })
		}
	}
	p.call = g.fill(p.template, text, scope{columns: columns}, 0)
	items := []string{"id"}
	for _, c := range columns[1:] {
		if mentions(p.call, c.name) {
			items = append(items, c.name)
		}
	}
	items = append(items, p.call)
	if !strings.Contains(p.call, "null::") { // DuckDB forgets the type of a call that it folds to NULL
		items = append(items, "replace(replace(typeof("+p.call+`), ' WITH TIME ZONE', 'TZ'), '"', '')`)
	}
	hasSubquery := mentions(p.call, "any") || mentions(p.call, "all")
	return trial{sql: "select " + strings.Join(items, ", ") + " from " + t.name, inOrder: !hasSubquery, probe: &p}
}

var word = regexp.MustCompile(`\w+`)

func mentions(sql, name string) bool {
	return strings.Contains(sql, name) && slices.Contains(word.FindAllString(sql, -1), name)
}

var duckText = regexp.MustCompile(`/\*duck (.*?)\*/`)

// duckSQL is the query as DuckDB gets it.
func (t trial) duckSQL() string { return duckText.ReplaceAllString(t.sql, "$1") }
