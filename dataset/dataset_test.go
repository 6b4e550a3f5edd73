package dataset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vfs"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, code fault.Code) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Errorf("got %v, want %s", err, code)
	}
}

// fixture is a place for one dataset, and a budget that must end up empty.
type fixture struct {
	t      *testing.T
	path   string
	budget *memory.Budget
	store  *Store
}

func newFixture(t *testing.T, limit int64) *fixture {
	f := &fixture{t: t, path: filepath.Join(t.TempDir(), "t.colpack"), budget: memory.NewBudget(limit)}
	f.store = NewStore(f.budget)
	t.Cleanup(func() {
		check(t, f.store.Close())
		if held := f.budget.Held(); held != 0 {
			t.Errorf("%d bytes are still held", held)
		}
		f.budget.Close()
	})
	return f
}

var twoColumns = types.Schema{{Name: "id", Type: types.Int64}, {Name: "name", Type: types.String}}

func rowsOf(ids ...int64) *vector.Batch {
	b := vector.NewBatch([]types.Type{types.Int64, types.String})
	b.Len = len(ids)
	copy(vector.Make[int64](b.Columns[0], b.Len), ids)
	for i, id := range ids {
		b.Columns[1].MakeStrings(b.Len)[i] = fmt.Sprint("name ", id%3)
	}
	return b
}

func (f *fixture) create(ctx context.Context, schema types.Schema, o WriteOptions) (*Writer, error) {
	o.Workers, o.Account = 2, f.budget.NewAccount("writer")
	return Create(ctx, f.path, schema, o)
}

func (f *fixture) writeAs(schema types.Schema, o WriteOptions, batches ...*vector.Batch) (Result, error) {
	w, err := f.create(f.t.Context(), schema, o)
	if err != nil {
		return Result{}, err
	}
	defer w.Close()
	for _, b := range batches {
		if err := w.Write(b); err != nil {
			return Result{}, err
		}
	}
	err = w.Commit()
	return w.Result(), err
}

func (f *fixture) write(mode Mode, ids ...int64) error {
	_, err := f.writeAs(twoColumns, WriteOptions{Mode: mode}, rowsOf(ids...))
	return err
}

// verify gives the sum of the first column of a sound dataset.
func (f *fixture) verify() (int64, error) {
	s, err := f.store.Open(vfs.FS{}, f.path)
	if err != nil {
		return 0, err
	}
	defer s.Close()
	total, _ := s.Columns[0].Total()
	return total.Sum.Int64(), s.Verify(f.t.Context(), 2)
}

func (f *fixture) wantSum(want int64) {
	f.t.Helper()
	if sum, err := f.verify(); sum != want || err != nil {
		f.t.Errorf("the sum is %d and the error %v, want %d", sum, err, want)
	}
}

// wantFiles lists the extensions of all that is in and beside the dataset.
func (f *fixture) wantFiles(want string) {
	f.t.Helper()
	var got []string
	root := filepath.Dir(f.path)
	check(f.t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if path != root {
			got = append(got, filepath.Ext(path))
		}
		return err
	}))
	if slices.Sort(got); strings.Join(got, "") != want {
		f.t.Errorf("found %q, want %s", got, want)
	}
}

const (
	oneFile     = ".chunks.colpack.lock.manifest"
	overwritten = ".chunks.colpack.lock.lock.manifest"
)

func TestModes(t *testing.T) {
	f := newFixture(t, 1<<30)
	_, err := f.verify()
	wantCode(t, err, fault.UnknownDataset)
	check(t, f.write(Append, 1, 2))
	wantCode(t, f.write(New, 4), fault.Exists)
	check(t, f.write(Append, 8))
	f.wantSum(11)
	check(t, f.write(Overwrite, 16))
	f.wantSum(16)
	f.wantFiles(overwritten)
	check(t, f.write(Overwrite))
	f.wantSum(0)
}

