package fuzz

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/colpack/colpack/bench/internal/answer"
	"github.com/colpack/colpack/internal/tuning"
)

const (
	queryTimeout  = time.Minute
	oracleTimeout = 20 * time.Second // DuckDB has been seen to hang; the query then counts as refused
)

// refusal is the error for a query that DuckDB does not answer.
type refusal struct{ error }

func isRefusal(err error) bool {
	_, ok := errors.AsType[refusal](err)
	return ok
}

// isAboutValues tells a value that cannot be computed from a query that DuckDB does not accept.
func isAboutValues(err error) bool {
	// It lacks some casts, and takes some timestamps through nanoseconds, which have a short range.
	if strings.Contains(err.Error(), "Unimplemented") || strings.Contains(err.Error(), "to higher precision") {
		return false
	}
	return slices.ContainsFunc([]string{"Out of Range", "Conversion", "Invalid Input"}, func(class string) bool {
		return strings.HasPrefix(err.Error(), "DuckDB: "+class)
	})
}

// answer gives colpack's rows as CSV.
func (e *engines) answer(ctx context.Context, t trial, v variant) ([]byte, error) {
	ctx, cancel := context.WithTimeout(tuning.With(ctx, v.settings), queryTimeout)
	defer cancel()
	db := e.ours[v.db]
	rows := db.SQL(t.sql)
	if t.frame != nil {
		rows = t.frame(db)
	}
	var csv bytes.Buffer
	_, err := rows.WriteTo(ctx, &csv)
	return csv.Bytes(), err
}

// compare runs a trial in each variant, and says whether its answer has rows. On
// a failure, the variant is the one that failed.
func (e *engines) compare(ctx context.Context, t trial, variants ...variant) (empty bool, _ variant, _ error) {
	query := t.duckSQL()
	if err := e.ask(query); err != nil {
		return false, variants[0], refusal{err}
	}
	for _, v := range variants {
		got, failure := e.answer(ctx, t, v)
		answered := failure == nil
		if answered {
			if empty, failure = e.check(t, got); failure == nil {
				continue
			}
		}
		// DuckDB's optimizer has faults of its own, and can drop an expression that
		// overflows. So its plain plan has the last word.
		if err := e.duck.Exec("pragma disable_optimizer"); err != nil {
			return false, v, err
		}
		if err := e.ask(query); err != nil {
			failure = refusal{err}
		} else if answered {
			empty, failure = e.check(t, got)
		}
		if err := errors.Join(failure, e.duck.Exec("pragma enable_optimizer")); err != nil {
			return false, v, err
		}
	}
	return empty, variants[0], nil
}

// check compares an answer with DuckDB's last. Most are the same lines, which spares more questions.
func (e *engines) check(t trial, got []byte) (empty bool, _ error) {
	want, err := os.ReadFile(e.duckPath())
	if err != nil {
		return false, err
	}
	lines := func(csv []byte) []string {
		rows := strings.Split(string(csv), "\n")[1:]
		if !t.inOrder && !answer.IsOrdered(t.sql) {
			slices.Sort(rows)
		}
		return rows
	}
	wanted := lines(want)
	if empty = len(wanted) == 1; slices.Equal(lines(got), wanted) {
		return empty, nil
	}
	path := filepath.Join(e.dir, "ours.csv")
	defer os.Remove(path)
	if err := os.WriteFile(path, got, 0o600); err != nil {
		return false, err
	}
	if !t.inOrder {
		return empty, answer.Check(e.duck, t.duckSQL(), path, e.duckPath())
	}
	tolerances, err := e.duck.Tolerances(t.duckSQL())
	if err != nil {
		return false, err
	}
	return empty, answer.CheckInOrder(tolerances, path, e.duckPath())
}

// compareByRow is for a probe that fails in DuckDB. It compares the rows that have
// a value, and then expects one of the others to fail in both engines or in neither.
func (e *engines) compareByRow(ctx context.Context, t trial, v variant, d *dice) (trial, error) {
	rows, err := e.duckRows(trial{sql: fmt.Sprintf("select id, try(%s) is null from %s", t.probe.call, t.probe.table)}.duckSQL())
	if err != nil {
		return t, refusal{err}
	}
	ids := map[string][]string{}
	for _, row := range rows {
		ids[row[1]] = append(ids[row[1]], row[0])
	}
	only := func(ids ...string) trial {
		part := t
		part.sql = strings.TrimSuffix(t.sql, t.probe.table) + "(from " + t.probe.table + " where id in (" + strings.Join(ids, ", ") + ") limit 9999)"
		return part
	}
	if good := ids["false"]; len(good) > 0 {
		if _, _, err := e.compare(ctx, only(good...), v); err != nil {
			return only(good...), err
		}
	}
	if len(ids["true"]) == 0 {
		return t, nil
	}
	one := only(pick(d, ids["true"]...))
	_, _, err = e.compare(ctx, one, v)
	if !isRefusal(err) || !isAboutValues(err) {
		return one, err
	}
	if got, failure := e.answer(ctx, one, v); failure == nil {
		_, row, _ := strings.Cut(strings.TrimSpace(string(got)), "\n")
		if strings.HasSuffix(row, "BOOLEAN") && strings.Contains(err.Error(), "to type DECIMAL(38") {
			return one, err // we compare with a constant exactly, where DuckDB finds no common type
		}
		return one, answer.Mismatch(fmt.Sprintf("(%s), want %v", row, err))
	}
	return one, nil
}
