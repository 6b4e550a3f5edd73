package colpack_test

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/internal/tuning"
)

// TestSQLSuite runs the files of testdata/sql under settings that must not change
// an answer. Their directives are:
//
//	table NAME   writes a query's rows to a dataset, and names it
//	query        expects rows as CSV, with NULL for a line that would be blank
//	error        expects a message that contains the given text
//
// A query's rows are sorted if it is marked "unordered". Its answer is DuckDB's,
// which a test in bench/ checks and can fill in, unless it is marked "deliberate".
// engine/stage runs the same files in many tasks, but for the queries marked "local".
func TestSQLSuite(t *testing.T) {
	for _, variant := range []struct {
		name     string
		threads  int
		settings tuning.Settings
	}{
		{"default", 4, tuning.Settings{}},
		{"no-optimizer", 2, tuning.Settings{NoOptimizer: true}},
		{"no-pruning", 2, tuning.Settings{NoPruning: true}},
		{"spill", 3, tuning.Settings{ForceSpill: true}},
		{"one-thread", 1, tuning.Settings{}},
		{"odd-batches", 2, tuning.Settings{BatchRows: 333}},
	} {
		t.Run(variant.name, func(t *testing.T) {
			if testing.Short() && variant.threads < 3 {
				t.Skip("the race detector and emulation take only the variants with most workers")
			}
			t.Parallel()
			datadriven.Walk(t, filepath.Join("testdata", "sql"), func(t *testing.T, path string) {
				s := suiteFile{dir: t.TempDir()}
				s.db = openDB(t, colpack.Options{Threads: variant.threads, Memory: colpack.GB, TempDir: t.TempDir()})
				s.db.Tune(variant.settings)
				datadriven.RunTest(t, path, s.run)
			})
		})
	}
}

type suiteFile struct {
	db  *colpack.DB
	dir string
}

func (s suiteFile) run(t *testing.T, d *datadriven.TestData) string {
	var out string
	var err error
	switch d.Cmd {
	case "table":
		err = s.table(t, d.CmdArgs[0].Key, d.Input)
	case "query", "error":
		out, err = s.query(t, d.Input, d.HasArg("unordered"))
	default:
		d.Fatalf(t, "unknown directive %q", d.Cmd)
	}
	if err := s.db.ClaimWholeBudget(); err != nil {
		d.Fatalf(t, "%d bytes of the budget are still held: %v", s.db.HeldBytes(), err)
	}
	switch {
	case err == nil:
		return out
	case d.Cmd == "error" && strings.Contains(strings.ToLower(err.Error()), strings.TrimSpace(d.Expected)):
		return d.Expected
	}
	return "error: " + err.Error()
}

func (s suiteFile) table(t *testing.T, name, query string) error {
	path := filepath.Join(s.dir, name+".colpack")
	if _, err := s.db.SQL(query).Write(t.Context(), path, colpack.WriteOptions{Overwrite: true}); err != nil {
		return err
	}
	dataset, err := s.db.Dataset(path)
	if err != nil {
		return err
	}
	return s.db.Register(name, dataset.Frame())
}

func (s suiteFile) query(t *testing.T, query string, unordered bool) (string, error) {
	var csv strings.Builder
	if _, err := s.db.SQL(query).WriteTo(t.Context(), &csv, colpack.WriteOptions{NoHeader: true}); err != nil {
		return "", err
	}
	var lines []string
	for line := range strings.Lines(csv.String()) {
		lines = append(lines, cmp.Or(strings.TrimSuffix(line, "\n"), "NULL")+"\n")
	}
	if unordered {
		slices.Sort(lines)
	}
	return strings.Join(lines, ""), nil
}