func TestOnlyDatasetsAndEmptyFoldersAreWritten(t *testing.T) {
	for _, name := range []string{"", "notes.txt", "data/notes.txt"} {
		f := newFixture(t, 1<<30)
		path := filepath.Join(f.path, name)
		check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte("mine"), 0o666)))
		for _, mode := range []Mode{New, Overwrite, Append} {
			wantCode(t, f.write(mode, 1), fault.Exists)
		}
		_, err := f.verify()
		wantCode(t, err, fault.UnknownDataset)
		if got := must(os.ReadFile(path)); string(got) != "mine" {
			t.Errorf("%s now holds %q", path, got)
		}
	}
	f := newFixture(t, 1<<30)
	check(t, os.Mkdir(f.path, 0o777))
	check(t, f.write(New, 1))
	f.wantFiles(oneFile)
}

func TestUncommittedRowsLeaveNothing(t *testing.T) {
	f := newFixture(t, 1<<30)
	abandon := func() {
		ctx, cancel := context.WithCancel(t.Context())
		w := must(f.create(ctx, twoColumns, WriteOptions{Mode: Overwrite, ChunkRows: 1, FileChunks: 2}))
		check(t, w.Write(rowsOf(1, 2, 3, 4, 5)))
		cancel()
		if err := w.Commit(); !errors.Is(err, context.Canceled) {
			t.Errorf("the commit gave %v", err)
		}
		check(t, w.Close())
	}
	abandon()
	f.wantFiles("")
	check(t, f.write(New, 7))
	abandon()
	f.wantFiles(oneFile)
	f.wantSum(7)
}

func TestLeavingsOfACrashAreRemoved(t *testing.T) {
	f := newFixture(t, 1<<30)
	for _, beside := range []bool{true, false} {
		dead := must(disk{vfs.FS{Context: t.Context()}}.newStage(f.path, !beside)).(*diskStage)
		check(t, errors.Join(os.WriteFile(dead.newFile(newID()+chunkSuffix), nil, 0o666), dead.owner.Close()))
		if !beside {
			check(t, os.WriteFile(filepath.Join(f.path, dataFolder, newID()+chunkSuffix), nil, 0o666))
			check(t, os.Remove(filepath.Join(dead.path, lockName))) // as a crash while it was being removed may
		}
		check(t, f.write(Overwrite, 1))
		f.wantFiles(map[bool]string{true: oneFile, false: overwritten}[beside])
	}
}

func TestSnapshotOutlivesOverwrite(t *testing.T) {
	f := newFixture(t, 1<<30)
	check(t, f.write(New, 1))
	old := must(f.store.Open(vfs.FS{}, f.path))
	check(t, errors.Join(f.write(Overwrite, 2), f.write(Overwrite, 3)))
	check(t, old.Verify(t.Context(), 1))
	f.wantSum(3)
	check(t, errors.Join(old.Close(), f.write(Overwrite, 4)))
	f.wantFiles(overwritten)
}

func TestDatasetMadeAgainIsReadAgain(t *testing.T) {
	f := newFixture(t, 1<<30)
	for id := range int64(3) {
		check(t, errors.Join(os.RemoveAll(f.path), f.write(New, id)))
		f.wantSum(id)
	}
}

