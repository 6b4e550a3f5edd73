package s3_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/colpack/colpack"
)

func TestEachFormatGoesThereAndBack(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"a.csv", "a b+%ü.csv.gz", "a.jsonl.zst", "a.parquet", "a.arrow"} {
		f.check(f.exec("copy (select range as id, 'n' || range as name from range(5000)) to '@/" + name + "'"))
		f.want("select sum(id), max(name) from '@/"+name+"'", "12497500,n999")
	}
	_, err := f.db.SQL("select 1").Write(t.Context(), f.at("@/a.csv"), colpack.WriteOptions{})
	f.wantError(err, colpack.ErrExists, "exists already")
	f.wantError(f.exec("copy (select (range || 'x')::int from range(9)) to '@/a.csv'"), colpack.ErrBadValue, "")
	f.want("select count(*) from '@/a.csv'", "5000")
}

func TestGlobsAndFoldersAreAsOnADisk(t *testing.T) {
	f, local := newFixture(t), t.TempDir()
	for _, name := range strings.Fields("a.csv b.csv [b].csv .c.csv _d.csv k=1/a.csv k=1/_SUCCESS k=1.5/a.csv k=2/x/b.csv k=2/_tmp/c.csv k=2/.x/c.csv z/notes.txt") {
		path := filepath.Join(local, name)
		f.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte("name,n\n"+name+",1\n"), 0o666)))
	}
	f.copyFolder(local)
	for _, pattern := range []string{"", "/", "/*.csv", "/?.csv", "/[b].csv", "/[ab].csv", "/.*.csv", "/k=2", "/k=*", "/*/a.csv", "/**", "/**/b.csv", "/**.csv", "/k=2/**/*.csv", "/z", "/*.tsv", "/[a"} {
		got, want := f.answer(f.db.File(f.folder+pattern)), f.answer(f.db.File(local+pattern))
		if got != strings.ReplaceAll(want, local, f.folder) {
			t.Errorf("%s gave %s\nwant %s", pattern, got, want)
		}
	}
}

func TestAppendSkipsHeldObjectsAndSetsRowsAside(t *testing.T) {
	f := newFixture(t)
	f.put("@/in/a.csv", "id,n\n1,1\n2,2\n3,3,3\n")
	read := colpack.ReadOptions{Settings: map[string][]string{"rejects": {f.at("@/bad.csv")}, "max-rejects": {"50%"}}}
	for _, held := range []int{0, 1} {
		if written := must(f.db.FileWith(read, f.at("@/in")).Write(t.Context(), f.at("@/t.colpack"), appending)); len(written.Held) != held {
			t.Errorf("it left out %v", written.Held)
		}
	}
	f.want("select id from '@/t.colpack'", "1 2")
	f.want("select line from '@/bad.csv'", "4")
}

func TestPathsNeedTrustAndAClient(t *testing.T) {
	f := newFixture(t)
	f.check(f.write(0, 1, appending))
	used := f.measure()
	f.db = f.open(colpack.Options{S3: f.client})
	for _, script := range []string{"from '@/t.colpack'", "from read_csv('@/*.csv')", "describe '@/t.colpack'", "copy (select 1) to '@/a.csv'", "delete from '@/t.colpack'"} {
		f.wantError(f.exec(script), colpack.ErrDenied, "TrustSQL")
	}
	f.db = f.open(colpack.Options{TrustSQL: true})
	for _, script := range []string{"from '@/t.colpack'", "from '@/*.csv'", "copy (select 1) to '@/a.csv'", "copy (select 1) to '@/u.colpack'", "delete from '@/t.colpack'"} {
		f.wantError(f.exec(script), colpack.ErrInvalidArgument, "Options.S3")
	}
	if n := used.requests.Load(); n > 0 {
		t.Errorf("%d requests were sent", n)
	}
}
