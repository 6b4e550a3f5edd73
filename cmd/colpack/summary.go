package main

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/colpack/colpack"
)

const (
	histogramBars = 10
	// maxRanked is the most distinct labels that are counted to find the commonest.
	maxRanked = 1_000_000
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
	for r, err := range colpack.Structs[ranked](ctx, db.SQL(query, histogramBars)) {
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
	// Halves, so that no difference overflows. Few integers get a bar each.
	low, span, bars := *s.Low/2, *s.High/2-*s.Low/2, int64(histogramBars)
	if span == 0 {
		span, bars = 1, 1
	} else if kind == integer && 2*span < histogramBars {
		bars = int64(2*span) + 1
	}
	s.histogram = make([]int64, bars)
	type counted struct{ Bar, Count int64 }
	query := "select least(floor((place / 2 - $1) / $2 * $3)::bigint, $3 - 1) as bar, count(*) as count from " + placed + " where isfinite(place) group by 1"
	for c, err := range colpack.Structs[counted](ctx, db.SQL(query, low, span, bars)) {
		if err != nil {
			return err
		}
		s.histogram[max(c.Bar, 0)] += c.Count
	}
	return nil
}

// only is the one row of a result.
func only[T any](rows iter.Seq2[T, error]) (row T, err error) {
	for row, err = range rows {
		break
	}
	return row, err
}
