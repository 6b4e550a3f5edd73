package fuzz

import (
	"fmt"
	"strings"
)

// kind is a family of types whose values can meet in one expression.
type kind int

const (
	integer kind = iota // small enough for arithmetic
	text
	decimal
	float
	date
	timestamp
	boolean
	extreme // integers up to the ends of their types
	kinds
)

// column is a stored column with the expression that fills it, or a column in
// scope with the expression that names it.
type column struct {
	name, sql string
	kind      kind
}

// table is made by a query over range(), so that its text is short at any size
// and can go into the SQL suite. Its first column, id, is a unique key.
type table struct {
	name    string
	rows    int
	files   int // each has its own encodings, dictionaries and statistics
	columns []column
}

func (t table) sql() string {
	items := make([]string, len(t.columns))
	for i, c := range t.columns {
		items[i] = c.sql + " as " + c.name
	}
	return fmt.Sprintf("select\n  %s\nfrom range(%d) r(i)", strings.Join(items, ",\n  "), t.rows)
}

// newTables makes two tiny tables, a small one and one that may end at the edge
// of a mask word, a batch or a chunk.
func newTables(d *dice) []table {
	sizes := []int{
		pick(d, 1, 5, 12, 20), pick(d, 0, 2, 9, 30, 40, 63, 64, 65), pick(d, 100, 127, 129, 300, 1025),
		pick(d, 200, 500, 1000, 2047, 3000, 5000, 8191, 8192, 8193, 20000, 65535, 65536, 65537, 140000),
	}
	tables := make([]table, len(sizes))
	for i, rows := range sizes {
		id := pick(d, "i", "i", "i::integer", "i * 3 - 7", "i * 7919 % 140009")
		t := table{fmt.Sprint("t", i), rows, pick(d, 1, 1, 2, 3), []column{{"id", id, integer}}}
		for j := range int(kinds) + 4 {
			k := kind(j)
			if k >= kinds {
				k = pick(d, integer, integer, text, kind(d.roll(int(kinds))))
			}
			t.columns = append(t.columns, column{fmt.Sprintf("%c%d", kindLetters[k], j), storedValues(d, k), k})
		}
		tables[i] = t
	}
	return tables
}

// sequence gives numbers from 0 to n-1 in one of the shapes that encodings seek.
func sequence(d *dice, n int) string {
	noise := fmt.Sprintf("(i * %d + %d) * (i + 31) %% 1000003", 7919+2*d.roll(500), d.roll(1000))
	return "(" + pick(d,
		fmt.Sprintf("%s %% %d", noise, n),
		fmt.Sprintf("%s %% %d", noise, n),
		fmt.Sprintf("%s %% %d", noise, n),
		fmt.Sprintf("i %% %d", n),
		fmt.Sprintf("least(i // %d, %d)", pick(d, 1, 3, 100, 9000), n-1),
		fmt.Sprintf("i // %d * 7 %% %d", pick(d, 4, 50, 1000), n),
		fmt.Sprintf("%d // (1 + %s %% %d)", n-1, noise, n),
		fmt.Sprintf("case when i %% 97 = 3 then %d else %s %% %d end", n-1, noise, min(n, 4)),
	) + ")"
}

func storedValues(d *dice, k kind) string {
	values := presentValues(d, k)
	present := pick(d, "i % 3 > 0", "i % 3 > 0", sequence(d, 10)+" > 0", "i // 70 % 2 = 0", "i % 50 = 1", "i < 4 or i > 8191")
	if !d.oneIn(2) {
		return values
	}
	return fmt.Sprintf("case when %s then %s end", present, values)
}

func presentValues(d *dice, k kind) string {
	n := pick(d, 1, 2, 5, 5, 17, 17, 100, 256, 257, 5000, 70000, 1000000)
	switch k {
	case integer:
		low := pick(d, 0, 0, 1, -3, -n/2, 1000)
		fit := []string{"bigint", "integer"}
		if low+n < 30000 && low > -30000 {
			fit = append(fit, "smallint")
		}
		if low+n <= 127 && low >= -127 {
			fit = append(fit, "tinyint")
		}
		return fmt.Sprintf("(%s + %d)::%s", sequence(d, n), low, pick(d, fit...))
	case extreme:
		return pick(d,
			oneOf(d, "bigint", "9223372036854775807", "-9223372036854775808", "0", "9007199254740993", "-1", "4294967296"),
			oneOf(d, "integer", "2147483647", "-2147483648", "0", "65536"),
			oneOf(d, "ubigint", "18446744073709551615", "9223372036854775808", "0", "1"),
			oneOf(d, "utinyint", "255", "0", "128"),
			oneOf(d, "uinteger", "4294967295", "0", "2147483648"),
			fmt.Sprintf("%s * 9000000000007 - 4000000000000000000", sequence(d, n)),
			fmt.Sprintf("9223372036854775807 - %s", sequence(d, n)),
			fmt.Sprintf("(%s %% 65536)::usmallint", sequence(d, n)))
	case decimal:
		return fmt.Sprintf("((%s - %d) * %s)::%s", sequence(d, n), pick(d, 0, 2, n/2), pick(d, "0.01", "0.25", "1.005", "7"),
			pick(d, "decimal(9, 2)", "decimal(15, 2)", "decimal(18, 4)", "decimal(24, 3)"))
	case float:
		return pick(d,
			fmt.Sprintf("%s / 4 - 2", sequence(d, n)),
			fmt.Sprintf("%s / 100", sequence(d, n)),
			fmt.Sprintf("%s / 7", sequence(d, n)),
			fmt.Sprintf("(%s / 8)::float::double", sequence(d, n)),
			oneOf(d, "double", "1.5", "nan", "-0.0", "0", "inf", "-inf", "-2"))
	case date:
		return fmt.Sprintf("date '%s' + (%s %% 40000)::integer", pick(d, "2024-02-27", "1969-12-29", "1999-12-30"), sequence(d, n))
	case timestamp:
		return fmt.Sprintf("timestamp '%s' + to_microseconds(%s * %s)", pick(d, "2024-02-28 23:00:00", "1969-12-31 23:59:58"),
			sequence(d, n), pick(d, "1000000", "250001", "3600000000"))
	case boolean:
		return sequence(d, pick(d, 2, 10)) + " = 1"
	}
	s := sequence(d, n)
	return pick(d,
		oneOf(d, "varchar", "a", "", "ab", "B", "b a", "é山🌲", "a%_", " a "),
		oneOf(d, "varchar", "twelve bytes", "twelve bytes.", "twelve byte", "twelve bytez"),
		s+"::varchar",
		"'a' || "+s,
		"'https://example.com/a/' || "+s+" || '/pääge?b=' || i % 3",
		fmt.Sprintf("repeat('ab ', %s %% %d) || %s", sequence(d, 100), pick(d, 7, 100), s))
}

func oneOf(d *dice, typeName string, values ...string) string {
	sql := "(case " + sequence(d, len(values))
	for i, v := range values {
		sql += fmt.Sprintf(" when %d then '%s'", i, v)
	}
	return sql + " end)::" + typeName
}
