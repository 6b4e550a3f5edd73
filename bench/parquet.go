package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/colpack/colpack/bench/internal/answer"
	"github.com/colpack/colpack/bench/internal/duck"
)

func (b *bench) parquetCommand() *cobra.Command {
	return &cobra.Command{
		Use: "parquet FOLDER", Short: "Convert each Parquet file, and compare its rows with DuckDB's reading", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return b.runParquet(cmd.Context(), args[0]) },
	}
}

func (b *bench) runParquet(ctx context.Context, dir string) error {
	files, err := fs.Glob(os.DirFS(dir), "*.parquet")
	if err != nil {
		return err
	}
	if len(files) == 0 {
		return fmt.Errorf("%s holds no Parquet file", dir)
	}
	oracle, err := b.openDuck(0)
	if err != nil {
		return err
	}
	defer oracle.Close()
	var r report
	compared := 0
	for _, file := range files {
		if !b.wants(strings.TrimSuffix(file, ".parquet")) {
			continue
		}
		path := filepath.Join(dir, file)
		read := "from read_parquet(" + duck.Quote(path) + ")"
		if err := oracle.WriteCSV(read, b.scratch("duck.csv")); err != nil {
			fmt.Printf("skipped %s: %.100s\n", file, err)
			continue
		}
		compared++
		r.note(file, b.compareParquet(ctx, oracle, read, path))
	}
	fmt.Printf("%d of %d files agree with DuckDB\n", compared-r.failures, compared)
	return r.err()
}

func (b *bench) compareParquet(ctx context.Context, oracle *duck.DB, read, path string) error {
	tolerances, err := oracle.Tolerances(read)
	if err != nil {
		return err
	}
	db, err := b.openOurs(b.memoryBytes)
	if err != nil {
		return err
	}
	defer db.Close()
	dataset := b.scratch("t.colpack")
	if err := db.Convert(ctx, path, dataset); err != nil {
		return err
	}
	if err := db.Register("t", dataset); err != nil {
		return err
	}
	if err := db.WriteCSV(ctx, "select * from t", b.scratch("ours.csv")); err != nil {
		return err
	}
	return answer.CheckInOrder(tolerances, b.scratch("ours.csv"), b.scratch("duck.csv"))
}
