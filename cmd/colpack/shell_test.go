package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/colpack/colpack"
)

func TestCompletion(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("sales.csv", []byte("Net Amount,order,zip,z\x1b[2J\n1,2,3,4\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s := &shell{app: newApp(nil, io.Discard, io.Discard), db: must(colpack.Open(colpack.Options{TrustSQL: true}))(t)}
	defer s.db.Close()
	if err := s.db.Exec(t.Context(), "create view trips as select 1 as zone; create view z as select 1 as zeal"); err != nil {
		t.Fatal(err)
	}
	for entry, want := range map[string]string{
		"select ze|":                    "zeal",
		"select zo| from trips":         "zone",
		"select ze| from trips":         "",
		"select t.| from trips t":       "trips z zone",
		"select 1 from t|":              "trips",
		"select MEDI|":                  "median",
		"select 1 wher|":                "where",
		"from 'sa|":                     "sales.csv'",
		`select "n| from 'sales.csv'`:   `"Net Amount"`,
		`select "| from 'sales.csv'`:    `"Net Amount" "order"`,
		"select 1+zi| from 'sales.csv'": "zip",
		".ta|":                          ".tables",
	} {
		before, after, _ := strings.Cut(entry, "|")
		_, candidates := s.complete(t.Context(), before+after, before)
		var got []string
		for _, c := range candidates {
			got = append(got, c.text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", entry, got, want)
		}
	}
}

func TestHistoryIsPrivateAndBounded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	t.Setenv("COLPACK_HISTORY", path)
	if err := os.WriteFile(path, []byte(strings.Repeat("\"old\"\n", 3*keptEntries)), 0o644); err != nil {
		t.Fatal(err)
	}
	first := must(openHistory())(t)
	for _, entry := range []string{"select\n'\x1b';", " select 'secret';"} {
		must(first.Write(entry))(t)
	}
	second := must(openHistory())(t)
	if got := must(second.GetLine(second.Len() - 1))(t); got != "select\n'\\x1b';" {
		t.Errorf("the last entry is %q", got)
	}
	info := must(os.Stat(path))(t)
	if info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" || info.Size() > 7*keptEntries {
		t.Errorf("the file has the mode %v and %d bytes", info.Mode(), info.Size())
	}
}

func TestProgressMakesWayForOutput(t *testing.T) {
	var terminal strings.Builder
	out := &screen{Writer: &terminal}
	p := newProgress(out, out)
	p.update(colpack.Progress{Done: 1_500_000, Total: 6_000_000})
	p.draw(0)
	if shown := terminal.String(); !strings.Contains(shown, "25%") || !strings.Contains(shown, "1.5M rows, ") || !strings.HasSuffix(shown, "s left") {
		t.Errorf("got %q", shown)
	}
	terminal.Reset()
	fmt.Fprint(aboveProgress{p, &terminal, false}, "half a li")
	p.draw(0)
	if terminal.String() != clearLine+"half a li" {
		t.Errorf("got %q", terminal.String())
	}
}
