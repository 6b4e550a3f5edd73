package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/colpack/colpack/bench/internal/duck"
)

// awkwardFiles are what DuckDB writes for conversions under a limit. The rows of
// each are a query of lineitem, and have its column l_orderkey.
var awkwardFiles = []struct {
	name, rows, options string
	mayRefuse           bool // a small limit has no room for it
}{
	{name: "parquet", rows: someRows},
	{name: "one-group.parquet", rows: someRows, options: "(row_group_size 100000000)"},
	{name: "nested.parquet", rows: "select l_orderkey, list({'part': l_partkey, 'comment': l_comment}) as items from (" + someRows + ") group by 1"},
	{name: "csv", rows: someRows},
	{name: "csv.zst", rows: someRows},
	{name: "jsonl", rows: someRows},
	{name: "wide.csv", rows: wideRows(10_000), mayRefuse: true},
	{name: "wide.parquet", rows: wideRows(10_000), mayRefuse: true},
}

const someRows = "from lineitem limit 1000000"

func wideRows(columns int) string {
	list := []string{"l_orderkey"}
	for i := 1; i < columns; i++ {
		list = append(list, fmt.Sprint([]string{"l_partkey", "l_comment", "l_tax"}[i%3], " as c", i))
	}
	return "select " + strings.Join(list, ", ") + " from (from lineitem limit 300)"
}

func isConversion(name string) bool {
	return strings.HasPrefix(name, "load-") || strings.HasPrefix(name, "export-")
}

// convertUnderLimit loads each kind of file, and then writes each. Only colpack runs.
func (b *bench) convertUnderLimit(c *corpus, oracle *duck.DB, p *programs, r *report) error {
	out := b.scratch("out")
	convert := func(name, rows, source, target string, mayRefuse bool, flags ...string) {
		target = filepath.Join(out, target)
		u, err := p.colpack(append([]string{"convert", source, target, "--overwrite"}, flags...)...)
		r.usageRow(name, usage{}, u)
		if mayRefuse && err != nil && strings.Contains(err.Error(), "out of memory") {
			r.remarks, err = append(r.remarks, name+" is refused for lack of memory"), nil
		} else if err == nil {
			const totals = "select count(*), sum(l_orderkey) from "
			if _, err = p.colpack("query", "-t", "t="+target, "-o", b.scratch("ours.csv"), totals+"t"); err == nil {
				err = c.check(oracle, query{name, totals + "(" + rows + ")"}, b.scratch("ours.csv"))
			}
		}
		r.note(name, errors.Join(err, b.withinLimit(u)))
	}
	for _, f := range awkwardFiles {
		if name, path := "load-"+f.name, filepath.Join(out, "in."+f.name); b.wants(name) {
			if err := errors.Join(emptyFolder(out), oracle.Exec(fmt.Sprintf("copy (%s) to %s %s", f.rows, duck.Quote(path), f.options))); err != nil {
				return err
			}
			convert(name, f.rows, path, "t.colpack", f.mayRefuse)
		}
	}
	lineitem := table(filepath.Join(c.dirs[0], "lineitem"))
	if b.wants("load-sorted") {
		if err := emptyFolder(out); err != nil {
			return err
		}
		convert("load-sorted", "from lineitem", lineitem.parquet(), "t.colpack", false, "--sort-by", "l_shipdate")
	}
	for _, format := range []string{"csv.gz", "jsonl.zst", "parquet", "arrow"} {
		if !b.wants("export-" + format) {
			continue
		}
		if err := emptyFolder(out); err != nil {
			return err
		}
		if convert("export-"+format, "from lineitem", lineitem.dataset(), "t."+format, false); format == "arrow" { // which DuckDB cannot write
			convert("load-arrow", "from lineitem", filepath.Join(out, "t.arrow"), "t.colpack", false)
		}
	}
	return os.RemoveAll(out)
}
