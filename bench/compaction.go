package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

// compactionRun is TPC-H with a lineitem that grew by many appends.
type compactionRun struct {
	speedRun
	appends int
}

func (b *bench) compactionCommand() *cobra.Command {
	r := &compactionRun{speedRun: speedRun{bench: b}}
	cmd := &cobra.Command{
		Use: "compaction", Short: "TPC-H after many small appends to lineitem, and after compacting them", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return r.run(cmd.Context()) },
	}
	cmd.Flags().IntVar(&r.runs, "runs", 5, "timed runs of each query, of which the median counts")
	cmd.Flags().IntVar(&r.appends, "appends", 1000, "appends that make lineitem")
	return cmd
}

func (r *compactionRun) run(ctx context.Context) (err error) {
	if r.runs < 1 || r.appends < 1 {
		return errors.New("--runs and --appends must be at least 1")
	}
	if r.corpus, err = r.prepare(ctx, "tpch"); err != nil {
		return err
	}
	if r.duck, err = r.openOracle(r.corpus, r.memoryBytes); err != nil {
		return err
	}
	defer r.duck.Close()
	if r.queries, err = r.loadQueries(r.duck, "tpch"); err != nil {
		return err
	}
	if r.ours, err = r.openOurs(r.memoryBytes); err != nil {
		return err
	}
	defer r.ours.Close()
	for _, t := range r.corpus.tables {
		if err := r.ours.Register(t.name(), t.dataset()); err != nil {
			return err
		}
	}
	converted, grown := r.timeQueries(ctx), r.scratch("lineitem.colpack")
	if err := r.grow(ctx, grown); err != nil {
		return err
	}
	appended, start := r.timeQueries(ctx), time.Now()
	if err := r.ours.Compact(ctx, grown); err != nil {
		return err
	}
	fmt.Printf("compaction: %s ms\n\n", milliseconds(time.Since(start)))
	r.compare(converted, appended, r.timeQueries(ctx))
	return r.report.err()
}

// grow copies lineitem to path in slices, in its own order, and puts the copy in its place.
func (r *compactionRun) grow(ctx context.Context, path string) error {
	limits, err := r.firstColumn(r.duck, fmt.Sprintf("select ((select max(l_orderkey) + 1 from lineitem) * i // %d)::varchar from range(%[1]d + 1) t(i) order by i", r.appends))
	if err != nil {
		return err
	}
	start := time.Now()
	for i := range r.appends {
		if err := r.ours.AppendQuery(ctx, "from lineitem where l_orderkey >= "+limits[i]+" and l_orderkey < "+limits[i+1], path); err != nil {
			return err
		}
	}
	fmt.Printf("%d appends: %s ms each\n", r.appends, milliseconds(time.Since(start)/time.Duration(r.appends)))
	return r.ours.Register("lineitem", path)
}

// timeQueries checks and times the queries that read lineitem.
func (r *compactionRun) timeQueries(ctx context.Context) map[string]time.Duration {
	times := map[string]time.Duration{}
	r.each(func(q query) (err error) {
		if !strings.Contains(q.sql, "lineitem") {
			return nil
		}
		if err = r.check(ctx, q); err == nil {
			times[q.name], err = r.median(func() error { return r.ours.Drain(ctx, q.sql) })
		}
		return err
	})
	return times
}

func (r *compactionRun) compare(converted, appended, compacted map[string]time.Duration) {
	var before, after report
	r.report.header("one conversion", "not compacted")
	r.each(func(q query) error {
		if converted[q.name] == 0 || appended[q.name] == 0 || compacted[q.name] == 0 {
			return nil
		}
		theirs, err := r.median(func() error { return r.duck.Exec(q.sql) })
		r.report.row(q.name, theirs, compacted[q.name], milliseconds(converted[q.name]), milliseconds(appended[q.name]))
		before.timings = append(before.timings, timing{q.name, converted[q.name], appended[q.name]})
		after.timings = append(after.timings, timing{q.name, converted[q.name], compacted[q.name]})
		return err
	})
	r.report.summary()
	fmt.Printf("speed against one conversion: %.2fx before compaction, %.2fx after\n", before.geometricMean(), after.geometricMean())
}
