package encoding

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// column is rows that should draw one encoding.
type column struct {
	name, encoding string
	t              types.Type
	value          func(rng *rand.Rand, row int) types.Value
}

func intColumn(name, encoding string, value func(*rand.Rand, int64) int64) column {
	return column{name, encoding, types.Int64, func(rng *rand.Rand, row int) types.Value {
		return types.IntOf(types.Int64, value(rng, int64(row)))
	}}
}

func floatColumn(name, encoding string, t types.Type, value func(*rand.Rand) float64) column {
	return column{name, encoding, t, func(rng *rand.Rand, _ int) types.Value { return types.FloatOf(t, value(rng)) }}
}

func textColumn(name, encoding string, value func(*rand.Rand, int) string) column {
	return column{name, encoding, types.String, func(rng *rand.Rand, row int) types.Value {
		return types.TextOf(types.String, value(rng, row))
	}}
}

func scatter(n int) int64 { return int64(kernels.HashOne(int64(n), 1)) }

func sentence(rng *rand.Rand, _ int) string {
	words := strings.Fields("a the column of every chunk is packed into \x00 narrow lanes unless something else wins clearly")
	var text strings.Builder
	for range rng.IntN(14) {
		text.WriteString(words[rng.IntN(len(words))] + " ")
	}
	return text.String()
}

func noise(rng *rand.Rand, _ int) string {
	bytes := make([]byte, rng.IntN(20))
	for i := range bytes {
		bytes[i] = byte(rng.Uint32())
	}
	return string(bytes)
}

func rarely[T any](rng *rand.Rand, usual T, rare ...T) T {
	if rng.IntN(300) == 0 {
		return rare[rng.IntN(len(rare))]
	}
	return usual
}

var (
	pointType = types.Struct(types.Field{Name: "id", Type: types.Int64}, types.Field{Name: "tags", Type: types.List(types.String)})
	mapType   = types.Map(types.String, types.Float64)
)

// anyValue makes a value of a nested type, with NULLs at every level.
func anyValue(rng *rand.Rand, t types.Type) types.Value {
	if rng.IntN(8) == 0 {
		return types.NullOf(t)
	}
	var items []types.Value
	switch t.Class() {
	case types.Exact:
		return types.IntOf(t, rng.Int64N(1000))
	case types.Float:
		return types.FloatOf(t, float64(rng.IntN(100))/4)
	case types.Text:
		return types.TextOf(t, fmt.Sprint("tag", rng.IntN(9)))
	case types.Repeated:
		for range rng.IntN(4) {
			items = append(items, anyValue(rng, t.Element()))
		}
	case types.Record:
		for _, f := range t.Fields() {
			items = append(items, anyValue(rng, f.Type))
		}
	}
	return types.NestedOf(t, items)
}

func nestedColumn(name, encoding string, t types.Type) column {
	return column{name, encoding, t, func(rng *rand.Rand, _ int) types.Value { return anyValue(rng, t) }}
}

