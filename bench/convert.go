package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/colpack/colpack/bench/internal/duck"
)

// lineitemTotals checks a copy of lineitem through a column of each type. The
// casts allow for the types that are inferred from CSV.
const lineitemTotals = `select count(*), sum(l_orderkey), sum(l_extendedprice::decimal(15, 2)),
	max(l_shipdate), sum(length(l_comment)), min(l_shipmode) from lineitem`

func (b *bench) convertCommand() *cobra.Command {
	return &cobra.Command{
		Use: "convert", Short: "Load and export TPC-H lineitem, through the command", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return b.runConvert(cmd.Context()) },
	}
}

func (b *bench) runConvert(ctx context.Context) error {
	c, err := b.prepare(ctx, "tpch")
	if err != nil {
		return err
	}
	oracle, err := b.openOracle(c, 0)
	if err != nil {
		return err
	}
	defer oracle.Close()
	p, err := b.buildPrograms()
	if err != nil {
		return err
	}
	lineitem := table(filepath.Join(c.dirs[0], "lineitem"))
	csv := string(lineitem) + ".csv"
	if b.wants("csv") && !exists(csv) {
		partial := b.scratch("lineitem.csv")
		if err := errors.Join(oracle.WriteCSV("from lineitem", partial), os.Rename(partial, csv)); err != nil {
			return err
		}
	}
	out := b.scratch("out")
	load := func(source, order string) string {
		return fmt.Sprintf("attach %s as made; create table made.lineitem as from %s %s; checkpoint made",
			duck.Quote(filepath.Join(out, duckFile)), duck.Quote(source), order)
	}
	export := func(name, options string) string {
		return c.attachSQL() + fmt.Sprintf("copy lineitem to %s (%s)", duck.Quote(filepath.Join(out, name)), options)
	}
	var r report
	r.header("DuckDB peak MB", "colpack peak")
	for _, job := range []struct {
		name, source, target, duckSQL string
		flags                         []string
	}{
		{"parquet", lineitem.parquet(), "t.colpack", load(lineitem.parquet(), ""), nil},
		{"csv", csv, "t.colpack", load(csv, ""), nil},
		{"sorted", lineitem.parquet(), "t.colpack", load(lineitem.parquet(), "order by l_shipdate"), []string{"--sort-by", "l_shipdate"}},
		{"export-parquet", lineitem.dataset(), "t.parquet", export("duck.parquet", "compression zstd"), nil},
		{"export-csv", lineitem.dataset(), "t.csv", export("duck.csv", "header"), nil},
	} {
		if !b.wants(job.name) {
			continue
		}
		if err := errors.Join(os.RemoveAll(out), os.Mkdir(out, 0o755)); err != nil {
			return err
		}
		target, totals := filepath.Join(out, job.target), b.scratch("ours.csv")
		mine, err := p.colpack(append([]string{"convert", job.source, target}, job.flags...)...)
		if err == nil {
			_, err = p.colpack("query", "-t", "lineitem="+target, "-o", totals, lineitemTotals)
		}
		if err != nil {
			r.note(job.name, err)
			continue
		}
		theirs, err := p.duck(job.duckSQL)
		if err != nil {
			r.remarks = append(r.remarks, fmt.Sprintf("%s: %.100s", job.name, err))
		}
		r.usageRow(job.name, theirs, mine)
		r.note(job.name, errors.Join(b.withinLimit(mine), c.check(oracle, query{"totals", lineitemTotals}, totals)))
	}
	r.summary()
	return r.err()
}
