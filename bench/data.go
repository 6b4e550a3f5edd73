package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/colpack/colpack/bench/internal/duck"
)

//go:embed recipes/*.sql
var recipes embed.FS

const duckFile = "tables.duckdb"

// table is the path of a table's files, without the extension.
type table string

func (t table) name() string    { return filepath.Base(string(t)) }
func (t table) parquet() string { return string(t) + ".parquet" }
func (t table) dataset() string { return string(t) + ".colpack" }

// corpus is the data of a suite: for each recipe, a folder that holds DuckDB's
// database, and each table as Parquet and as a dataset.
type corpus struct {
	dirs   []string
	tables []table
}

// generate makes the recipes' data with DuckDB, unless it is cached. A recipe
// can read the folder of the first as ${base}.
func (b *bench) generate(recipes ...string) (*corpus, error) {
	if _, err := strconv.ParseFloat(b.scale, 64); err != nil {
		return nil, fmt.Errorf("--scale: %w", err)
	}
	c := &corpus{}
	for _, recipe := range recipes {
		dir := filepath.Join(b.dataDir, recipe+"-"+b.scale)
		c.dirs = append(c.dirs, dir)
		if !exists(filepath.Join(dir, duckFile)) {
			if err := b.runRecipe(recipe, dir, c.dirs[0]); err != nil {
				return nil, err
			}
		}
		files, err := fs.Glob(os.DirFS(dir), "*.parquet")
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			c.tables = append(c.tables, table(filepath.Join(dir, strings.TrimSuffix(file, ".parquet"))))
		}
	}
	return c, nil
}

func (b *bench) runRecipe(recipe, dir, baseDir string) error {
	log.Printf("generating %s", dir)
	script, err := recipes.ReadFile("recipes/" + recipe + ".sql")
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	db, err := b.openDuck(0)
	if err != nil {
		return err
	}
	defer db.Close()
	partial := filepath.Join(dir, "partial.duckdb")
	statements := strings.NewReplacer("${scale}", b.scale, "${base}", duck.Quote(baseDir)).Replace(string(script))
	if err := db.Exec("attach " + duck.Quote(partial) + " as made; use made;" + statements); err != nil {
		return err
	}
	names, err := b.firstColumn(db, "select table_name from duckdb_tables()")
	if err != nil {
		return err
	}
	for _, name := range names {
		path := table(filepath.Join(dir, name)).parquet()
		if err := db.Exec(fmt.Sprintf("copy %s to %s (compression zstd)", name, duck.Quote(path))); err != nil {
			return err
		}
	}
	if err := db.Exec("checkpoint; use memory; detach made"); err != nil {
		return err
	}
	return os.Rename(partial, filepath.Join(dir, duckFile))
}

// prepare generates a corpus and converts the tables that have no dataset yet.
func (b *bench) prepare(ctx context.Context, recipes ...string) (*corpus, error) {
	c, err := b.generate(recipes...)
	if err != nil {
		return nil, err
	}
	db, err := b.openOurs(0)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	for _, t := range c.tables {
		if exists(t.dataset()) && !b.reconvert {
			continue
		}
		log.Printf("converting %s", t.parquet())
		// A dataset in an older format could not be overwritten.
		if err := os.RemoveAll(t.dataset()); err != nil {
			return nil, err
		}
		if err := db.Convert(ctx, t.parquet(), t.dataset()); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// attachSQL makes the corpus's tables visible to DuckDB.
func (c *corpus) attachSQL() string {
	var sql string
	var names []string
	for i, dir := range c.dirs {
		names = append(names, fmt.Sprint("data", i))
		sql += fmt.Sprintf("attach %s as %s (read_only);", duck.Quote(filepath.Join(dir, duckFile)), names[i])
	}
	return sql + "set search_path = " + duck.Quote(strings.Join(names, ",")) + ";"
}

// queryArgs are the command's arguments that run a query over the corpus.
func (c *corpus) queryArgs(sql string, more ...string) []string {
	args := append([]string{"query"}, more...)
	for _, t := range c.tables {
		if strings.Contains(sql, t.name()) {
			args = append(args, "-t", t.name()+"="+t.dataset())
		}
	}
	return append(args, "--", sql)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// eachFile visits a file, or every file under a folder.
func eachFile(root string, visit func(path string, bytes int64) error) error {
	return filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || info.IsDir() {
			return err
		}
		return visit(path, info.Size())
	})
}

func diskBytes(root string) (int64, error) {
	var total int64
	err := eachFile(root, func(_ string, bytes int64) error {
		total += bytes
		return nil
	})
	return total, err
}
