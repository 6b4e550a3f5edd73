package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/colpack/colpack/bench/internal/duck"
)

// subject is a table to load and export.
type subject struct {
	recipe, name, sortBy string
	scale                float64 // of the recipe, for each unit of --scale
	// totals reads every column. Its casts allow for the types that are inferred from text.
	totals string
	// question is what someone might ask of a file where it lies.
	question string
}

var subjects = []subject{{
	recipe: "tpch", name: "lineitem", sortBy: "l_shipdate", scale: 1,
	totals: `select l_returnflag, l_linestatus, l_shipinstruct, l_shipmode, count(*), sum(l_orderkey + l_partkey + l_suppkey + l_linenumber),
		sum(l_quantity + l_extendedprice + l_discount + l_tax)::decimal(38, 2), sum(l_shipdate - l_commitdate), max(l_receiptdate),
		sum(length(l_comment)), min(l_comment), count(*) filter (l_comment like '%final%') from lineitem group by all`,
	question: `select l_returnflag, l_linestatus, count(*), sum(l_extendedprice::decimal(15, 2)) from lineitem where l_shipdate <= date '1998-09-02' group by all`,
}, {
	recipe: "weblog", name: "hits", sortBy: "site_id", scale: 2,
	totals: `select browser, status, screen_width, is_refresh, count(*), count(phone_model), sum(hit_id), max(event_time), min(event_date), sum(user_id),
		sum(client_ip + region_id + site_id + campaign_id + load_ms + bytes_sent), sum(revenue)::decimal(38, 2), max(url), min(title), max(referer),
		sum(length(url) + length(title) + length(referer) + length(search_phrase)) from hits group by all`,
	question: `select browser, count(*), max(load_ms) from hits where url like '%checkout%' group by all`,
}}

// convertRun is the jobs on one subject after another.
type convertRun struct {
	*bench
	*programs
	runs   int
	report report
}

// convertJob is the same work for both engines. Ours leaves result, unless that is empty.
type convertJob struct {
	name, needs, result, duckSQL string
	args                         []string
}

func (b *bench) convertCommand() *cobra.Command {
	r := &convertRun{bench: b}
	cmd := &cobra.Command{
		Use: "convert", Short: "Load, export and query in place TPC-H lineitem and the web log, through the command", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return r.run(cmd.Context()) },
	}
	cmd.Flags().IntVar(&r.runs, "runs", 3, "runs of each job, of which the median counts")
	return cmd
}

func (r *convertRun) run(ctx context.Context) error {
	scale, err := strconv.ParseFloat(r.scale, 64)
	if err != nil || r.runs < 1 {
		return errors.New("--scale must be a number, and --runs at least 1")
	}
	if r.programs, err = r.buildPrograms(); err != nil {
		return err
	}
	r.report.header("DuckDB CPU ms", "colpack CPU", "DuckDB peak MB", "colpack peak")
	for _, s := range subjects {
		r.scale = strconv.FormatFloat(scale*s.scale, 'f', -1, 64)
		if err := r.runSubject(ctx, s); err != nil {
			return err
		}
	}
	r.report.summary()
	return r.report.err()
}

func (r *convertRun) runSubject(ctx context.Context, s subject) error {
	c, err := r.prepare(ctx, s.recipe)
	if err != nil {
		return err
	}
	oracle, err := r.openOracle(c, 0)
	if err != nil {
		return err
	}
	defer oracle.Close()
	for _, job := range r.jobs(c, s) {
		name := s.name + "-" + job.name
		if !r.wants(name) && !r.wants(job.name) && !r.wants(s.name) {
			continue
		}
		if job.needs != "" && !exists(job.needs) {
			partial := r.scratch("partial" + filepath.Ext(job.needs))
			if err := errors.Join(oracle.Exec("copy "+s.name+" to "+duck.Quote(partial)), os.Rename(partial, job.needs)); err != nil {
				return err
			}
		}
		r.report.note(name, r.runJob(name, job, func(answer string) error {
			if job.result == "" {
				return c.check(oracle, query{"question", s.question}, answer)
			}
			return r.checkCopy(c, oracle, s, job.result)
		}))
	}
	return nil
}

func (r *convertRun) jobs(c *corpus, s subject) []convertJob {
	t, out := table(filepath.Join(c.dirs[0], s.name)), r.scratch("out")
	csv, jsonl := string(t)+".csv", string(t)+".jsonl"
	load := func(name, source, order string, flags ...string) convertJob {
		target := filepath.Join(out, "t.colpack")
		sql := fmt.Sprintf("attach %s as made; create table made.t as from %s %s; checkpoint made", duck.Quote(filepath.Join(out, duckFile)), duck.Quote(source), order)
		return convertJob{name, source, target, sql, append([]string{"convert", source, target}, flags...)}
	}
	// Both write Parquet with Snappy.
	export := func(format string) convertJob {
		target := filepath.Join(out, "t."+format)
		return convertJob{"export-" + format, "", target, c.attachSQL() + "copy " + s.name + " to " + duck.Quote(target), []string{"convert", t.dataset(), target}}
	}
	inPlace := convertJob{
		name: "query-csv", needs: csv, args: []string{"query", "-t", s.name + "=" + csv, "-o", filepath.Join(out, answerFile), s.question},
		duckSQL: duck.CopyToCSV("with "+s.name+" as (from "+duck.Quote(csv)+") "+s.question, filepath.Join(out, answerFile)),
	}
	return []convertJob{
		load("parquet", t.parquet(), ""), load("csv", csv, ""), load("jsonl", jsonl, ""),
		load("sorted", t.parquet(), "order by "+s.sortBy, "--sort-by", s.sortBy),
		export("parquet"), export("csv"), inPlace,
	}
}

const answerFile = "answer.csv"

// runJob takes the engines in turn, each with an empty folder, and checks our first run.
func (r *convertRun) runJob(name string, job convertJob, check func(answer string) error) error {
	out := r.scratch("out")
	var mine, theirs []usage
	for run := range r.runs {
		if err := emptyFolder(out); err != nil {
			return err
		}
		u, err := r.colpack(job.args...)
		if err == nil && run == 0 {
			err = errors.Join(r.withinLimit(u), check(filepath.Join(out, answerFile)))
		}
		if err := cmp.Or(err, emptyFolder(out)); err != nil {
			return err
		}
		mine = append(mine, u)
		if u, err = r.duck(job.duckSQL); err != nil {
			r.report.remarks, u = append(r.report.remarks, fmt.Sprintf("%s: %.100s", name, err)), usage{}
		}
		theirs = append(theirs, u)
	}
	duck, ours := medianUsage(theirs), medianUsage(mine)
	r.report.row(name, duck.elapsed, ours.elapsed, milliseconds(duck.busy), milliseconds(ours.busy), megabytes(duck.peakBytes), megabytes(ours.peakBytes))
	return nil
}

// checkCopy compares the totals of a dataset or file with those of the subject.
func (r *convertRun) checkCopy(c *corpus, oracle *duck.DB, s subject, path string) error {
	totals := r.scratch("totals.csv")
	if err := os.RemoveAll(totals); err != nil {
		return err
	}
	if _, err := r.colpack("query", "-t", s.name+"="+path, "-o", totals, s.totals); err != nil {
		return err
	}
	return c.check(oracle, query{"totals", s.totals}, totals)
}

func emptyFolder(path string) error { return errors.Join(os.RemoveAll(path), os.Mkdir(path, 0o755)) }

func medianUsage(runs []usage) usage {
	slices.SortFunc(runs, func(a, b usage) int { return cmp.Compare(a.elapsed, b.elapsed) })
	return runs[len(runs)/2]
}
