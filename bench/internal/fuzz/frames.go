package fuzz

import (
	"fmt"
	"slices"
	"strings"

	"github.com/colpack/colpack"
)

// chain is a frame, and SQL that spells out what behaviour its steps promise. The
// SQL has one more column, place, which orders the rows as the frame does.
type chain struct {
	relation
	frame func(*colpack.DB) *colpack.Frame
	steps string // for people
}

func (c chain) names() string {
	names := make([]string, len(c.columns))
	for i, column := range c.columns {
		names[i] = column.name
	}
	return strings.Join(names, ", ")
}

// then adds a step. In its SQL, % stands for the rows before it.
func (c chain) then(step func(*colpack.Frame) *colpack.Frame, description, sql string) chain {
	before := c.frame
	c.frame = func(db *colpack.DB) *colpack.Frame { return step(before(db)) }
	c.steps += "." + description
	c.sql = strings.Replace(sql, "from %", "from ("+c.sql+")", 1)
	return c
}

func (c chain) with(name string, k kind) chain {
	c.columns = append(slices.Clip(c.columns), column{name: name, sql: name, kind: k})
	return c
}

func (g *generator) chain(steps int) chain {
	t := pick(g.dice, g.tables...)
	if t.rows > maxAnswerRows || t.rows < 2 {
		t = g.tables[0]
	}
	c := chain{relation: relation{rows: t.rows}}
	var selected []any
	for i, column := range t.columns {
		if i == 0 || column.kind == integer || g.oneIn(4) {
			column.sql = column.name
			c.columns, selected = append(c.columns, column), append(selected, column.name)
		}
	}
	c.sql = "select " + c.names() + ", rowid as place from " + t.name
	c.steps = fmt.Sprintf("Table(%s).Select(%s)", t.name, c.names())
	c.frame = func(db *colpack.DB) *colpack.Frame { return db.Table(t.name).Select(selected...) }
	for range steps {
		c = nest(g.dice, func() chain { return g.step(c) })
	}
	return c
}

// frameExpr writes an expression that means the same in a frame, where || is OR.
func (g *generator) frameExpr(k kind, c chain) string {
	s := scope{columns: c.columns}
	if sql := g.expr(k, s, 1); !strings.Contains(sql, "||") {
		return sql
	}
	return g.columnOf(k, s)
}

// sortKeys gives the same keys for a frame and for SQL.
func (g *generator) sortKeys(c chain) (keys []any, sql string) {
	var list []string
	for range 1 + g.roll(2) {
		name := pick(g.dice, c.columns...).name
		key, direction := colpack.Col(name), g.direction()
		if strings.Contains(direction, "desc") {
			key = key.Desc()
		}
		if strings.Contains(direction, "first") {
			key = key.NullsFirst()
		}
		keys, list = append(keys, key), append(list, name+direction)
	}
	return keys, strings.Join(list, ", ")
}

// frameAggregate gives an aggregate and its kind. A sum is to be 0 where SQL's is NULL.
func (g *generator) frameAggregate(c chain) (call string, k kind, sql func(over string) string) {
	of := pick(g.dice, c.columns...)
	name, k := pick(g.dice, "min", "max", "count"), of.kind
	if (k == integer || k == decimal) && g.oneIn(2) {
		name = "sum"
	} else if name == "count" {
		k = integer
	}
	call = name + "(" + of.name + ")"
	return call, k, func(over string) string {
		if name == "sum" {
			return "coalesce(" + call + over + ", 0)"
		}
		return call + over
	}
}

type frame = *colpack.Frame

func sortSQL(order string) string {
	return "select * replace (row_number() over (order by " + order + ", place) as place) from %"
}

func (c chain) sorted(keys []any, order string) chain {
	return c.then(func(f frame) frame { return f.Sort(keys...) }, "Sort("+order+")", sortSQL(order))
}

func (g *generator) step(c chain) chain {
	name, key := g.alias("k"), pick(g.dice, c.columns...)
	switch g.roll(11) {
	case 0, 1:
		condition := g.frameExpr(boolean, c)
		return c.then(func(f frame) frame { return f.Where(condition) }, "Where("+condition+")", "from % where "+condition)
	case 2:
		k := g.kindIn(scope{columns: c.columns})
		value := g.frameExpr(k, c)
		return c.with(name, k).then(func(f frame) frame { return f.Derive(name, value) }, "Derive("+name+", "+value+")", "select *, "+value+" as "+name+" from %")
	case 3:
		keys, order := g.sortKeys(c)
		if g.oneIn(2) {
			return c.then(func(f frame) frame { return f.TopK(7, keys...) }, "TopK(7, "+order+")", "from ("+sortSQL(order)+") where place <= 7")
		}
		return c.sorted(keys, order)
	case 4:
		n, skip := pick[int64](g.dice, 3, 20, 200), pick[int64](g.dice, 0, 0, 1)
		return c.then(func(f frame) frame { return f.Offset(skip).Limit(n) }, fmt.Sprintf("Offset(%d).Limit(%d)", skip, n),
			fmt.Sprintf("from %% order by place limit %d offset %d", n, skip))
	case 5:
		return c.then(func(f frame) frame { return f.Distinct(key.name) }, "Distinct("+key.name+")",
			"from % qualify row_number() over (partition by "+key.name+" order by place) = 1")
	case 6:
		return g.groupStep(c, name, key)
	case 7, 8:
		return g.windowStep(c, name, key)
	}
	return g.joinStep(c, name+"_")
}

