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
		if err := correct(b.scratch("duck.csv"), misreadings[file]); err != nil {
			return err
		}
		r.note(file, b.compareParquet(ctx, oracle, read, path))
	}
	fmt.Printf("%d of %d files agree with DuckDB\n", compared-r.failures, compared)
	return r.err()
}

// misreadings has, for files of the parquet-testing project, a value that DuckDB gives
// and the one that was written.
var misreadings = map[string][]string{
	// Spark wrote 9,089,380,393,200,000,000 microseconds, and its sum for the Julian day wrapped.
	"int96_from_spark.parquet": {"226414-01-07 (BC) 22:21:39.416064", "290000-12-30 23:00:00"},
}

func correct(path string, wrongAndRight []string) error {
	if wrongAndRight == nil {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(strings.NewReplacer(wrongAndRight...).Replace(string(text))), 0o644)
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
