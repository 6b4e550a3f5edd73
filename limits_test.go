package colpack_test

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/colpack/colpack"
)

// TestLimits runs a query at each limit, and expects those past it to be refused for
// little more than it costs to read them.
func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("builds values of 64 MiB")
	}
	db := openDB(t, colpack.Options{Memory: colpack.GB, Threads: 2})
	nested := func(format, open, core, end string) func(int) *colpack.Frame {
		return func(n int) *colpack.Frame {
			return db.SQL(fmt.Sprintf(format, strings.Repeat(open, n)+core+strings.Repeat(end, n)))
		}
	}
	listed := func(format, part, separator string) func(int) *colpack.Frame {
		return func(n int) *colpack.Frame { return db.SQL(fmt.Sprintf(format, spelled(n, part, separator))) }
	}
	file := func(name string, text func(n int) string) func(int) *colpack.Frame {
		return func(n int) *colpack.Frame {
			path := filepath.Join(t.TempDir(), name)
			writeText(t, path, text(n))
			return db.File(path)
		}
	}
	for _, limit := range []struct {
		name          string
		works, passes int
		query         func(n int) *colpack.Frame
	}{
		{"columns of a query", 10_000, 20_001, listed("select %s", "# as c#", ", ")},
		{"columns of a CSV file", 10_000, 20_001, file("wide.csv", func(n int) string { return spelled(n, "c#", ",") + "\n" + spelled(n, "#", ",") })},
		{"keys of a JSON record", 10_000, 20_001, file("wide.jsonl", func(n int) string { return "{" + spelled(n, `"c#":#`, ",") + "}" })},
		{"nested calls", 1000, 2000, nested("select %s from range(3) r(i)", "abs(", "i", ")")},
		{"nested parentheses", 1000, 100_000, nested("select %s", "(", "1", ")")},
		{"nested CASE", 1000, 2000, nested("select %s from range(3) r(i)", "case when i > 0 then ", "i", " end")},
		{"a chain of operators", 1000, 100_000, listed("select %s from range(3) r(i)", "i", " + ")},
		{"nested subqueries", 1000, 2000, nested("%s", "from (", "select 1", ")")},
		{"nested lists", 64, 65, nested("select %s", "[", "1", "]")},
		{"nested types", 64, 65, nested("select null::%s", "struct(a ", "integer", ")")},
		{"nested JSON", 64, 100_000, file("deep.jsonl", func(n int) string { return `{"a":` + strings.Repeat("[", n) + "1" + strings.Repeat("]", n) + "}" })},
		{"grouping sets", 5, 13, listed("select count(*) from range(3) r(i) group by cube (%s)", "i + #", ", ")},
		{"aliases that double", 10, 40, listed("select i as c0, %s from range(3) r(i)", "c@ // c@ is null or c@ = 0 as d#, case when c@ > 0 then c@ else 1 end as c#", ", ")},
		{"bytes in a value", 64 * colpack.MiB, 64*colpack.MiB + 1, func(n int) *colpack.Frame { return db.SQL("select strlen(repeat('a', $1))", n) }},
		{"IN items", 100_000, 0, listed("from range(3) r(i) where i in (%s)", "#", ", ")},
	} {
		t.Run(limit.name, func(t *testing.T) {
			if _, err := limit.query(limit.works).WriteTo(t.Context(), io.Discard); err != nil {
				t.Errorf("at %d: %.300v", limit.works, err)
			}
			if limit.passes == 0 {
				return
			}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := limit.query(limit.passes).WriteTo(t.Context(), io.Discard)
			runtime.ReadMemStats(&after)
			// A record that nests too deeply is a bad row, which can be set aside.
			if !errors.Is(err, colpack.ErrOverLimit) && (!errors.Is(err, colpack.ErrBadInput) || !strings.Contains(err.Error(), "more than 64 deep")) {
				t.Errorf("at %d: got %.300v, want a refusal", limit.passes, err)
			}
			if spent := after.TotalAlloc - before.TotalAlloc; spent > 256*colpack.MB {
				t.Errorf("at %d: the refusal took %d bytes", limit.passes, spent)
			}
		})
	}
}