func (g *generator) groupStep(c chain, name string, key column) chain {
	call, k, sql := g.frameAggregate(c)
	keepNulls, where := g.oneIn(3), ""
	if !keepNulls {
		where = " where " + key.name + " is not null"
	}
	c.columns = []column{key}
	return c.with(name, k).then(func(f frame) frame {
		groups := f.GroupBy(key.name)
		if keepNulls {
			groups = groups.KeepNullKeys()
		}
		return groups.Agg(colpack.Text(call).As(name))
	}, fmt.Sprintf("GroupBy(%s, keep NULL: %t).Agg(%s as %s)", key.name, keepNulls, call, name),
		fmt.Sprintf("select %s, %s as %s, row_number() over (order by %[1]s) as place from %%%[4]s group by 1", key.name, sql(""), name, where))
}

func (g *generator) windowStep(c chain, name string, key column) chain {
	keys, order := g.sortKeys(c)
	call, k, total := g.frameAggregate(c)
	of, partitioned, over := pick(g.dice, c.columns...), g.oneIn(2), " over ("
	if partitioned {
		over += "partition by " + key.name
	}
	ranked := over + " order by " + order
	var w colpack.Window
	var sql string
	switch g.roll(8) {
	case 0:
		w, k, sql = colpack.RowNumber().OrderBy(keys...), integer, "row_number()"+ranked+", place)"
	case 1:
		w, k, sql = colpack.Rank().OrderBy(keys...), integer, "rank()"+ranked+")"
	case 2:
		w, k, sql = colpack.DenseRank().OrderBy(keys...), integer, "dense_rank()"+ranked+")"
	case 3:
		w, k, sql = colpack.Lag(of.name).OrderBy(keys...), of.kind, "lag("+of.name+")"+ranked+", place)"
	case 4:
		w, k, sql = colpack.Lead(of.name, 2).OrderBy(keys...), of.kind, "lead("+of.name+", 2)"+ranked+", place)"
	case 5:
		w, sql = colpack.Running(call).OrderBy(keys...), total(ranked+", place rows unbounded preceding)")
	case 6:
		w, sql = colpack.Rolling(call, 3).OrderBy(keys...), total(ranked+", place rows 3 preceding)")
	default:
		w, sql = colpack.PartitionTotal(call), total(over+")")
	}
	if partitioned {
		w = w.PartitionBy(key.name)
	}
	return c.with(name, k).then(func(f frame) frame { return f.Window(name, w) }, "Window("+name+", "+sql+")", "select *, "+sql+" as "+name+" from %")
}

func (g *generator) joinStep(c chain, prefix string) chain {
	right := g.chain(g.roll(2))
	l, r := g.columnOf(integer, scope{columns: c.columns}), g.columnOf(integer, scope{columns: right.columns})
	has := func(c chain, name string) bool {
		return slices.ContainsFunc(c.columns, func(c column) bool { return c.name == name })
	}
	if !has(c, l) || !has(right, r) || c.rows*right.rows > maxPairs {
		return c
	}
	kind := pick(g.dice, colpack.Inner, colpack.Left, colpack.Right, colpack.Full, colpack.Semi, colpack.Anti, colpack.NotExists)
	var method colpack.JoinMethod
	if kind != colpack.Semi && kind != colpack.Anti && kind != colpack.NotExists {
		if method = pick(g.dice, method, method, colpack.Hash, colpack.Merge); method == colpack.Merge {
			c, right = c.sorted([]any{l}, l), right.sorted([]any{r}, r)
		}
	}
	keys, out := "(select "+r+" from ("+right.sql+") b", c
	switch kind {
	case colpack.Semi:
		out.sql = "from (" + c.sql + ") where " + l + " in " + keys + ")"
	case colpack.Anti:
		out.sql = "from (" + c.sql + ") where " + l + " not in " + keys + ")"
	case colpack.NotExists:
		out.sql = "from (" + c.sql + ") a where not exists " + keys + " where a." + l + " = b." + r + ")"
	default:
		items := "a.* exclude (place)"
		for _, column := range right.columns {
			items += ", b." + column.name + " as " + prefix + column.name
			out = out.with(prefix+column.name, column.kind)
		}
		word := map[colpack.JoinKind]string{colpack.Left: "left", colpack.Right: "right", colpack.Full: "full"}[kind]
		out.sql = fmt.Sprintf("select %s, row_number() over (order by a.place, b.place) as place from (%s) a %s join (%s) b on a.%s = b.%s", items, c.sql, word, right.sql, l, r)
		out.rows = (c.rows + 1) * (right.rows + 1)
	}
	out.steps += fmt.Sprintf(".JoinWith(%s, kind %d, method %d, %s = %s)", right.steps, kind, method, l, r)
	out.frame = func(db *colpack.DB) frame {
		return c.frame(db).JoinWith(right.frame(db), colpack.JoinOptions{Kind: kind, On: []string{l}, RightOn: []string{r}, Prefix: prefix, Method: method})
	}
	return out
}