var columns = []column{
	intColumn("constant", "constant", func(*rand.Rand, int64) int64 { return math.MinInt64 }),
	intColumn("bytes", "packed", func(rng *rand.Rand, _ int64) int64 { return rng.Int64N(256) - 9 }),
	intColumn("hundreds", "packed", func(rng *rand.Rand, _ int64) int64 { return 100 + 100*rng.Int64N(50) }),
	intColumn("27 bits", "packed", func(rng *rand.Rand, _ int64) int64 { return rng.Int64N(1e8) }),
	intColumn("45 bits", "packed", func(rng *rand.Rand, _ int64) int64 { return -rng.Int64N(1 << 45) }),
	intColumn("64 bits", "packed", func(rng *rand.Rand, _ int64) int64 { return int64(rng.Uint64()) }),
	intColumn("extremes", "packed", func(rng *rand.Rand, _ int64) int64 { return math.MaxInt64 + rng.Int64N(2) }),
	intColumn("keys", "delta", func(rng *rand.Rand, row int64) int64 { return 3*row + rng.Int64N(3) }),
	intColumn("countdown", "delta", func(_ *rand.Rand, row int64) int64 { return math.MaxInt64 - row*1e12 }),
	intColumn("seconds", "delta", func(rng *rand.Rand, row int64) int64 { return (row + rng.Int64N(4)) * 1e6 }),
	intColumn("cycles", "delta", func(rng *rand.Rand, row int64) int64 { return row%1111*9 + rng.Int64N(2) }),
	intColumn("coupons", "sparse", func(rng *rand.Rand, _ int64) int64 { return rng.Int64N(5) / 4 * rng.Int64N(1e6) }),
	intColumn("days", "runs", func(_ *rand.Rand, row int64) int64 { return row / 700 }),
	intColumn("sessions", "runs", func(_ *rand.Rand, row int64) int64 { return scatter(int(row / 5)) }),
	intColumn("outliers", "patched", func(rng *rand.Rand, _ int64) int64 { return rarely(rng, rng.Int64N(99), -1<<62, 1e15+1) }),
	intColumn("ids", "dictionary", func(rng *rand.Rand, _ int64) int64 { return scatter(rng.IntN(600)) }),
	{"uuids", "wide", types.UUID, func(rng *rand.Rand, _ int) types.Value {
		return types.WideOf(types.UUID, types.Int128{Lo: rng.Uint64(), Hi: int64(rng.Uint64())})
	}},
	{"wide ids", "dictionary", types.HugeInt, func(rng *rand.Rand, row int) types.Value {
		return types.WideOf(types.HugeInt, types.Int128{Lo: uint64(scatter(rng.IntN(40))) >> 1, Hi: int64(row / 4000)})
	}},
	{"nulls", "null", types.String, func(*rand.Rand, int) types.Value { return types.NullOf(types.String) }},
	floatColumn("prices", "alp", types.Float64, func(rng *rand.Rand) float64 {
		return rarely(rng, float64(rng.IntN(1e7))/100, math.NaN(), math.Inf(-1), math.Copysign(0, -1), math.Pi, 1e300)
	}),
	floatColumn("single prices", "alp", types.Float32, func(rng *rand.Rand) float64 { return float64(float32(rng.IntN(4000)) / 10) }),
	floatColumn("doubles", "float", types.Float64, (*rand.Rand).NormFloat64),
	floatColumn("singles", "float", types.Float32, func(rng *rand.Rand) float64 { return float64(float32(rng.NormFloat64())) }),
	floatColumn("huge", "float", types.Float64, func(*rand.Rand) float64 { return 1e300 }),
	floatColumn("roots", "dictionary", types.Float64, func(rng *rand.Rand) float64 { return math.Sqrt(float64(rng.IntN(50))) }),
	textColumn("empty", "dictionary", func(*rand.Rand, int) string { return "" }),
	textColumn("labels", "dictionary", func(rng *rand.Rand, _ int) string { return fmt.Sprint("label ", rng.IntN(7)) }),
	textColumn("drifting labels", "dictionary", func(rng *rand.Rand, row int) string {
		return fmt.Sprint("https://example.com/catalogue/", row/4+rng.IntN(9))
	}),
	textColumn("sentences", "tokens", sentence),
	textColumn("noise", "plain", noise),
	textColumn("documents", "zstd", func(_ *rand.Rand, row int) string {
		return fmt.Sprint(row, noise(rand.New(rand.NewPCG(uint64(row/50), 0)), 0), scatter(row/50), scatter(row/50+1), scatter(-row/50))
	}),
	nestedColumn("structs", "struct", pointType),
	nestedColumn("lists", "list", types.List(pointType)),
	nestedColumn("maps", "list", mapType),
}

// file is the encoded blocks of one column, and the rows that they hold.
type file struct {
	t      types.Type
	rows   [][]types.Value
	blocks [][]byte
	shared []byte
}

func withPadding(data []byte) []byte {
	return append(slices.Clone(data), make([]byte, kernels.Padding)...)[:len(data)]
}

