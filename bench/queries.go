package main

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/colpack/colpack/bench/internal/answer"
	"github.com/colpack/colpack/bench/internal/duck"
)

//go:embed queries/*.sql
var queryFiles embed.FS

type query struct {
	name, sql string
}

// reportsChunks tells whether the query asks for its scans to be printed.
func (q query) reportsChunks() bool {
	return strings.Contains(q.sql, "-- report: chunks")
}

// loadQueries returns the queries of the named sets that --only keeps. The TPC
// sets come from DuckDB; the others from queries/, each under "-- name: NAME".
func (b *bench) loadQueries(db *duck.DB, sets ...string) ([]query, error) {
	var all []query
	for _, set := range sets {
		if set == "tpch" || set == "tpcds" {
			texts, err := b.firstColumn(db, "select query from "+set+"_queries() order by query_nr")
			if err != nil {
				return nil, err
			}
			for i, sql := range texts {
				all = append(all, query{strconv.Itoa(i + 1), sql})
			}
			continue
		}
		text, err := readQuerySet(set)
		if err != nil {
			return nil, err
		}
		for _, part := range strings.Split(string(text), "-- name: ")[1:] {
			name, sql, _ := strings.Cut(part, "\n")
			all = append(all, query{name, strings.TrimSpace(sql)})
		}
	}
	for _, name := range b.only {
		if isJob := slices.Contains(sets, "memory") && isConversion(name); !isJob && !slices.ContainsFunc(all, func(q query) bool { return q.name == name }) {
			return nil, fmt.Errorf("--only: no query is named %q", name)
		}
	}
	return slices.DeleteFunc(all, func(q query) bool { return !b.wants(q.name) }), nil
}

// readQuerySet reads a set in queries/ by its name, or any other by its path.
func readQuerySet(set string) ([]byte, error) {
	if filepath.Ext(set) == ".sql" {
		return os.ReadFile(set)
	}
	return queryFiles.ReadFile("queries/" + set + ".sql")
}

// firstColumn asks DuckDB for a list of texts.
func (b *bench) firstColumn(db *duck.DB, sql string) ([]string, error) {
	path := b.scratch("list.csv")
	if err := db.WriteCSV(sql, path); err != nil {
		return nil, err
	}
	rows, err := answer.Read(path)
	texts := make([]string, len(rows))
	for i, row := range rows {
		texts[i] = row[0]
	}
	return texts, err
}

func (b *bench) wants(name string) bool {
	return len(b.only) == 0 || slices.Contains(b.only, name)
}

// openOracle opens DuckDB on the corpus.
func (b *bench) openOracle(c *corpus, memoryBytes int64) (*duck.DB, error) {
	db, err := b.openDuck(memoryBytes)
	if err != nil {
		return nil, err
	}
	if err := db.Exec(c.attachSQL()); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

// check compares our CSV result with DuckDB's, which is kept beside the data.
func (c *corpus) check(db *duck.DB, q query, oursPath string) error {
	dir := filepath.Join(c.dirs[0], "answers")
	path := filepath.Join(dir, fmt.Sprintf("%s-%.6x.csv", q.name, sha256.Sum256([]byte(q.sql))))
	if !exists(path) {
		partial := fmt.Sprint(path, ".", os.Getpid())
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := db.WriteCSV(q.sql, partial); err != nil {
			return err
		}
		if err := os.Rename(partial, path); err != nil {
			return err
		}
	}
	return answer.Check(db, q.sql, oursPath, path)
}
