package exec_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/colpack/colpack/engine/exec"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/internal/types"
)

type table = [][]types.Value

// modelCall is an aggregate as SQL, and its value for some rows.
type modelCall struct {
	text  string
	value func(rows table) types.Value
}

func presentIn(rows table, column int) []types.Value {
	return slices.DeleteFunc(valuesOf(rows, column), func(v types.Value) bool { return !v.Valid })
}

func ascending(values []types.Value) []types.Value {
	slices.SortStableFunc(values, types.Compare)
	return values
}

func distinct(values []types.Value) []types.Value {
	return slices.CompactFunc(ascending(values), func(a, b types.Value) bool { return types.Compare(a, b) == 0 })
}

func nth(values []types.Value, i int) types.Value {
	if i < 0 || i >= len(values) {
		return types.Value{}
	}
	return values[i]
}

func sumOf(values []types.Value) (sum types.Value) {
	for _, v := range values {
		sum = types.WideOf(types.HugeInt, sum.Int.Add(v.Int))
	}
	return sum
}

func modeOf(values []types.Value) (mode types.Value) {
	values, most, start := ascending(values), 0, 0
	for i, v := range values {
		if types.Compare(values[start], v) != 0 {
			start = i
		}
		if i-start+1 > most {
			mode, most = v, i-start+1
		}
	}
	return mode
}

func listOf(values []types.Value) types.Value {
	return types.Value{Type: types.List(types.Int64), Valid: len(values) > 0, Items: values}
}

func (s *sample) randomAggregate(r *rand.Rand) modelCall {
	many, long, whole, flag := s.column("many"), s.column("long"), s.column("whole"), s.column("flag")
	keys, compare := s.randomOrder(r, append(someKeys(r, 1), "id")...)
	inOrder := func(rows table) table { return slices.SortedFunc(slices.Values(rows), compare) }
	c := oneOf(r, []modelCall{
		{"count(*)", func(rows table) types.Value { return bigint(len(rows)) }},
		{"sum(whole)", func(rows table) types.Value { return sumOf(presentIn(rows, whole)) }},
		{"sum(many)", func(rows table) types.Value { return sumOf(presentIn(rows, many)) }},
		{"min(long)", func(rows table) types.Value { return nth(ascending(presentIn(rows, long)), 0) }},
		{"count(distinct long)", func(rows table) types.Value { return bigint(len(distinct(presentIn(rows, long)))) }},
		{"sum(distinct many)", func(rows table) types.Value { return sumOf(distinct(presentIn(rows, many))) }},
		{"first(long order by " + keys + ")", func(rows table) types.Value { return nth(valuesOf(inOrder(rows), long), 0) }},
		{"last(long order by " + keys + ")", func(rows table) types.Value { return nth(valuesOf(inOrder(rows), long), len(rows)-1) }},
		{"any_value(many order by " + keys + ")", func(rows table) types.Value { return nth(presentIn(inOrder(rows), many), 0) }},
		{"mode(many)", func(rows table) types.Value { return modeOf(presentIn(rows, many)) }},
		{"mode(long)", func(rows table) types.Value { return modeOf(presentIn(rows, long)) }},
		{"list(many order by " + keys + ")", func(rows table) types.Value { return listOf(valuesOf(inOrder(rows), many)) }},
		{"string_agg(long, '|' order by " + keys + ")", func(rows table) types.Value {
			var texts []string
			for _, v := range presentIn(inOrder(rows), long) {
				texts = append(texts, v.Text)
			}
			return types.Value{Type: types.String, Valid: texts != nil, Text: strings.Join(texts, "|")}
		}},
		{"quantile_disc(long, [0.25, 1])", func(rows table) types.Value {
			values := ascending(presentIn(rows, long))
			if len(values) == 0 {
				return types.Value{}
			}
			return listOf([]types.Value{values[(len(values)+3)/4-1], values[len(values)-1]})
		}},
		{"median(many)", func(rows table) types.Value {
			values := ascending(presentIn(rows, many))
			sum := nth(values, (len(values)-1)/2).Int.Add(nth(values, len(values)/2).Int)
			return types.Value{Type: types.Float64, Valid: len(values) > 0, Float: sum.Float64() / 2}
		}},
	}...)
	if r.IntN(3) > 0 {
		return c
	}
	return modelCall{c.text + " filter (where flag = 1)", func(rows table) types.Value {
		return c.value(slices.DeleteFunc(slices.Clone(rows), func(row []types.Value) bool { return row[flag].Int.Sign() == 0 }))
	}}
}