func (c column) encode(options Options, nullOdds int, blockRows ...int) file {
	var scratch Scratch
	rng, f, e, row := rand.New(rand.NewPCG(2, 3)), file{t: c.t}, NewEncoder(c.t, options), 0
	for _, count := range blockRows {
		values := make([]types.Value, count)
		for i := range values {
			if values[i] = c.value(rng, row); nullOdds > 0 && (rng.IntN(nullOdds) == 0 || row/200 == 1) {
				values[i] = types.NullOf(c.t)
			}
			row++
		}
		f.rows, f.blocks = append(f.rows, values), append(f.blocks, withPadding(e.Append(nil, vector.Of(c.t, values...), &scratch)))
	}
	f.shared = withPadding(e.Finish(nil, &scratch))
	return f
}

func (f file) open(i int) (Block, error) {
	shared, err := OpenShared(f.t, f.shared)
	if err != nil {
		return Block{}, err
	}
	if err := shared.Validate(); err != nil {
		return Block{}, err
	}
	b := Open(f.t, f.blocks[i], len(f.rows[i]), shared)
	return b, b.Validate()
}

func (f file) mustOpen(t testing.TB, i int) Block {
	t.Helper()
	b, err := f.open(i)
	if err != nil {
		t.Fatalf("block %d: %v", i, err)
	}
	return b
}

func identical(a, b types.Value) bool {
	return a.Valid == b.Valid && a.Int == b.Int && math.Float64bits(a.Float) == math.Float64bits(b.Float) &&
		a.Text == b.Text && slices.EqualFunc(a.Items, b.Items, identical)
}

// someRows picks a range and about one in every odds of its rows.
func someRows(rng *rand.Rand, rows, odds int) (start, end int, mask vector.Mask) {
	start, end = rng.IntN(rows)&^63, rows
	if rng.IntN(2) == 0 {
		start, end = 0, 1+rng.IntN(rows)
	}
	mask = mask.None(end - start)
	for i := range end - start {
		if rng.IntN(odds) == 0 {
			mask.Set(i)
		}
	}
	return start, end, mask
}

func checkDecoded(t *testing.T, got *vector.Vector, rows []types.Value, mask vector.Mask) {
	t.Helper()
	if got.Len != mask.Count() {
		t.Fatalf("got %d rows, want %d", got.Len, mask.Count())
	}
	for i, row := range mask.Indexes(nil) {
		if value := got.Value(i); !identical(value, rows[row]) {
			t.Fatalf("row %d is %v, want %v", row, value, rows[row])
		}
	}
	if got.Form == vector.Coded || got.Type.Class() == types.Exact && got.Width <= 8 {
		if lo, hi := got.MinMax(nil); got.Len > 0 && (lo < got.Min || hi > got.Max) {
			t.Fatalf("lanes from %d to %d are outside the bounds %d and %d", lo, hi, got.Min, got.Max)
		}
	}
}

func someTests(rng *rand.Rand, rows []types.Value) []*predicate.Test {
	tests := []*predicate.Test{{}, {Nulls: true, NoValues: true}}
	a, b := rows[rng.IntN(len(rows))], rows[rng.IntN(len(rows))]
	if !a.Valid || !b.Valid {
		return tests
	}
	if types.Compare(a, b) > 0 {
		a, b = b, a
	}
	return append(tests, &predicate.Test{Low: a, High: b, LowOpen: true}, &predicate.Test{Low: a, High: a, Nulls: true},
		&predicate.Test{High: b, HighOpen: true}, &predicate.Test{Set: []types.Value{a, b}})
}

func checkBlock(t *testing.T, r *Reader, rows []types.Value) {
	rng := rand.New(rand.NewPCG(4, 5))
	for _, odds := range []int{400, 90, 30, 5, 2, 1} { // few rows first, before a dictionary is decoded
		start, end, mask := someRows(rng, len(rows), odds)
		checkDecoded(t, r.Decode(start, end, mask), rows[start:], mask)
		if r.t.IsNested() {
			continue
		}
		plain := vector.Of(r.t, rows[start:end]...)
		for _, test := range someTests(rng, rows) {
			got, want := slices.Clone(mask), slices.Clone(mask)
			r.Filter(test, start, end, got)
			if test.Apply(plain, want, new(predicate.Scratch)); !slices.Equal(got, want) {
				t.Fatalf("%+v keeps %d rows, want %d", test, got.Count(), want.Count())
			}
		}
	}
	checkDecoded(t, r.Decode(0, len(rows), nil), rows, vector.Mask{}.All(len(rows)))
}

