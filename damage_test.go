package colpack_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/colpack/colpack"
)

var exhaustive = flag.Bool("exhaustive", false, "try every damage and fault, and not a sample")

func succeed(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	succeed(t, err)
	return data
}

// answerOf gives the rows of f, a line each, and calls midway after the first.
func answerOf(t *testing.T, f *colpack.Frame, midway ...func()) (string, error) {
	var lines strings.Builder
	for row, err := range f.Rows(t.Context()) {
		if err != nil {
			return "", err
		}
		if lines.Len() == 0 && midway != nil {
			midway[0]()
		}
		lines.WriteString(row.String() + "\n")
	}
	return lines.String(), nil
}

func namesDamage(err error, path string) bool {
	return errors.Is(err, colpack.ErrCorrupt) && strings.Contains(err.Error(), path)
}

// TestDamageIsNamed flips each bit of each file of a dataset, and cuts it to each length.
func TestDamageIsNamed(t *testing.T) {
	path, db := filepath.Join(t.TempDir(), "t.colpack"), openDB(t, colpack.Options{TrustSQL: true})
	_, err := db.SQL("select i, nullif(i % 3, 0) / 4 as x, ['a', 'b' || i % 2] as tags from range(40) t(i)").Write(t.Context(), path)
	succeed(t, err, db.Exec(t.Context(), "delete from '"+path+"' where i in (3, 30)"), db.Close())
	read := func() (string, error) {
		db, err := colpack.Open(colpack.Options{Memory: colpack.MinMemory, Threads: 1, TempDir: path, TrustSQL: true})
		succeed(t, err)
		defer db.Close()
		return answerOf(t, db.SQL("from '"+path+"' where i > 1"))
	}
	want, err := read()
	manifests, _ := filepath.Glob(filepath.Join(path, "*.manifest"))
	data, _ := filepath.Glob(filepath.Join(path, "data", "*"))
	if succeed(t, err); len(manifests) != 1 || len(data) != 2 {
		t.Fatalf("the dataset has %v and %v", manifests, data)
	}
	for _, name := range append(manifests, data...) {
		sound := readFile(t, name)
		file, err := os.OpenFile(name, os.O_WRONLY, 0)
		succeed(t, err)
		try := func(damage string, err error) {
			succeed(t, err)
			if got, err := read(); got != want && !namesDamage(err, name) {
				t.Fatalf("%s, %s: got %v and\n%s", name, damage, err, got)
			}
			_, err = file.WriteAt(sound, 0)
			succeed(t, err)
		}
		step := 8*len(sound)/150 | 1
		if *exhaustive {
			step = 1
		}
		for bit := 0; bit < 8*len(sound); bit += step {
			_, err := file.WriteAt([]byte{sound[bit/8] ^ 1<<(bit%8)}, int64(bit/8))
			if try(fmt.Sprint("bit ", bit, " flipped"), err); bit%8 == 0 {
				try(fmt.Sprint("cut to ", bit/8), file.Truncate(int64(bit/8)))
			}
		}
		succeed(t, file.Close())
	}
}

// TestTruncationWhileMapped cuts a file whose blocks have all been checked, between two queries or
// within one. The rest of the page that holds the cut reads as zeros, and later pages fault.
func TestTruncationWhileMapped(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot be cut")
	}
	path := filepath.Join(t.TempDir(), "t.colpack")
	_, err := openDB(t, colpack.Options{}).SQL("select i * i * 48271 % 2147483647 as n from range(70000) t(i)").Write(t.Context(), path)
	succeed(t, err)
	names, _ := filepath.Glob(filepath.Join(path, "data", "*"))
	sound := readFile(t, names[0])
	lengths := []int{0, 4096, len(sound) / 2, len(sound) - 5000, len(sound) - 700, len(sound) - 1}
	for length := 1; *exhaustive && length < len(sound); length += 1 + (len(sound)-length)/200 {
		lengths = append(lengths, length)
	}
	for _, length := range lengths {
		for _, query := range []string{"select sum(n % 1000) from t", "select n from t where n % 64 = 1"} {
			succeed(t, os.WriteFile(names[0], sound, 0o666))
			db := openDB(t, colpack.Options{Memory: colpack.GB, Threads: 2})
			succeed(t, db.RegisterFolder(filepath.Dir(path)))
			want, err := answerOf(t, db.SQL(query))
			if succeed(t, err); runtime.GOOS == "linux" && !strings.Contains(string(readFile(t, "/proc/self/maps")), filepath.Base(names[0])) {
				t.Fatal("the file is not mapped")
			}
			cut := func() { succeed(t, os.Truncate(names[0], int64(length))) }
			for range 2 {
				if got, err := answerOf(t, db.SQL(query), cut); got != want && !namesDamage(err, names[0]) {
					t.Errorf("%s, cut to %d of %d bytes: got %v and %.20q", query, length, len(sound), err, got)
				}
			}
			succeed(t, db.ClaimWholeBudget(), db.Close())
		}
	}
}