// split sorts rows into the groups that are equal under compare.
func split(rows table, compare func(a, b []types.Value) int) (groups []table) {
	for i, row := range slices.SortedStableFunc(slices.Values(rows), compare) {
		if i == 0 || compare(groups[len(groups)-1][0], row) != 0 {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], row)
	}
	return groups
}

func TestSortedAggregatesMatchAModel(t *testing.T) {
	for seed, size := range []int{1, 60, 2500} {
		r := rand.New(rand.NewPCG(2, uint64(seed)))
		s := newSample(r, size)
		for range 25 {
			keys := someKeys(r, r.IntN(3))
			_, compare := s.randomOrder(r, keys...)
			a, b := s.randomAggregate(r), s.randomAggregate(r)
			text := fmt.Sprintf("select min(id), %s, %s from t group by (%s) order by 1", a.text, b.text, strings.Join(keys, ", "))
			var want table
			for _, rows := range split(s.rows, compare) {
				want = append(want, []types.Value{rows[0][0], a.value(rows), b.value(rows)})
			}
			slices.SortFunc(want, func(a, b []types.Value) int { return types.Compare(a[0], b[0]) })
			sameRows(t, text, s.query(t, r, text), want)
		}
	}
}

// modelPartition is a sorted partition, with the number of each row's peers.
type modelPartition struct {
	rows  table
	peers []int
}

// randomFrame needs one integer key for RANGE, which sign says is ascending or not.
func randomFrame(r *rand.Rand, unit string, key, sign, size int) (string, func(p modelPartition, i int) table) {
	const unbounded = 1 << 40
	offsets := []int{-unbounded, -unbounded, -size * 4 / 5, -7, -1, 0, 0, 2, 30, unbounded}
	from, to := oneOf(r, offsets[:len(offsets)-1]...), oneOf(r, offsets[2:]...)
	if from > to && from*to <= 0 {
		from, to = to, from
	}
	spell := func(n int) string {
		if n == 0 {
			return "current row"
		}
		return strings.Replace(fmt.Sprint(max(n, -n), map[bool]string{true: " preceding", false: " following"}[n < 0]), fmt.Sprint(unbounded), "unbounded", 1)
	}
	return fmt.Sprintf("%s between %s and %s", unit, spell(from), spell(to)), func(p modelPartition, i int) table {
		distance := func(j int) int {
			switch a, b := p.rows[i][key], p.rows[j][key]; {
			case unit == "rows":
				return j - i
			case unit == "groups":
				return p.peers[j] - p.peers[i]
			case a.Valid && b.Valid:
				return sign * int(b.Int.Int64()-a.Int.Int64())
			case !a.Valid && !b.Valid:
				return unbounded // marks the peers of a NULL, which every offset reaches
			}
			return min(max(j-i, -1), 1) * (unbounded - 1)
		}
		start := 0
		for start < len(p.rows) && distance(start) < from {
			start++
		}
		end := start
		for end < len(p.rows) && (distance(end) <= to || distance(end) == unbounded) {
			end++
		}
		return p.rows[start:end]
	}
}

