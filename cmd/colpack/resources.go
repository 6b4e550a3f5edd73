package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"runtime/debug"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/s3"
)

const (
	minMemoryBytes = 64 * colpack.MB
	// programBytes is the resident size of the program's own code, data and stacks, and of
	// the Go runtime's tables.
	programBytes = 28 * colpack.MB
	// minSlackBytes is the least room left for garbage, and for what is too small to reserve.
	minSlackBytes = 12 * colpack.MB
)

// resourceFlags are the flags of every subcommand.
type resourceFlags struct {
	memory, maxSpill sizeFlag
	threads          int
	tempDir          string
}

func (f *resourceFlags) addTo(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.Var(&f.memory, "memory", "peak resident size of the whole process, such as 256MB (default half of what the machine or container allows)")
	flags.IntVar(&f.threads, "threads", 0, "number of workers (default the CPU quota, or fewer where memory is tight)")
	flags.StringVar(&f.tempDir, "temp-dir", "", "`FOLDER` to spill to (default a temporary folder that is on a disk)")
	flags.Var(&f.maxSpill, "max-spill", "most that a statement may spill (default no limit but the disk)")
}

// job is the body of a subcommand.
type job func(ctx context.Context, db *colpack.DB, args []string) error

// withDB gives a job a DB within the limits that the flags set, and shows its progress.
func (a *app) withDB(body job) func(*cobra.Command, []string) error {
	return a.withUnwatchedDB(func(ctx context.Context, db *colpack.DB, args []string) error {
		return a.progress.during(ctx, func(ctx context.Context) error { return body(ctx, db, args) })
	})
}

// withDataset is withDB for a subcommand whose one argument is a dataset.
func (a *app) withDataset(body func(ctx context.Context, d *colpack.Dataset, path string) error) func(*cobra.Command, []string) error {
	return a.withDB(func(ctx context.Context, db *colpack.DB, args []string) error {
		d, err := db.Dataset(args[0])
		if err != nil {
			return err
		}
		return body(ctx, d, args[0])
	})
}

func (a *app) withUnwatchedDB(body job) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		a.started = true
		f := a.resources
		limit := cmp.Or(int64(f.memory), max(colpack.MachineMemory()/2, minMemoryBytes))
		if limit < minMemoryBytes {
			return usagef("--memory must be at least 64MB")
		}
		db, err := colpack.Open(colpack.Options{
			Memory: budgetWithin(limit), Threads: f.threads, TempDir: f.tempDir, MaxSpill: int64(f.maxSpill),
			TrustSQL: true, Stdin: a.stdin, S3: s3.New(s3.Options{}),
		})
		if err != nil {
			return usageError{err}
		}
		pacing, stop := context.WithCancel(command.Context())
		defer stop()
		go paceCollector(pacing, limit)
		return cmp.Or(body(command.Context(), db, args), db.Close())
	}
}

// budgetWithin sets the collector to suit a limit on the whole process, and returns what is left
// of the limit for queries.
func budgetWithin(limitBytes int64) int64 {
	debug.SetMemoryLimit(min(limitBytes-programBytes, debug.SetMemoryLimit(-1)))
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(int(min(max(limitBytes/(10*colpack.MB), 25), 200)))
	}
	return limitBytes - programBytes - max(minSlackBytes, limitBytes/8)
}

// collectOften suits a job whose heap is large buffers without pointers. To mark
// those costs less than to fault in fresh pages for more garbage.
func collectOften() {
	const percent = 50
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(min(debug.SetGCPercent(percent), percent))
	}
}

// sizeFlag is a number of bytes, such as 256MB or 1GiB.
type sizeFlag int64

func (s *sizeFlag) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes == 0 || bytes > math.MaxInt64 {
		return errors.New("give a size such as 256MB or 2GiB")
	}
	*s = sizeFlag(bytes)
	return nil
}

func (s *sizeFlag) String() string {
	if *s == 0 {
		return ""
	}
	return humanize.Bytes(uint64(*s))
}

func (*sizeFlag) Type() string { return "SIZE" }
