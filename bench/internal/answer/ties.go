package answer

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/colpack/colpack/bench/internal/duck"
)

var (
	limitClause   = regexp.MustCompile(`(?i)\blimit\s+\d+(?:\s+offset\s+(\d+))?$`)
	orderKeyword  = regexp.MustCompile(`(?i)\border\s+by\s+(all\b)?`)
	stringLiteral = regexp.MustCompile(`'[^']*'`)
)

// tail describes a query's outermost ORDER BY and LIMIT.
type tail struct {
	unlimited        string // the query without its LIMIT
	ordered, limited bool
	total            bool // ORDER BY ALL: only equal rows tie
	offset           int
}

func parseTail(query string) tail {
	t := tail{unlimited: strings.TrimRight(query, "; \n")}
	if m := limitClause.FindStringSubmatch(t.unlimited); m != nil {
		t.limited = true
		t.unlimited = strings.TrimSuffix(t.unlimited, m[0])
		t.offset, _ = strconv.Atoi(m[1]) // zero where absent
	}
	code := stringLiteral.ReplaceAllString(t.unlimited, "''")
	for _, m := range orderKeyword.FindAllStringSubmatchIndex(code, -1) {
		if rest := code[m[1]:]; strings.Count(rest, "(") == strings.Count(rest, ")") {
			t.ordered, t.total = true, m[2] >= 0
		}
	}
	return t
}

// tieGroups splits the unlimited result into runs of rows that tie. The sort
// keys need not be in the result: DuckDB breaks ties by every column, once
// upwards and once downwards, and a run ends where both have given the same rows.
func (t tail) tieGroups(db *duck.DB, columns tolerances, scratchPath string) ([][]Row, error) {
	defer os.Remove(scratchPath)
	run := func(direction string) ([]Row, error) {
		query := t.unlimited
		if t.ordered && !t.total {
			for i := range columns {
				query += fmt.Sprintf("\n, %d %s", i+1, direction)
			}
		}
		if err := db.WriteCSV(query, scratchPath); err != nil {
			return nil, err
		}
		return Read(scratchPath)
	}
	up, err := run("asc nulls last")
	if err != nil || !t.ordered {
		return [][]Row{up}, err
	}
	down, err := run("desc nulls first")
	if err != nil {
		return nil, err
	}
	if len(up) != len(down) {
		return nil, fmt.Errorf("DuckDB gave %d rows, then %d", len(up), len(down))
	}
	// Rounding is the second choice: it can make two rows look alike, and so split a tie.
	if groups, err := splitWhereEven(up, down, make(tolerances, len(columns))); err == nil {
		return groups, nil
	}
	return splitWhereEven(up, down, columns)
}

// splitWhereEven cuts up wherever it and down have so far given the same rows.
func splitWhereEven(up, down []Row, columns tolerances) (groups [][]Row, _ error) {
	unmatched := map[string]int{}
	count := func(row Row, n int) {
		key := columns.key(row)
		if unmatched[key] += n; unmatched[key] == 0 {
			delete(unmatched, key)
		}
	}
	start := 0
	for i := range up {
		count(up[i], 1)
		count(down[i], -1)
		if len(unmatched) == 0 {
			groups = append(groups, up[start:i+1])
			start = i + 1
		}
	}
	if start < len(up) {
		return nil, fmt.Errorf("DuckDB's own answers differ from row %d", start+1)
	}
	return groups, nil
}

// key identifies a row across runs, in which a float's last digits may differ.
func (t tolerances) key(row Row) string {
	var key strings.Builder
	for i, field := range row {
		if t[i] > 0 {
			if x, ok := parseFloat(field); ok {
				field = strconv.FormatFloat(x+0, 'e', 8, 64) // adding zero drops the sign of -0
			}
		}
		key.WriteString(field + "\xfe")
	}
	return key.String()
}

// IsOrdered reports whether a query has an outermost ORDER BY.
func IsOrdered(query string) bool { return parseTail(query).ordered }
