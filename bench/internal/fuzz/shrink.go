package fuzz

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/colpack/colpack/bench/internal/answer"
)

const maxShownRows = 20

// shrinker cuts a failure down while the same kind of failure stays.
type shrinker struct {
	*engines
	deadline time.Time
	trial    trial
	variant  variant
	failure  error
}

// shrink cuts the settings, the query and then the tables. It returns the case in
// the format of the SQL suite, and leaves the tables as they were.
func (f *fuzzer) shrink(ctx context.Context, tables []table, choices *tape, v variant, failure error) string {
	s := shrinker{f.engines, time.Now().Add(f.ShrinkTime), write(tables, choices, nil), v, failure}
	s.keeps(ctx, s.trial, variant{})
	tried := map[string]bool{}
	for before := ""; before != s.trial.sql; {
		before = s.trial.sql
		choices.simplify(func() bool {
			if time.Now().After(s.deadline) {
				return false
			}
			shorter := write(tables, choices, nil)
			if len(shorter.sql) >= len(s.trial.sql) || tried[shorter.sql] {
				return false
			}
			tried[shorter.sql] = true
			return s.keeps(ctx, shorter, s.variant)
		})
	}

	var text strings.Builder
	if s.variant != (variant{}) {
		fmt.Fprintf(&text, "# With %v\n", s.variant)
	}
	if s.trial.frame != nil {
		fmt.Fprintf(&text, "# As the frame %s\n", s.trial.steps)
	}
	used := slices.DeleteFunc(slices.Clone(tables), func(t table) bool { return !mentions(s.trial.sql, t.name) })
	for _, t := range used {
		t = s.shrinkTable(ctx, t)
		fmt.Fprintf(&text, "%stable %s\n%s\n----\n\n", t.history(), t.name, t.sql())
	}
	fmt.Fprintf(&text, "query unordered\n%s\n----\n%s", s.trial.sql, s.expected())
	for _, t := range used {
		s.failure = errors.Join(s.failure, f.load(ctx, t))
	}
	return fmt.Sprintf("# %s\n%s", firstLine(s.failure), text.String())
}

// keeps reports whether a trial still fails, and if so adopts it.
func (s *shrinker) keeps(ctx context.Context, t trial, v variant) bool {
	_, _, err := s.compare(ctx, t, v)
	if err == nil || isRefusal(err) || isMismatch(err) != isMismatch(s.failure) {
		return false
	}
	s.trial, s.variant, s.failure = t, v, err
	return true
}

func (s *shrinker) shrinkTable(ctx context.Context, t table) table {
	t.columns = slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return c.name != "id" && !mentions(s.trial.sql, c.name) })
	try := func(simpler table) {
		if s.load(ctx, simpler) == nil && s.keeps(ctx, s.trial, s.variant) {
			t = simpler
		}
	}
	try(table{name: t.name, rows: t.rows, columns: t.columns, storage: asDataset, parts: 1})
	for step := (t.rows + 1) / 2; step > 0 && time.Now().Before(s.deadline); step /= 2 {
		smaller := t
		smaller.rows -= step
		try(smaller)
	}
	s.failure = errors.Join(s.failure, s.load(ctx, t))
	return t
}

func isMismatch(err error) bool {
	_, ok := errors.AsType[answer.Mismatch](err)
	return ok
}

func (s *shrinker) expected() string {
	rows, err := s.duckRows(s.trial.duckSQL())
	switch {
	case err != nil:
		return err.Error() + "\n"
	case len(rows) > maxShownRows:
		return fmt.Sprintf("(%d rows)\n", len(rows))
	}
	return answer.Format(rows, true)
}
