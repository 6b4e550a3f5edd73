// Package ours is the benchmark's side of colpack's public API.
package ours

import (
	"context"
	"errors"
	"os"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/s3"
)

// DB is an open engine.
type DB struct{ db *colpack.DB }

// Open starts an engine. A zero limit is the default.
func Open(threads int, memoryBytes int64, tempDir string) (*DB, error) {
	db, err := colpack.Open(colpack.Options{Threads: threads, Memory: memoryBytes, TempDir: tempDir, S3: s3.New(s3.Options{})})
	return &DB{db}, err
}

// Close releases the engine.
func (d *DB) Close() error { return d.db.Close() }

// Convert makes a new dataset from a file, in place of any that is there.
func (d *DB) Convert(ctx context.Context, source, dataset string) error {
	_, err := d.db.File(source).Write(ctx, dataset, colpack.WriteOptions{Overwrite: true})
	return err
}

// Append adds a file's rows to a dataset, even if it holds them already.
func (d *DB) Append(ctx context.Context, source, dataset string) error {
	_, err := d.db.File(source).Write(ctx, dataset, colpack.WriteOptions{Append: true, Again: true})
	return err
}

// AppendQuery adds the rows of a query to a dataset.
func (d *DB) AppendQuery(ctx context.Context, query, path string) error {
	_, err := d.db.SQL(query).Write(ctx, path, colpack.WriteOptions{Append: true})
	return err
}

// Compact merges a dataset's small files.
func (d *DB) Compact(ctx context.Context, path string) error {
	dataset, err := d.db.Dataset(path)
	if err == nil {
		_, err = dataset.Compact(ctx)
	}
	return err
}

// Register names a dataset as a table.
func (d *DB) Register(name, path string) error {
	dataset, err := d.db.Dataset(path)
	if err != nil {
		return err
	}
	return d.db.Register(name, dataset.Frame())
}

// Drain steps through every row of a query. As on DuckDB's side, no value is
// converted to Go.
func (d *DB) Drain(ctx context.Context, query string) error {
	for _, err := range d.db.SQL(query).Rows(ctx) {
		if err != nil {
			return err
		}
	}
	return nil
}

// WriteCSV writes a query's result, with a header, to a file.
func (d *DB) WriteCSV(ctx context.Context, query, path string) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = d.db.SQL(query).WriteTo(ctx, f)
	return errors.Join(err, f.Close())
}

// Analyze runs a query and returns its plan, with the rows and time of each step.
func (d *DB) Analyze(ctx context.Context, query string) (string, error) {
	return d.db.SQL(query).Analyze(ctx)
}
