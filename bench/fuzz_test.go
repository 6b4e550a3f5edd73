package main

import "testing"

func TestRandomQueriesAgreeWithDuckDB(t *testing.T) {
	cmd := (&bench{}).command()
	cmd.SetArgs([]string{"fuzz", "--queries", "300", "--seed", "1", "--data", t.TempDir()})
	cmd.SetOut(t.Output())
	if err := cmd.ExecuteContext(t.Context()); err != nil {
		t.Fatal(err)
	}
}
