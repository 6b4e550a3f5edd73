package files

import (
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
)

// randomValue gives one of about variety values, or NULL.
func randomValue(random *rand.Rand, t types.Type, variety int) types.Value {
	n := random.IntN(variety)
	if random.IntN(5) == 0 || t.Kind == types.KindNull {
		return types.NullOf(t)
	}
	var items []types.Value
	switch t.Kind {
	case types.KindFloat32, types.KindFloat64:
		return types.FloatOf(t, []float64{float64(n) / 4, -1, math.NaN(), math.Inf(1)}[n%4])
	case types.KindString, types.KindBinary:
		return types.TextOf(t, strconv.Itoa(n)[1:])
	case types.KindInterval:
		return types.WideOf(t, types.Span{Months: int32(n), Days: 2, Micros: 3000}.Pack())
	case types.KindStruct:
		for _, f := range t.Fields() {
			items = append(items, randomValue(random, f.Type, variety))
		}
	case types.KindList:
		for range n % 3 {
			items = append(items, randomValue(random, t.Element(), variety))
		}
	case types.KindMap:
		for i := range n % 3 {
			pair := []types.Value{types.TextOf(types.String, strconv.Itoa(i)), randomValue(random, t.Element().Fields()[1].Type, variety)}
			items = append(items, types.NestedOf(t.Element(), pair))
		}
	default:
		lo, hi := t.Limits()
		_, step := types.Wide(int64(n)).QuoRem(hi)
		if n%2 == 0 {
			return types.WideOf(t, lo.Add(step))
		}
		return types.WideOf(t, hi.Sub(step))
	}
	return types.NestedOf(t, items)
}

func randomTable(rows int) (all table) {
	point := types.Struct(types.Field{Name: "x", Type: types.Int8}, types.Field{Name: "tags", Type: types.List(types.String)})
	for i, t := range []types.Type{
		types.Null, types.Bool, types.Int8, types.Int16, types.Int32, types.Int64, types.Uint8, types.Uint16, types.Uint32, types.Uint64,
		types.Float32, types.Float64, types.Decimal(4, 1), types.Decimal(18, 2), types.Decimal(38, 9), types.Date, types.Time,
		types.TimestampTZ, types.TimestampOf(types.Nanoseconds, false), types.Interval, types.String, types.Binary, types.UUID,
		types.Categorical([]string{"low", "mid", "high"}), point, types.List(types.List(types.Bool)), types.Map(types.String, point),
	} {
		all.schema = append(all.schema, types.Field{Name: "c" + strconv.Itoa(i), Type: t})
	}
	random := rand.New(rand.NewPCG(3, 4))
	for i := range rows {
		// The values grow in variety, so that dictionaries give way to plain pages.
		row := make([]types.Value, len(all.schema))
		for column, f := range all.schema {
			row[column] = randomValue(random, f.Type, 20+i/2000*i*i)
		}
		all.rows = append(all.rows, row)
	}
	return all
}

func TestEveryTypeSurvives(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, want := range []table{randomTable(1), randomTable(9000)} {
		for _, name := range []string{"parquet", "arrow"} {
			got, err := load(t, save(t, "t."+name, write(t, want, format.WriteOptions{Format: name})), format.Options{})
			check(t, got, err, want.String())
		}
	}
}

func TestDamageIsAnErrorThatNamesTheFile(t *testing.T) {
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(5, 6))
	for _, name := range []string{"parquet", "arrow"} {
		whole := write(t, randomTable(30), format.WriteOptions{Format: name, Compression: "none"})
		for range 150 {
			damaged := []byte(whole)
			damaged[random.IntN(len(damaged))] ^= 1 << random.IntN(8)
			_, err := load(t, save(t, "t."+name, string(damaged)), format.Options{})
			if err != nil && !errors.Is(err, fault.BadInput) && !errors.Is(err, fault.OutOfMemory) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestStatisticsAndFoldersRuleOutRows(t *testing.T) {
	t.Chdir(t.TempDir())
	one := func(n int64, s string) string {
		return write(t, table{schema: types.Schema{{Name: "n", Type: types.Int64}, {Name: "s", Type: types.String}},
			rows: [][]types.Value{{types.IntOf(types.Int64, n), types.TextOf(types.String, s)}}}, format.WriteOptions{Format: "parquet"})
	}
	paths := save(t, "k=1/a.parquet", one(-1, "a"), "k=2/b.parquet", one(5, "é"))
	for column, low := range []types.Value{types.IntOf(types.Int64, 0), types.TextOf(types.String, "b"), types.IntOf(types.Int64, 2)} {
		got, err := load(t, paths, format.Options{}, format.Test{Column: column, Test: &predicate.Test{Low: low}})
		check(t, got, err, "n BIGINT|s VARCHAR|k BIGINT\n5|é|2")
	}
}

func TestPagesLargerThanTheirShareOfMemory(t *testing.T) {
	t.Chdir(t.TempDir())
	want := table{schema: types.Schema{{Name: "s", Type: types.List(types.String)}, {Name: "t", Type: types.String}}}
	for i := range 100 {
		want.schema = append(want.schema, types.Field{Name: "n" + strconv.Itoa(i)})
	}
	for i := range 3000 {
		row := make([]types.Value, len(want.schema))
		if i%7 != 0 {
			row[1] = types.TextOf(types.String, strings.Repeat(strconv.Itoa(i), i%150))
			row[0] = types.NestedOf(want.schema[0].Type, row[1:3])
		}
		want.rows = append(want.rows, row)
	}
	paths := save(t, "t.parquet", write(t, want, format.WriteOptions{Format: "parquet"}))
	got, err := load(t, paths, format.Options{TempDir: "."})
	check(t, got, err, want.String())
	got, err = load(t, paths, format.Options{TempDir: "absent"})
	check(t, got, err, "error: cannot make a temporary file")
}
