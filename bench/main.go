// Bench measures colpack against DuckDB, on the same data in the same run, and
// checks every answer. README.md describes the suites and the method.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/colpack/colpack/bench/internal/duck"
	"github.com/colpack/colpack/bench/internal/ours"
)

// bench holds the flags that all subcommands share.
type bench struct {
	dataDir     string
	scale       string
	only        []string
	threads     int
	memoryBytes int64
	reconvert   bool
	scratchDir  string // removed at exit
}

func main() {
	b := &bench{}
	err := b.command().ExecuteContext(context.Background())
	if b.scratchDir != "" {
		os.RemoveAll(b.scratchDir)
	}
	if err != nil {
		os.Exit(1)
	}
}

func (b *bench) command() *cobra.Command {
	var memory string
	root := &cobra.Command{
		Use:          "bench",
		Short:        "Measure colpack against DuckDB, and check its answers",
		SilenceUsage: true,
		PersistentPreRunE: func(*cobra.Command, []string) error {
			limit, err := humanize.ParseBytes(memory)
			if err != nil {
				return fmt.Errorf("--memory: %w", err)
			}
			b.memoryBytes = int64(limit)
			if b.dataDir, err = filepath.Abs(b.dataDir); err != nil {
				return err
			}
			if err := os.MkdirAll(b.dataDir, 0o755); err != nil {
				return err
			}
			b.scratchDir, err = os.MkdirTemp(b.dataDir, "scratch-")
			return err
		},
	}
	root.CompletionOptions.DisableDefaultCmd = true
	flags := root.PersistentFlags()
	flags.StringVar(&b.dataDir, "data", filepath.Join(os.TempDir(), "colpack-bench"), "folder that keeps generated data")
	flags.StringVar(&b.scale, "scale", "1", "TPC scale factor; millions of rows for groupby and weblog")
	flags.StringSliceVar(&b.only, "only", nil, "run only these queries, by name or number")
	flags.IntVar(&b.threads, "threads", runtime.GOMAXPROCS(0), "threads for each engine")
	flags.StringVar(&memory, "memory", "0", "memory limit for each engine, such as 256MB; 0 is its default")
	flags.BoolVar(&b.reconvert, "reconvert", false, "convert the cached Parquet files again")
	for _, s := range speedSuites {
		root.AddCommand(b.speedCommand(s))
	}
	root.AddCommand(b.framesCommand(), b.memoryCommand(), b.convertCommand(), b.compactionCommand(), b.parquetCommand(), b.beamCommand(), b.fuzzCommand(), b.duckCommand())
	return root
}

func (b *bench) scratch(name string) string {
	return filepath.Join(b.scratchDir, name)
}

func (b *bench) openDuck(memoryBytes int64) (*duck.DB, error) {
	return duck.Open(duck.Options{Threads: b.threads, MemoryBytes: memoryBytes, TempDir: b.scratch("duck-spill")})
}

func (b *bench) openOurs(memoryBytes int64) (*ours.DB, error) {
	return ours.Open(b.threads, memoryBytes, b.scratchDir)
}