// randomFunction may depend on the order among peers only if there are none.
func (s *sample) randomFunction(r *rand.Rand, unique bool) (string, func(p modelPartition, i int, frame table) types.Value) {
	type function struct {
		text  string
		value func(p modelPartition, i int, frame table) types.Value
	}
	long, few := s.column("long"), s.column("few")
	fraction := func(a, b int) types.Value { return types.FloatOf(types.Float64, float64(a)/float64(b)) }
	peersFrom := func(p modelPartition, number int) int {
		i, _ := slices.BinarySearch(p.peers, number)
		return i
	}
	call := s.randomAggregate(r)
	aggregate := function{call.text, func(_ modelPartition, _ int, frame table) types.Value { return call.value(frame) }}
	choices := []function{
		{"rank()", func(p modelPartition, i int, _ table) types.Value { return bigint(peersFrom(p, p.peers[i]) + 1) }},
		{"dense_rank()", func(p modelPartition, i int, _ table) types.Value { return bigint(p.peers[i] + 1) }},
		{"percent_rank()", func(p modelPartition, i int, _ table) types.Value {
			return fraction(peersFrom(p, p.peers[i]), max(len(p.rows)-1, 1))
		}},
		{"cume_dist()", func(p modelPartition, i int, _ table) types.Value {
			return fraction(peersFrom(p, p.peers[i]+1), len(p.rows))
		}},
	}
	if unique {
		choices = append(choices, []function{
			{"row_number()", func(_ modelPartition, i int, _ table) types.Value { return bigint(i + 1) }},
			{"ntile(2)", func(p modelPartition, i int, _ table) types.Value { return bigint(1 + i/((len(p.rows)+1)/2)) }},
			{"lag(long, few, 'none')", func(p modelPartition, i int, _ table) types.Value {
				switch j := i - int(p.rows[i][few].Int.Int64()); {
				case !p.rows[i][few].Valid:
					return types.Value{}
				case j >= 0 && j < len(p.rows):
					return p.rows[j][long]
				}
				return types.TextOf(types.String, "none")
			}},
			{"lead(long, 2 ignore nulls)", func(p modelPartition, i int, _ table) types.Value { return nth(presentIn(p.rows[i+1:], long), 1) }},
			{"first_value(long)", func(_ modelPartition, _ int, frame table) types.Value { return nth(valuesOf(frame, long), 0) }},
			{"nth_value(long, 3 ignore nulls)", func(_ modelPartition, _ int, frame table) types.Value { return nth(presentIn(frame, long), 2) }},
			{"last_value(long ignore nulls)", func(_ modelPartition, _ int, frame table) types.Value {
				values := presentIn(frame, long)
				return nth(values, len(values)-1)
			}},
			{"list(id)", func(_ modelPartition, _ int, frame table) types.Value { return listOf(valuesOf(frame, 0)) }},
			{"any_value(long)", func(_ modelPartition, _ int, frame table) types.Value { return nth(presentIn(frame, long), 0) }},
		}...)
	}
	f := oneOf(r, aggregate, oneOf(r, choices...))
	return f.text, f.value
}

func TestWindowsMatchAModel(t *testing.T) {
	for seed, c := range []struct{ size, queries int }{{1, 10}, {30, 150}, {600, 60}, {7000, 25}} {
		r := rand.New(rand.NewPCG(3, uint64(seed)))
		s := newSample(r, c.size)
		for range c.queries {
			unit, keys := oneOf(r, "rows", "range", "groups"), someKeys(r, 1)
			switch unit {
			case "range":
				keys = []string{oneOf(r, "few", "many", "id")}
			case "rows":
				keys = append(keys, "id")
			}
			groups := someKeys(r, r.IntN(3))
			_, sameGroup := s.randomOrder(r, groups...)
			order, compare := s.randomOrder(r, keys...)
			frameText, frame := randomFrame(r, unit, s.column(keys[0]), 1-2*strings.Count(order, "desc"), c.size)
			call, value := s.randomFunction(r, slices.Contains(keys, "id"))
			if c.size > 1000 && (strings.HasPrefix(call, "list") || strings.HasPrefix(call, "string_agg") || strings.Contains(call, "order by")) {
				continue // their work grows with the square of the rows
			}
			// The model is slow, so it checks some of the rows.
			every := 1 + c.size/40
			text := fmt.Sprintf("select id, w from (select id, %s over (partition by %s order by %s %s) w from t) where id %% %d = 0 order by id",
				call, strings.Join(append(groups, "1"), ", "), order, frameText, every)
			want := make(table, (c.size+every-1)/every)
			for _, rows := range split(s.rows, sameGroup) {
				var p modelPartition
				for number, peers := range split(rows, compare) {
					p.rows, p.peers = append(p.rows, peers...), append(p.peers, slices.Repeat([]int{number}, len(peers))...)
				}
				for i, row := range p.rows {
					if id := int(row[0].Int.Int64()); id%every == 0 {
						want[id/every] = []types.Value{row[0], value(p, i, frame(p, i))}
					}
				}
			}
			sameRows(t, text, s.query(t, r, text), want)
		}
	}
}

