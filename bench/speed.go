package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/colpack/colpack/bench/internal/duck"
	"github.com/colpack/colpack/bench/internal/ours"
)

// speedSuite is a set of queries, of the same name, and the data that it reads.
type speedSuite struct {
	name, about string
	recipes     []string
}

var speedSuites = []speedSuite{
	{"tpch", "The 22 TPC-H queries", []string{"tpch"}},
	{"tpcds", "The 99 TPC-DS queries", []string{"tpcds"}},
	{"single", "Single-table queries over TPC-H data", []string{"tpch", "clustered"}},
	{"groupby", "Group-bys and joins over rows in random order", []string{"groupby"}},
	{"weblog", "Queries over a skewed web log", []string{"weblog"}},
}

// speedRun is one run of a suite.
type speedRun struct {
	*bench
	runs               int
	checkOnly, cold    bool
	explain            bool
	profile, chartPath string
	querySet, bucket   string

	corpus  *corpus
	queries []query
	duck    *duck.DB
	ours    *ours.DB
	report  report
}

func (b *bench) speedCommand(s speedSuite) *cobra.Command {
	r := &speedRun{bench: b}
	cmd := &cobra.Command{
		Use: s.name, Short: s.about, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return r.run(cmd.Context(), s) },
	}
	flags := cmd.Flags()
	flags.IntVar(&r.runs, "runs", 5, "timed runs of each query, of which the median counts")
	flags.BoolVar(&r.checkOnly, "check", false, "check the answers and time nothing")
	flags.BoolVar(&r.explain, "explain", false, "print our plans, with the rows and time of each step")
	flags.BoolVar(&r.cold, "cold", false, "time new processes, with the data dropped from the page cache")
	flags.StringVar(&r.profile, "cpuprofile", "", "run colpack alone and write its CPU profile to this file")
	flags.StringVar(&r.chartPath, "chart", "", "draw the ratios into this SVG file")
	flags.StringVar(&r.querySet, "queries", s.name, "run another set in queries/, or any .sql file, on the suite's data")
	flags.StringVar(&r.bucket, "s3", "", "convert the tables into this s3:// folder, and query them there")
	cmd.MarkFlagsMutuallyExclusive("s3", "cold")
	cmd.MarkFlagsMutuallyExclusive("check", "explain", "cold", "cpuprofile")
	return cmd
}

func (r *speedRun) run(ctx context.Context, s speedSuite) (err error) {
	if r.runs < 1 {
		return errors.New("--runs must be at least 1")
	}
	if r.bucket != "" && !r.checkOnly && !r.explain && r.profile == "" {
		return errors.New("--s3 goes with --check, --explain or --cpuprofile")
	}
	if r.corpus, err = r.prepare(ctx, s.recipes...); err != nil {
		return err
	}
	if r.duck, err = r.openOracle(r.corpus, r.memoryBytes); err != nil {
		return err
	}
	defer r.duck.Close()
	if r.queries, err = r.loadQueries(r.duck, r.querySet); err != nil {
		return err
	}
	if r.cold {
		// Mapped pages cannot be dropped, so this process opens no dataset.
		return r.timeCold(s)
	}
	if r.ours, err = r.openOurs(r.memoryBytes); err != nil {
		return err
	}
	defer r.ours.Close()
	for _, t := range r.corpus.tables {
		path := t.dataset()
		if r.bucket != "" {
			path = strings.TrimSuffix(r.bucket, "/") + "/" + t.name() + ".colpack"
			if err := r.ours.Convert(ctx, t.parquet(), path); err != nil {
				return err
			}
		}
		if err := r.ours.Register(t.name(), path); err != nil {
			return err
		}
	}
	switch {
	case r.explain:
		r.each(func(q query) error {
			plan, err := r.ours.Analyze(ctx, q.sql)
			fmt.Printf("%s\n%s\n", q.name, plan)
			return err
		})
	case r.checkOnly:
		r.each(func(q query) error { return r.check(ctx, q) })
		fmt.Printf("%d of %d answers agree with DuckDB\n", len(r.queries)-r.report.failures, len(r.queries))
	case r.profile != "":
		err = r.profileOurs(ctx)
	default:
		err = r.timeWarm(ctx, s)
	}
	return errors.Join(err, r.report.err())
}

