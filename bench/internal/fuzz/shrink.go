package fuzz

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/colpack/colpack/bench/internal/answer"
)

const (
	shrinkTime   = 20 * time.Second
	maxShownRows = 20
)

// shrink cuts the query, then the tables, while the same kind of failure stays.
// It returns the case in the format of the SQL suite.
func (f *Fuzzer) shrink(ctx context.Context, tables []table, choices *tape, failure error) string {
	deadline := time.Now().Add(shrinkTime)
	stillFails := func(query string) bool {
		if time.Now().After(deadline) {
			return false
		}
		err := f.compare(ctx, query)
		if err == nil || errors.Is(err, errRefused) || isMismatch(err) != isMismatch(failure) {
			return false
		}
		failure = err
		return true
	}
	query := write(tables, choices, nil)
	tried := map[string]bool{}
	for before := ""; before != query; {
		before = query
		choices.simplify(func() bool {
			shorter := write(tables, choices, nil)
			if len(shorter) >= len(query) || tried[shorter] {
				return false
			}
			if tried[shorter] = true; !stillFails(shorter) {
				return false
			}
			query = shorter
			return true
		})
	}

	mentions := func(name string) bool { return regexp.MustCompile(`\b` + name + `\b`).MatchString(query) }
	var text strings.Builder
	for _, t := range tables {
		if !mentions(t.name) {
			continue
		}
		t.columns = slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return c.name != "id" && !mentions(c.name) })
		whole := t
		if whole.files = 1; f.load(ctx, whole) == nil && stillFails(query) {
			t = whole
		}
		for step := (t.rows + 1) / 2; step > 0 && time.Now().Before(deadline); step /= 2 {
			smaller := t
			if smaller.rows -= step; f.load(ctx, smaller) == nil && stillFails(query) {
				t = smaller
			}
		}
		failure = errors.Join(failure, f.load(ctx, t))
		if t.files > 1 {
			fmt.Fprintf(&text, "# It takes %s appended in %d equal parts.\n", t.name, t.files)
		}
		fmt.Fprintf(&text, "table %s\n%s\n----\n\n", t.name, t.sql())
	}
	message, _, _ := strings.Cut(failure.Error(), "\n")
	return fmt.Sprintf("# %s\n%squery unordered\n%s\n----\n%s", message, text.String(), query, f.expected(query))
}

func isMismatch(err error) bool {
	_, ok := errors.AsType[answer.Mismatch](err)
	return ok
}

func (f *Fuzzer) expected(query string) string {
	if err := f.Duck.WriteCSV(query, f.duckPath()); err != nil {
		return err.Error() + "\n"
	}
	rows, err := answer.Read(f.duckPath())
	if err != nil {
		return err.Error() + "\n"
	}
	if len(rows) > maxShownRows {
		return fmt.Sprintf("(%d rows)\n", len(rows))
	}
	return answer.Format(rows, true)
}
