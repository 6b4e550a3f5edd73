package colpack_test

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/colpack/colpack"
)

// TestSQLIsConfinedToTheRegisteredTables tries each way to name a file, in each place where a
// query can stand.
func TestSQLIsConfinedToTheRegisteredTables(t *testing.T) {
	t.Chdir(t.TempDir())
	db := openDB(t, colpack.Options{})
	for _, path := range []string{"private.csv", "private.jsonl", "private.parquet", "private.arrow", "private.colpack"} {
		if _, err := db.SQL("select 'confidential' as word").Write(t.Context(), path); err != nil {
			t.Fatal(err)
		}
	}
	shared := t.TempDir()
	if _, err := db.SQL("select 1 as n").Write(t.Context(), filepath.Join(shared, "open.colpack")); err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(db.RegisterFolder(shared), db.Register("named", db.File("private.csv").Select(colpack.Lit(1).As("n")))); err != nil {
		t.Fatal(err)
	}
	files := func() (paths []string) {
		for _, root := range []string{".", shared} {
			if err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
				paths = append(paths, path)
				return err
			}); err != nil {
				t.Fatal(err)
			}
		}
		return paths
	}
	before := files()
	outside, err := filepath.Abs("private")
	if err != nil {
		t.Fatal(err)
	}
	if outside, err = filepath.Rel(shared, outside); err != nil {
		t.Fatal(err)
	}

	refused := func(what string, err error) {
		t.Helper()
		if !errors.Is(err, colpack.ErrDenied) && !errors.Is(err, colpack.ErrUnknownDataset) && !errors.Is(err, colpack.ErrUnsupported) ||
			strings.Contains(err.Error(), "confidential") {
			t.Errorf("%s: got %v, want a refusal", what, err)
		}
	}
	for _, source := range []string{
		"'private.csv'", `"private.csv"`, "private.csv", "private", "'private.colpack'", "'*.parquet'", "'absent.csv'", "'-'", `"` + outside + `"`,
		"read_csv('private.csv')", "read_csv_auto(['private.csv'])", "read_csv(concat('private', '.csv'))", "read_parquet('private.parquet')",
		"read_json('private.jsonl')", "read_ndjson('private.jsonl')", "read_arrow('private.arrow')", "read_lines('private.csv')",
	} {
		for _, place := range []string{
			"from #", "describe from #", "explain from #", "explain analyze from #", "with c as (from #) from c", "from open, lateral (from #)",
			"select (select count(*) from #) from named", "from open where exists (from #)", "from open limit (select count(*) from #)",
			"from open union all by name from #", "select 1; from #",
		} {
			query := strings.Replace(place, "#", source, 1)
			refused(query, db.Exec(t.Context(), query))
		}
		_, err := db.Table("open").Where("exists (from " + source + ")").Count(t.Context())
		refused("a frame's condition on "+source, err)
	}
	for _, statement := range []string{
		"copy open to 'out.csv'", "copy (select 1) to 'out.colpack'", "create table made as select 1", "create table 'made.colpack' (n integer)",
		"create temp table made as select 1", "create or replace view open as select 2", "insert into open values (2)", "insert into 'private.colpack' values ('x')",
		"delete from open", "delete from 'private.colpack'", "drop table open", "drop view named", "explain analyze delete from open",
	} {
		if err := db.Exec(t.Context(), statement); !errors.Is(err, colpack.ErrSyntax) {
			refused(statement, err)
		}
		if _, err := db.SQL(statement).Count(t.Context()); err == nil {
			t.Errorf("%s ran as a frame", statement)
		}
	}
	if got := rowsOf(t, db.SQL("select count(*), max(n) from (from open union all from named)")); got != "2 | 1" {
		t.Errorf("the registered tables give %s", got)
	}
	if after := files(); !slices.Equal(before, after) {
		t.Errorf("the files were %v, and are %v", before, after)
	}
}
