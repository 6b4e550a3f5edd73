package main

import (
	"path/filepath"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/colpack/colpack/bench/internal/answer"
	"github.com/colpack/colpack/bench/internal/duck"
)

// TestSuiteHoldsDuckDBsAnswers checks the SQL suite itself, or with -rewrite
// fills in its answers. The root package runs it against colpack.
func TestSuiteHoldsDuckDBsAnswers(t *testing.T) {
	datadriven.Walk(t, "../testdata/sql", func(t *testing.T, path string) {
		db, err := duck.Open(duck.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		result := filepath.Join(t.TempDir(), "result.csv")
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.HasArg("deliberate") {
				return d.Expected
			}
			if d.Cmd == "table" {
				if err := db.Exec("create or replace table " + d.CmdArgs[0].Key + " as " + d.Input); err != nil {
					d.Fatalf(t, "%v", err)
				}
				return ""
			}
			err := db.WriteCSV(d.Input, result)
			if (err != nil) != (d.Cmd == "error") {
				d.Fatalf(t, "%s gave the error %v", d.Cmd, err)
			}
			if err != nil {
				return d.Expected
			}
			rows, err := answer.Read(result)
			if err != nil {
				t.Fatal(err)
			}
			return answer.Format(rows, d.HasArg("unordered"))
		})
	})
}