// each goes on past a query that fails.
func (r *speedRun) each(do func(query) error) {
	for _, q := range r.queries {
		r.report.note(q.name, do(q))
	}
}

func (r *speedRun) check(ctx context.Context, q query) error {
	path := r.scratch("ours.csv")
	if err := r.ours.WriteCSV(ctx, q.sql, path); err != nil {
		return err
	}
	return r.corpus.check(r.duck, q, path)
}

func (r *speedRun) timeWarm(ctx context.Context, s speedSuite) error {
	p, err := r.buildPrograms()
	if err != nil {
		return err
	}
	r.report.header("new process ms")
	r.each(func(q query) error {
		if err := r.check(ctx, q); err != nil {
			return err
		}
		first, err := p.colpack(r.corpus.queryArgs(q.sql)...)
		if err != nil {
			return err
		}
		theirs, err := r.median(func() error { return r.duck.Exec(q.sql) })
		if err != nil {
			return err
		}
		mine, err := r.median(func() error { return r.ours.Drain(ctx, q.sql) })
		if err != nil {
			return err
		}
		r.report.row(q.name, theirs, mine, milliseconds(first.elapsed))
		return r.remarkOnChunks(ctx, q)
	})
	return r.summarize(s)
}

func (r *speedRun) timeCold(s speedSuite) error {
	p, err := r.buildPrograms()
	if err != nil {
		return err
	}
	r.report.header()
	r.each(func(q query) error {
		if err := r.corpus.evict(); err != nil {
			return err
		}
		path := r.scratch("ours.csv")
		mine, err := p.colpack(r.corpus.queryArgs(q.sql, "-o", path)...)
		if err != nil {
			return err
		}
		theirs, err := p.duck(r.corpus.attachSQL() + duck.CopyToCSV(q.sql, r.scratch("duck.csv")))
		if err != nil {
			return err
		}
		r.report.row(q.name, theirs.elapsed, mine.elapsed)
		return r.corpus.check(r.duck, q, path)
	})
	return errors.Join(r.summarize(s), r.report.err())
}

func (r *speedRun) profileOurs(ctx context.Context) error {
	f, err := os.Create(r.profile)
	if err != nil {
		return err
	}
	if err := pprof.StartCPUProfile(f); err != nil {
		return errors.Join(err, f.Close())
	}
	r.each(func(q query) error {
		elapsed, err := r.median(func() error { return r.ours.Drain(ctx, q.sql) })
		if err == nil {
			fmt.Printf("%s: %s ms\n", q.name, milliseconds(elapsed))
		}
		return err
	})
	pprof.StopCPUProfile()
	return f.Close()
}

// median times the runs that follow one to warm up.
func (r *speedRun) median(run func() error) (time.Duration, error) {
	times := make([]time.Duration, 1+r.runs)
	for i := range times {
		start := time.Now()
		if err := run(); err != nil {
			return 0, err
		}
		times[i] = time.Since(start)
	}
	slices.Sort(times[1:])
	return times[1+r.runs/2], nil
}

func (r *speedRun) remarkOnChunks(ctx context.Context, q query) error {
	if !q.reportsChunks() {
		return nil
	}
	plan, err := r.ours.Analyze(ctx, q.sql)
	for line := range strings.Lines(plan) {
		if strings.Contains(line, "chunks") {
			r.report.remarks = append(r.report.remarks, q.name+": "+strings.TrimSpace(line))
		}
	}
	return err
}

func (r *speedRun) summarize(s speedSuite) error {
	r.report.summary()
	var datasetBytes, parquetBytes int64
	for _, t := range r.corpus.tables {
		dataset, err1 := diskBytes(t.dataset())
		parquet, err2 := diskBytes(t.parquet())
		if err := errors.Join(err1, err2); err != nil {
			return err
		}
		datasetBytes += dataset
		parquetBytes += parquet
	}
	fmt.Printf("datasets: %s MB, %.2fx the %s MB of Parquet with zstd\n",
		megabytes(datasetBytes), float64(datasetBytes)/float64(parquetBytes), megabytes(parquetBytes))
	if r.chartPath == "" {
		return nil
	}
	title := fmt.Sprintf("%s, scale %s, %d threads", s.name, r.scale, r.threads)
	return os.WriteFile(r.chartPath, r.report.chart(title), 0o644)
}