func TestTopOfEachGroupKeepsItsTies(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 0))
	s := newSample(r, 2000)
	for range 20 {
		order, _ := s.randomOrder(r, someKeys(r, 1+r.IntN(2))...)
		text := fmt.Sprintf("select id from t qualify rank() over (partition by %s order by %s) %%s <= %d order by id", someKeys(r, 1)[0], order, 1+r.IntN(4))
		// Arithmetic hides the limit from the window.
		sameRows(t, text, s.query(t, r, fmt.Sprintf(text, "")), s.query(t, r, fmt.Sprintf(text, "// 1")))
	}
}

func TestOrderedAggregatesGiveKnownValues(t *testing.T) {
	r, s := rand.New(rand.NewPCG(5, 0)), counted(4)
	for text, want := range map[string]string{
		"select quantile_cont(k + 1, [0.25, -0.25]), quantile_disc(k + 1, [0, 0.26, -0.25]) from t":                        "[[[1.75, 3.25] [1, 2, 4]]]",
		"select median(x), quantile_cont(-x, 0.3) from (values (1.00), (1.05)) v(x)":                                       "[[1.02 -1.03]]",
		"select median(x), median(y) from (values (date '2020-01-01', 'b'), (date '2020-01-02', 'a')) v(x, y)":             "[[2020-01-01 12:00:00 a]]",
		"select median(x) from (values (interval 1 day), (interval 2 day)) v(x)":                                           "[[1 day 12:00:00]]",
		"select mode(x), mode(x) filter (where x <> 1) from (values (3), (1), (1), (3), (0), (null), (null), (null)) v(x)": "[[1 3]]",
		"select mode(id // 2) over (order by id rows 2 preceding) from t order by id":                                      "[[0] [0] [0] [1]]",
		"select median(k), list(k), count(*), mode(k) from t where id > k + 9":                                             "[[NULL NULL 0 NULL]]",
		"select string_agg(id::varchar), list(id), string_agg('a', null) from t":                                           "[[0,1,2,3 [0, 1, 2, 3] NULL]]",
		"select median(6 // id) filter (where id > 0) from t":                                                              "[[3.0]]",
	} {
		if got := fmt.Sprint(s.query(t, r, text)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestGroupingInPlaceOfSortingGivesTheSameRows(t *testing.T) {
	s := counted(120_000)
	for _, text := range []string{
		"select quantile_cont(x, [0.9, 0, 0.333, -0.5, 1]), median(x), mode(x), count(*), min(x) from v group by g order by g",
		"select quantile_disc(x, 0.01) from v",
		"select count(*), sum(a * g), sum(b) from (select g, sum(x) over w a, count(distinct x) over w b from v window w as (partition by g))",
	} {
		text = "with v as (select nullif(k & 3, 0) g, case when k & 3 <> 1 then nullif(id & k & 63, 5) end x from t) " + text
		var results [2]table
		for i := range results {
			o := exec.Options{Budget: memory.NewBudget(1 << 30), Workers: 2, Settings: tuning.Settings{NoOptimizer: i == 1}}
			results[i] = s.collect(t, text, o)
		}
		sameRows(t, text, results[0], results[1])
	}
}

func TestFramesOnDiskGiveWhatThoseInMemoryDo(t *testing.T) {
	s := counted(1500)
	for _, frame := range []string{"rows unbounded preceding", "rows between 700 preceding and 90 following", "rows 20 preceding", "range between 300 preceding and unbounded following"} {
		text := `select median(x) over w, quantile_disc(y, [0.1, 0.9]) filter (where k % 3 > 0) over w, mode(x) over w, mode(y) over w, mode(distinct y) over w,
			count(distinct y) over w, sum(distinct x) over w, median(distinct y) over w, arg_min(id, y) over w, any_value(y order by x desc, id) over w
			from (select id, k, nullif(k * k % 23, 4) x, nullif(k * id % 900, 0) y from t) window w as (partition by id // 1400 order by id ` + frame + ") order by id"
		var results [2]table
		for i := range results {
			o := exec.Options{Budget: memory.NewBudget(1 << 30), Workers: 2, SpillFolder: t.TempDir(), Settings: tuning.Settings{ForceSpill: i == 1}}
			results[i] = s.collect(t, text, o)
		}
		sameRows(t, frame, results[1], results[0])
	}
}