func TestRoundTrip(t *testing.T) {
	settings := []struct {
		name     string
		options  Options
		nullOdds int
	}{{"default", Options{}, 0}, {"nulls", Options{}, 5}, {"max", Options{Max: true}, 50}, {"alone", Options{SharedBytes: 100}, 0}}
	for _, c := range columns {
		for _, s := range settings {
			t.Run(c.name+"/"+s.name, func(t *testing.T) {
				f, r := c.encode(s.options, s.nullOdds, 3000, 1, 65, 1500), NewReader(c.t)
				if got := f.mustOpen(t, 0).Encoding(); s.name == "default" && got != c.encoding {
					t.Errorf("encoded as %s, want %s", got, c.encoding)
				}
				for i, rows := range f.rows {
					block := f.mustOpen(t, i)
					if i == len(f.rows)-1 {
						block.root.shared.LimitDecoding(1)
					}
					r.Reset(block)
					checkBlock(t, r, rows)
				}
			})
		}
	}
}

func TestFullBlocks(t *testing.T) {
	for _, c := range columns {
		if slices.Contains([]string{"keys", "days", "outliers", "sentences"}, c.name) {
			f, r := c.encode(Options{}, 100, MaxRows), NewReader(c.t)
			r.Reset(f.mustOpen(t, 0))
			checkBlock(t, r, f.rows[0])
		}
	}
}

// A damaged block is refused, or else decodes to something without a panic.
func TestDamagedBytes(t *testing.T) {
	for _, c := range columns {
		t.Run(c.name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(6, 7))
			for _, f := range []file{c.encode(Options{}, 0, 900), c.encode(Options{SharedBytes: 100}, 9, 130)} {
				for range 300 {
					bytes := f.blocks[0]
					if len(f.shared) > 0 && rng.IntN(3) == 0 {
						bytes = f.shared
					}
					at := rng.IntN(min(len(bytes), 64<<rng.IntN(10))) // headers most of all
					old := bytes[at]
					bytes[at] ^= 1 << rng.IntN(8)
					readDamaged(t, rng, f)
					bytes[at] = old
				}
				f.blocks[0] = f.blocks[0][:rng.IntN(len(f.blocks[0]))]
				if _, err := f.open(0); !errors.Is(err, fault.Corrupt) {
					t.Errorf("a block that is cut short gives %v", err)
				}
			}
		})
	}
}

func readDamaged(t *testing.T, rng *rand.Rand, f file) {
	b, err := f.open(0)
	if b.root.shared != nil && b.RowBytes()+b.ScratchBytes() <= 0 {
		t.Fatal("the estimates are not positive")
	}
	if err != nil {
		if !errors.Is(err, fault.Corrupt) {
			t.Fatalf("got %v, want a corrupt block", err)
		}
		return
	}
	r := NewReader(f.t)
	r.Reset(b)
	r.Decode(0, len(f.rows[0]), nil).Clone()
	r.Decode(someRows(rng, len(f.rows[0]), 70)).Clone()
}

func TestDecodingAllocatesNothing(t *testing.T) {
	for _, c := range columns {
		if c.t.IsNested() || c.encoding == "null" {
			continue
		}
		r := NewReader(c.t)
		b := c.encode(Options{}, 0, 1000).mustOpen(t, 0)
		r.Reset(b)
		start, end, mask := someRows(rand.New(rand.NewPCG(1, 1)), 1000, 60)
		if allocations := testing.AllocsPerRun(3, func() { b.RowBytes(); r.Decode(0, 1000, nil); r.Decode(start, end, mask) }); allocations > 0 {
			t.Errorf("%s: %v allocations", c.name, allocations)
		}
	}
}
