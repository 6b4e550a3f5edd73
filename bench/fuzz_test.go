package main

import "testing"

func TestRandomQueriesAgreeWithDuckDB(t *testing.T) {
	// The last of these seeds has a large table.
	cmd := (&bench{}).command()
	cmd.SetArgs([]string{"fuzz", "--queries", "850", "--seed", "2", "--variants", "2", "--data", t.TempDir()})
	cmd.SetOut(t.Output())
	if err := cmd.ExecuteContext(t.Context()); err != nil {
		t.Fatal(err)
	}
}
