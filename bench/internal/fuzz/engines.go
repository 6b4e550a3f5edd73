package fuzz

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/bench/internal/answer"
	"github.com/colpack/colpack/bench/internal/duck"
	"github.com/colpack/colpack/engine/optimize"
	"github.com/colpack/colpack/internal/tuning"
)

// resources lists the DBs that answer. The first has the defaults.
var resources = []colpack.Options{{}, {Threads: 1}, {Threads: 3, Memory: 48 * colpack.MB}, {Threads: 8, Memory: colpack.GB}}

// variant is a way to run a query, which must not change its answer.
type variant struct {
	db       int // an index of resources
	settings tuning.Settings
}

func newVariant(d *dice, large bool) variant {
	v := variant{db: d.roll(len(resources))}
	switch s := &v.settings; d.roll(8) {
	case 0:
		s.NoOptimizer = !large // cross products would not end
	case 1, 2:
		if !large {
			s.SkipRule = 1 + d.roll(optimize.RuleCount())
		}
	case 3:
		s.NoPruning = true
	case 4, 5:
		s.ForceSpill = true
	}
	if d.oneIn(2) {
		v.settings.BatchRows = pick(d, 1, 7, 64, 333)
		if large {
			v.settings.BatchRows += 1000
		}
	}
	return v
}

func (v variant) String() string {
	return fmt.Sprintf("threads %d, memory %d, %+v", resources[v.db].Threads, resources[v.db].Memory, v.settings)
}

// engines holds the same tables in DuckDB and in each DB of resources.
type engines struct {
	duck      *duck.DB
	ours      []*colpack.DB
	dir       string // for the tables and results
	collected []*colpack.Table
}

func openEngines(dir string) (*engines, error) {
	oracle, err := duck.Open(duck.Options{Threads: 1, Timeout: oracleTimeout, MemoryBytes: 2 * colpack.GB, TempDir: filepath.Join(dir, "duck-spill")})
	if err != nil {
		return nil, err
	}
	e := &engines{duck: oracle, dir: dir}
	// Handing each small answer to another thread costs more than writing it.
	if err := oracle.Exec("set async_threads = 0"); err != nil {
		return nil, errors.Join(err, e.close())
	}
	for _, options := range resources {
		options.TempDir = dir
		db, err := colpack.Open(options)
		if err != nil {
			return nil, errors.Join(err, e.close())
		}
		e.ours = append(e.ours, db)
	}
	return e, nil
}

func (e *engines) close() (err error) {
	e.duck.Close()
	for _, db := range e.ours {
		err = errors.Join(err, db.Close())
	}
	return err
}

// load has each engine compute a table for itself.
func (e *engines) load(ctx context.Context, t table) error {
	if err := e.duck.Exec("create or replace table " + t.name + " as " + t.sql()); err != nil {
		return err
	}
	path := filepath.Join(e.dir, t.name+".colpack")
	if err := e.store(ctx, t, path); err != nil {
		return err
	}
	for i, db := range e.ours {
		dataset, err := db.Dataset(path)
		if err != nil {
			return err
		}
		rows := dataset.Frame()
		switch t.storage {
		case asParquet:
			file := filepath.Join(e.dir, t.name+".parquet")
			if i == 0 {
				_, err = rows.Write(ctx, file, colpack.WriteOptions{Overwrite: true})
			}
			rows = db.File(file)
		case asCollected:
			var collected *colpack.Table
			if collected, err = rows.Collect(ctx); err == nil {
				rows, e.collected = collected.Frame(), append(e.collected, collected)
			}
		}
		if err := errors.Join(err, db.Register(t.name, rows)); err != nil {
			return err
		}
	}
	return nil
}

func (e *engines) store(ctx context.Context, t table, path string) error {
	db := e.ours[0]
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	for i := range t.parts {
		if _, err := db.SQL(t.part(i)).Write(ctx, path, colpack.WriteOptions{Append: true}); err != nil {
			return err
		}
	}
	dataset, err := db.Dataset(path)
	if err == nil && t.deleted != "" {
		_, err = dataset.Delete(ctx, t.deleted)
	}
	if err == nil && t.storage == asCompacted {
		_, err = dataset.Compact(ctx)
	}
	return err
}

// forget frees the tables that are in memory.
func (e *engines) forget() (err error) {
	for _, t := range e.collected {
		err = errors.Join(err, t.Close())
	}
	e.collected = nil
	return err
}

// sample notes some values of each column, in rising order.
func (e *engines) sample(t table) error {
	const samples = 5
	var items []string
	for _, c := range t.columns {
		items = append(items, fmt.Sprintf("typeof(first(%s)), min(%[1]s), quantile_disc(%[1]s, 0.2), quantile_disc(%[1]s, 0.5), quantile_disc(%[1]s, 0.8), max(%[1]s)", c.name))
	}
	rows, err := e.duckRows(fmt.Sprintf("select %s from %s where rowid %% %d = 0", strings.Join(items, ", "), t.name, t.rows/500+1))
	if err != nil {
		return err
	}
	for i := range t.columns {
		fields := rows[0][i*(samples+1):][:samples+1]
		for _, value := range fields[1:] {
			if value != answer.Null && !t.columns[i].kind.isNested() {
				t.columns[i].samples = append(t.columns[i].samples, duck.Quote(value)+"::"+fields[0])
			}
		}
	}
	return nil
}

func (e *engines) duckPath() string { return filepath.Join(e.dir, "duck.csv") }

// ask puts DuckDB's answer at duckPath, as a new file: ext4 sends one that is
// overwritten to the disk.
func (e *engines) ask(query string) error {
	if err := os.RemoveAll(e.duckPath()); err != nil {
		return err
	}
	return e.duck.WriteCSV(query, e.duckPath())
}

func (e *engines) duckRows(query string) ([]answer.Row, error) {
	if err := e.ask(query); err != nil {
		return nil, err
	}
	return answer.Read(e.duckPath())
}
