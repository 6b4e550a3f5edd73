package main

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/colpack/colpack"
)

const (
	usualBars, mostBars = 10, 12
	// maxRanked is the most distinct labels that are counted to find the commonest.
	maxRanked = 1_000_000
	// Each query binds all columns of its source, so a source with more is summarized in parts.
	partColumns = 128
)

// summary describes the values of a column. What does not apply to its type is nil.
type summary struct {
	colpack.Column
	extent
	quartiles
	// histogram counts the values in equal parts of their range, or else each of the commonest labels.
	histogram []int64
	commonest *string
}

type extent struct {
	Values, Nulls int64
	Distinct      *int64
	Min, Max      *string
}

type quartiles struct {
	Q25, Median, Q75 *string
	Low, High        *float64 // the ends of the finite values, as places on an axis
}

func summarize(ctx context.Context, db *colpack.DB, source *colpack.Frame) ([]summary, error) {
	columns, err := source.Columns(ctx)
	if err != nil {
		return nil, err
	}
	if len(columns) > partColumns {
		return summarizeParts(ctx, db, source, columns)
	}
	summaries := make([]summary, len(columns))
	for i, c := range columns {
		summaries[i].Column = c
		if err := db.Register("one", source.Select(c.Name)); err != nil {
			return nil, err
		}
		if err := summaries[i].fill(ctx, db); err != nil {
			return nil, err
		}
	}
	return summaries, nil
}

func summarizeParts(ctx context.Context, db *colpack.DB, source *colpack.Frame, columns []colpack.Column) (all []summary, err error) {
	for part := range slices.Chunk(columns, partColumns) {
		names := make([]any, len(part))
		for i, c := range part {
			names[i] = c.Name
		}
		table, err := source.Select(names...).Collect(ctx)
		if err != nil {
			return nil, err
		}
		summaries, err := summarize(ctx, db, table.Frame())
		if err := cmp.Or(err, table.Close()); err != nil {
			return nil, err
		}
		all = append(all, summaries...)
	}
	return all, nil
}

// fill describes the table "one", which has one column.
func (s *summary) fill(ctx context.Context, db *colpack.DB) (err error) {
	kind, ordered := kindOf(s.Column), "approx_count_distinct(x) as distinct, min(x)::text as min, max(x)::text as max"
	if kind == nested {
		ordered = "null::bigint as distinct, null::text as min, null::text as max"
	}
	s.extent, err = only(colpack.Structs[extent](ctx, db.SQL("select count(x) as values, count(*) - count(x) as nulls, "+ordered+" from one t(x)")))
	if err != nil || s.Values == 0 || kind == nested {
		return err
	}
	switch *s.Distinct = min(*s.Distinct, s.Values); {
	case kind.hasAxis():
		return s.fillDistribution(ctx, db, kind)
	case *s.Distinct <= maxRanked:
		return s.fillCommonest(ctx, db)
	}
	return nil
}

func (s *summary) fillCommonest(ctx context.Context, db *colpack.DB) error {
	type ranked struct {
		Label string
		Count int64
	}
	const query = "select x::text as label, count(*) as count from one t(x) where x is not null group by x order by 2 desc, x limit $1"
	for r, err := range colpack.Structs[ranked](ctx, db.SQL(query, usualBars)) {
		if err != nil {
			return err
		}
		s.commonest, s.histogram = cmp.Or(s.commonest, &r.Label), append(s.histogram, r.Count)
	}
	return nil
}

func (s *summary) fillDistribution(ctx context.Context, db *colpack.DB, kind kind) (err error) {
	placed := "(select x, x::double as place from one t(x))"
	if kind == moment {
		placed = "(select x, epoch(x) as place from one t(x))"
	}
	s.quartiles, err = only(colpack.Structs[quartiles](ctx, db.SQL(fmt.Sprintf(`
		select q[1]::text as q25, q[2]::text as median, q[3]::text as q75, low, high
		from (select quantile_disc(x, [0.25, 0.5, 0.75]) as q from one t(x)),
			(select min(place) as low, max(place) as high from %s where isfinite(place))`, placed))))
	if err != nil || s.Low == nil {
		return err
	}
	start, width, bars := divide(*s.Low/2, *s.High/2, stepOf(s.Column)/2)
	s.histogram = make([]int64, bars)
	type counted struct{ Bar, Count int64 }
	// Places are halved, so that no difference overflows.
	query := "select least(floor((place / 2 - $1) / $2)::bigint, $3 - 1) as bar, count(*) as count from " + placed + " where isfinite(place) group by 1"
	for c, err := range colpack.Structs[counted](ctx, db.SQL(query, start, width, bars)) {
		if err != nil {
			return err
		}
		s.histogram[max(c.Bar, 0)] += c.Count
	}
	return nil
}

// stepOf is the distance between neighbouring values on an axis, or 0 where it is too fine to matter.
func stepOf(c colpack.Column) float64 {
	var digits, places int
	if _, err := fmt.Sscanf(c.Type, "DECIMAL(%d,%d)", &digits, &places); err == nil {
		return math.Pow10(-places)
	}
	switch {
	case c.Type == "DATE":
		return 24 * 60 * 60
	case kindOf(c) == integer:
		return 1
	}
	return 0
}

// divide cuts a range into bars. Their edges fall between steps, so that even values look even.
func divide(low, high, step float64) (start, width float64, bars int) {
	if step == 0 || high-low > 1e9*step {
		if width = (high - low) / usualBars; width == 0 {
			return low, 1, 1
		}
		return low, width, usualBars
	}
	steps, perBar := math.Round((high-low)/step)+1, 1.0
	if steps > mostBars {
		perBar = math.Ceil(steps / usualBars)
	}
	return low - step/2, perBar * step, int(math.Ceil(steps / perBar))
}

// only is the one row of a result.
func only[T any](rows iter.Seq2[T, error]) (row T, err error) {
	for row, err = range rows {
		break
	}
	return row, err
}