func TestConcurrentWritersAllLand(t *testing.T) {
	f := newFixture(t, 1<<30)
	var group errgroup.Group
	for range 4 {
		group.Go(func() error {
			for range 5 {
				if err := f.write(Append, 1); err != nil {
					return err
				}
				if _, err := f.verify(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	check(t, group.Wait())
	f.wantSum(20)
}

func TestOneOfTwoNewDatasetsWins(t *testing.T) {
	f := newFixture(t, 1<<30)
	late := must(f.create(t.Context(), twoColumns, WriteOptions{}))
	check(t, errors.Join(late.Write(rowsOf(1)), f.write(New, 2)))
	wantCode(t, late.Commit(), fault.Exists)
	check(t, late.Close())
	f.wantSum(2)
	f.wantFiles(oneFile)
}

func TestRetriesAddNothing(t *testing.T) {
	f := newFixture(t, 1<<30)
	source := filepath.Join(t.TempDir(), "day.csv")
	receipt := func(text string) Receipt {
		check(t, os.WriteFile(source, []byte(text), 0o666))
		return must(ReceiptOf(t.Context(), vfs.FS{}, source))
	}
	for i, step := range []struct {
		options  WriteOptions
		ids      []int64
		repeated bool
		code     fault.Code
	}{
		{options: WriteOptions{BatchKey: "monday"}, ids: []int64{1, 2}},
		{options: WriteOptions{BatchKey: "monday"}, ids: []int64{2, 1}, repeated: true},
		{options: WriteOptions{BatchKey: "monday"}, ids: []int64{0, 3}, code: fault.Conflict},
		{options: WriteOptions{Sources: []Receipt{receipt("a")}}, ids: []int64{10}},
		{options: WriteOptions{Sources: []Receipt{receipt("a")}}, ids: []int64{10}, repeated: true},
		{options: WriteOptions{Sources: []Receipt{receipt("a"), receipt("b")}}, ids: []int64{10, 100}, code: fault.Conflict},
		{options: WriteOptions{Sources: []Receipt{receipt("b")}}, ids: []int64{100}},
	} {
		step.options.Mode = Append
		result, err := f.writeAs(twoColumns, step.options, rowsOf(step.ids...))
		if step.code != "" {
			wantCode(t, err, step.code)
		} else if err != nil || result.Repeated != step.repeated {
			t.Errorf("step %d gave %+v and %v", i, result, err)
		}
	}
	f.wantSum(113)
}

func TestAppendRefusesWhatWouldChangeValues(t *testing.T) {
	f := newFixture(t, 1<<30)
	check(t, f.write(New, 1))
	_, err := f.writeAs(types.Schema{{Name: "id", Type: types.Float64}}, WriteOptions{Mode: Append})
	wantCode(t, err, fault.TypeMismatch)
	renamed := types.Schema{twoColumns[0], {Name: "title", Type: types.String}}
	_, err = f.writeAs(renamed, WriteOptions{Mode: Append}, rowsOf(2))
	wantCode(t, err, fault.TypeMismatch)
	must(f.writeAs(renamed, WriteOptions{Mode: Append, AllowRename: true}, rowsOf(2)))
	f.wantSum(3)

	appendOne := func(t types.Type, n int64) error {
		b := &vector.Batch{Len: 1, Columns: []*vector.Vector{vector.Of(t, types.IntOf(t, n))}}
		_, err := f.writeAs(types.Schema{{Name: "at", Type: t}}, WriteOptions{Mode: Append, AllowRename: true}, b)
		return err
	}
	check(t, errors.Join(appendOne(types.TimestampOf(types.Seconds, false), 1e11), appendOne(types.Timestamp, 1)))
	wantCode(t, appendOne(types.TimestampOf(types.Nanoseconds, false), 1), fault.Overflow)
	f.wantSum(3)
}

func TestWiden(t *testing.T) {
	for _, c := range []struct {
		a, b types.Type
		want string
	}{
		{types.Int32, types.Int64, "BIGINT"}, {types.Uint32, types.Int8, "BIGINT"}, {types.Uint64, types.Int8, "HUGEINT"},
		{types.Int16, types.Decimal(3, 2), "DECIMAL(7,2)"}, {types.Decimal(10, 1), types.Decimal(5, 4), "DECIMAL(13,4)"},
		{types.Float32, types.Float64, "DOUBLE"}, {types.Null, types.List(types.Date), "DATE[]"},
		{types.HugeInt, types.Decimal(3, 2), ""}, {types.Decimal(38, 0), types.Decimal(2, 1), ""},
		{types.Int32, types.Float64, ""}, {types.Date, types.String, ""}, {types.Timestamp, types.TimestampTZ, ""},
	} {
		for _, pair := range [][2]types.Type{{c.a, c.b}, {c.b, c.a}} {
			if got, ok := widen(pair[0], pair[1]); ok != (c.want != "") || ok && got.String() != c.want {
				t.Errorf("%v widen to %s, %v; want %q", pair, got, ok, c.want)
			}
		}
	}
}

func TestEveryTypeSurvivesTheManifest(t *testing.T) {
	f := newFixture(t, 1<<30)
	var schema types.Schema
	for i, column := range []types.Type{
		types.Null, types.Bool, types.Uint64, types.Float32, types.Decimal(30, 4), types.Time, types.Interval, types.UUID, types.Binary,
		types.TimestampOf(types.Nanoseconds, true), types.Categorical([]string{"low", "high"}),
		types.Map(types.String, types.List(types.Struct(types.Field{Name: "x", Type: types.Int8}))),
	} {
		schema = append(schema, types.Field{Name: fmt.Sprint("c ", i), Type: column})
	}
	b := &vector.Batch{Len: 3}
	for _, field := range schema {
		v := vector.New(field.Type)
		v.SetConstant(types.NullOf(field.Type), b.Len)
		b.Columns = append(b.Columns, v)
	}
	must(f.writeAs(schema, WriteOptions{}, b))
	f.wantSum(0)
	if got := must(readLatest(vfs.FS{}, f.path)).Schema(); fmt.Sprint(got) != fmt.Sprint(schema) {
		t.Errorf("got %v, want %v", got, schema)
	}
}

// Each byte of a dataset is either checked or padding.
func TestVerifyFindsDamage(t *testing.T) {
	f := newFixture(t, 1<<30)
	must(f.writeAs(twoColumns, WriteOptions{ChunkRows: 3}, rowsOf(1, 20, 300, 4000, 5)))
	for _, pattern := range []string{"*" + manifestSuffix, "data/*"} {
		path := must(filepath.Glob(filepath.Join(f.path, pattern)))[0]
		sound := must(os.ReadFile(path))
		file, unchecked := must(os.OpenFile(path, os.O_WRONLY, 0)), 0
		for at, b := range sound {
			must(file.WriteAt([]byte{b ^ 4}, int64(at)))
			if _, err := f.verify(); err == nil && b == 0 {
				unchecked++
			} else if !errors.Is(err, fault.Corrupt) {
				t.Fatalf("damage to byte %d of %s gave %v", at, path, err)
			}
			must(file.WriteAt([]byte{b}, int64(at)))
		}
		if unchecked > 64+2*7 {
			t.Errorf("%d bytes of %s are not checked", unchecked, path)
		}
		check(t, errors.Join(file.Truncate(int64(len(sound)/2)), file.Close()))
		_, err := f.verify()
		wantCode(t, err, fault.Corrupt)
		check(t, os.WriteFile(path, sound, 0o666))
	}
	check(t, os.RemoveAll(filepath.Join(f.path, dataFolder)))
	_, err := f.verify()
	wantCode(t, err, fault.Corrupt)
}

func TestNewerFormatIsRefused(t *testing.T) {
	f := newFixture(t, 1<<30)
	check(t, f.write(New, 1))
	path := filepath.Join(f.path, manifestName(1))
	data := must(os.ReadFile(path))
	le.PutUint32(data[checksumEnd:], FormatVersion+1)
	le.PutUint64(data[len(manifestMagic):], xxh3.Hash(data[checksumEnd:]))
	check(t, os.WriteFile(path, data, 0o666))
	_, err := f.verify()
	wantCode(t, err, fault.NewerFormat)
	wantCode(t, f.write(Append, 1), fault.NewerFormat)
}

func TestWideRowsMakeShortChunks(t *testing.T) {
	f := newFixture(t, 16<<20)
	b := rowsOf(make([]int64, 5000)...)
	b.Columns[1].SetConstant(types.TextOf(types.String, strings.Repeat("wide", 1000)), b.Len)
	must(f.writeAs(twoColumns, WriteOptions{}, b))
	s := must(f.store.Open(vfs.FS{}, f.path))
	defer s.Close()
	info := must(s.Inspect(t.Context(), 2))
	if name := info.Columns[1]; info.Rows != 5000 || info.Chunks < 20 || info.Chunks > 40 || name.Distinct != 1 || info.Columns[0].Encodings["constant"] != info.Chunks {
		t.Errorf("got %+v", info)
	}
}
