package answer

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/colpack/colpack/bench/internal/duck"
)

func TestCheck(t *testing.T) {
	db, err := duck.Open(duck.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	const names = "select v from (values (1, 'a'), (2, 'b'), (2, 'c'), (2, 'd'), (3, 'e')) t(k, v) "
	for _, c := range []struct {
		query, ours string
		right       bool
	}{
		{names, "e\nd\nc\nb\na\n", true},
		{names, "e\nd\nc\nb\nb\n", false},
		{names, "a\nb\nc\nd\n", false},
		{names + "order by k", "a\nd\nb\nc\ne\n", true},
		{names + "order by k", "b\na\nc\nd\ne\n", false},
		{names + "order by all", "a\nc\nb\nd\ne\n", false},
		{names + "order by k limit 2;", "a\nd\n", true},
		{names + "order by k limit 2", "a\ne\n", false},
		{names + "order by k limit 3", "a\nd\nd\n", false},
		{names + "order by k limit 2 offset 3", "b\ne\n", true},
		{names + "order by k limit 2 offset 3", "b\nc\n", false},
		{names + "limit 1", "e\n", true},
		{names + "limit 1", "f\n", false},
		{"from (" + names + "order by k)", "e\nd\nc\nb\na\n", true},
		{"select 1 / 3", "0.33333333333334\n", true},
		{"select 1 / 3", "0.33334\n", false},
		{"select 0 / 0", "nan\n", true},
		{"select 1 / 0", "-inf\n", false},
		{"select 1 / 0", "1e308\n", false},
		{"select 1.50", "1.5\n", false},
		{"select ''", "\n", false},
		{"select null::double", "0\n", false},
		{"select 1", "1,1\n", false},
		{"select 'a,\"' || chr(10), null, 'x'", "\"a,\"\"\n\",,\"x\"\n", true},
	} {
		dir := t.TempDir()
		ours, theirs := filepath.Join(dir, "ours.csv"), filepath.Join(dir, "duck.csv")
		if err := errors.Join(os.WriteFile(ours, []byte("header\n"+c.ours), 0o600), db.WriteCSV(c.query, theirs)); err != nil {
			t.Fatal(err)
		}
		err := Check(db, c.query, ours, theirs)
		if _, wrong := errors.AsType[Mismatch](err); wrong == c.right || c.right && err != nil {
			t.Errorf("%s with %q: got %v, want right = %v", c.query, c.ours, err, c.right)
		}
	}
}
