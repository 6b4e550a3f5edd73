package main

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"strconv"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"
	"github.com/spf13/cobra"

	"github.com/colpack/colpack"
)

const (
	ordersQuery   = "select range as id, range * 7919 %% 100003 as customer, (range * 104729 %% 1000003)::double as price, range %% 9 + 1 as quantity from range(%d)"
	paymentsQuery = "select range * 7919 %% %[1]d as id, range %% 100 as fee from range(%[1]d)"
)

type order struct {
	ID, Customer, Quantity int64
	Price                  float64
}

// frameBench holds the same in-memory tables in both engines.
type frameBench struct {
	ctx  context.Context
	db   *colpack.DB
	duck *sql.DB
	err  error
}

func (b *bench) framesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "frames",
		Short: "Time the Go API, on --scale million orders in memory",
		RunE: func(c *cobra.Command, _ []string) error {
			millions, err := strconv.ParseFloat(b.scale, 64)
			if err != nil {
				return err
			}
			f := &frameBench{ctx: c.Context()}
			if f.db, err = colpack.Open(colpack.Options{Threads: b.threads, Memory: cmp.Or(b.memoryBytes, 6*colpack.GB)}); err != nil {
				return err
			}
			defer f.db.Close()
			if f.duck, err = sql.Open("duckdb", fmt.Sprint("?threads=", b.threads)); err != nil {
				return err
			}
			defer f.duck.Close()
			f.run(int(millions*1e6), b.scratch("orders.colpack"))
			return f.err
		},
	}
}

func (f *frameBench) note(err error) { f.err = cmp.Or(f.err, err) }

func (f *frameBench) run(rows int, path string) {
	orders, payments := f.load("orders", ordersQuery, rows), f.load("payments", paymentsQuery, rows)
	small := f.load("small", ordersQuery, 1000)
	type step = func(*colpack.Frame) *colpack.Frame
	joinBy := func(m colpack.JoinMethod) step {
		return func(o *colpack.Frame) *colpack.Frame {
			return o.JoinWith(payments, colpack.JoinOptions{On: []string{"id"}, Prefix: "p_", Method: m}).Unordered()
		}
	}
	fmt.Println("| | colpack ms | baseline | its ms | ratio |\n| --- | ---: | --- | ---: | ---: |")
	chain := func(name string, queries []string, steps ...step) {
		lazy := orders
		for _, s := range steps {
			lazy = s(lazy)
		}
		eager := best(func() {
			input := orders
			for _, s := range steps {
				table, err := s(input).Collect(f.ctx)
				f.note(err)
				defer table.Close()
				input = table.Frame()
			}
		})
		compare(name, f.collect(lazy), "step by step", eager)
		compare("the same, step by step", eager, "DuckDB", best(func() {
			for i, q := range queries {
				f.exec(fmt.Sprintf("create or replace table s%d as %s", i, q))
			}
		}))
	}
	chain("derive, filter, total",
		[]string{"select *, price * quantity as paid from orders", "from s0 where quantity > 7", "select sum(paid) from s1"},
		func(o *colpack.Frame) *colpack.Frame { return o.Derive("paid", "price * quantity") },
		func(o *colpack.Frame) *colpack.Frame { return o.Where("quantity > 7") },
		func(o *colpack.Frame) *colpack.Frame { return o.Totals("sum(paid)") })
	chain("join, filter", []string{"from orders join payments using (id)", "from s0 where customer < 1000"},
		joinBy(0), func(o *colpack.Frame) *colpack.Frame { return o.Where("customer < 1000") })
	chain("sort, first 10", []string{"from orders order by price desc", "from s0 limit 10"},
		func(o *colpack.Frame) *colpack.Frame { return o.Sort("-price") },
		func(o *colpack.Frame) *colpack.Frame { return o.Limit(10) })

	fees := func(m colpack.JoinMethod) time.Duration { return f.collect(joinBy(m)(orders).Totals("sum(p_fee)")) }
	hash := fees(colpack.Hash)
	compare("DirectAddress", fees(colpack.DirectAddress), "Hash", hash)
	compare("Hash", hash, "DuckDB", best(func() { f.exec("select sum(fee) from orders join payments using (id)") }))
	compare("group-by as a frame", f.collect(orders.GroupBy("customer").Agg("sum(price)")),
		"as SQL", f.collect(f.db.SQL("select customer, sum(price) from orders group by 1 order by 1")))
	compare("into structs", best(func() { f.read(orders) }), "duckdb-go Scan", best(func() { f.scan("orders") }))
	compare("query on 1,000 rows", best(func() {
		for range 100 {
			_, err := small.Where("quantity > 7").Count(f.ctx)
			f.note(err)
		}
	})/100, "target", 100*time.Microsecond)

	_, err := f.db.SQL(fmt.Sprintf(ordersQuery, 6*rows)).Write(f.ctx, path)
	f.note(err)
	compare("open, first 10 rows", best(func() {
		db, err := colpack.Open(colpack.Options{})
		f.note(err)
		defer db.Close()
		f.read(db.File(path).Limit(10))
	}), "target", 5*time.Millisecond)
}

func (f *frameBench) load(name, query string, rows int) *colpack.Frame {
	query = fmt.Sprintf(query, rows)
	table, err := f.db.SQL(query).Collect(f.ctx)
	f.note(cmp.Or(err, f.db.Register(name, table.Frame())))
	f.exec("create table " + name + " as " + query)
	return table.Frame()
}

func (f *frameBench) exec(query string) {
	_, err := f.duck.ExecContext(f.ctx, query)
	f.note(err)
}

func (f *frameBench) collect(frame *colpack.Frame) time.Duration {
	return best(func() {
		table, err := frame.Collect(f.ctx)
		f.note(cmp.Or(err, table.Close()))
	})
}

func (f *frameBench) read(frame *colpack.Frame) {
	for _, err := range colpack.Structs[order](f.ctx, frame) {
		if err != nil {
			f.note(err)
		}
	}
}

func (f *frameBench) scan(table string) {
	rows, err := f.duck.QueryContext(f.ctx, "from "+table)
	if f.note(err); err != nil {
		return
	}
	defer rows.Close()
	for o := new(order); err == nil && rows.Next(); {
		err = rows.Scan(&o.ID, &o.Customer, &o.Price, &o.Quantity)
	}
	f.note(cmp.Or(err, rows.Err()))
}

func best(run func()) time.Duration {
	least := time.Duration(math.MaxInt64)
	for range 3 {
		start := time.Now()
		run()
		least = min(least, time.Since(start))
	}
	return least
}

func compare(name string, ours time.Duration, baseline string, theirs time.Duration) {
	fmt.Printf("| %s | %.3f | %s | %.3f | %.2f |\n", name, ours.Seconds()*1e3, baseline, theirs.Seconds()*1e3, float64(theirs)/float64(ours))
}
