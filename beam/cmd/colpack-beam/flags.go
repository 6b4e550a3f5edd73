package main

import (
	"errors"
	"flag"
	"io"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/colpack/colpack"
	colpackbeam "github.com/colpack/colpack/beam"
)

// command holds the flags.
type command struct {
	options                        colpackbeam.Options
	write                          colpackbeam.WriteOptions
	tables, values, types, reading pairs
	dir, output, format, logLevel  string
	stats                          bool

	stdout, stderr io.Writer
}

// flags are spelled as Beam's are, with underscores.
func (c *command) flags() *flag.FlagSet {
	f := flag.NewFlagSet("colpack-beam", flag.ContinueOnError)
	f.StringVar(&c.dir, "dir", "", "folder whose NAME.colpack datasets are the tables")
	f.Var(&c.tables, "table", "`NAME=PATH` of a dataset (repeatable)")
	f.Var(&c.values, "param", "`NAME=TEXT` for $NAME in the query (repeatable)")
	f.StringVar(&c.output, "output", "", "dataset or file for the result (default CSV on standard output)")
	f.BoolVar(&c.write.Overwrite, "overwrite", false, "replace what is there")
	f.BoolVar(&c.write.Append, "append", false, "add to the dataset")
	f.BoolVar(&c.write.MaxCompression, "max_compression", false, "make the dataset smaller, and slower")
	f.StringVar(&c.format, "format", "", "format of the files to convert (default by their names)")
	f.Var(&c.types, "type", "`COLUMN=TYPE` to declare in a conversion (repeatable)")
	f.Var(&c.reading, "read", "`NAME=VALUE` of a flag for reading files that colpack convert has, such as date-order=dmy (repeatable)")

	f.Func("memory", "`size` that the tasks of one worker may hold (default a quarter of its machine's)", sizeIn(&c.options.Memory))
	f.IntVar(&c.options.Threads, "threads", 0, "threads of each task (default the worker's cores)")
	f.StringVar(&c.options.TempDir, "temp_dir", "", "folder in which workers spill")
	f.Int64Var(&c.options.TaskRows, "task_rows", 0, "rows that one task should read (default about two million)")
	f.IntVar(&c.options.MaxTasks, "max_tasks", 0, "most tasks of one scan, shuffle or conversion (default 1000)")
	f.Func("broadcast", "largest `size` of a join's side that every task gets whole (default 64MiB)", sizeIn(&c.options.BroadcastBytes))
	f.BoolVar(&c.options.RunTwice, "run_twice", false, "rehearse retries: run every task and the commit twice")
	f.BoolVar(&c.stats, "stats", false, "print the pipeline's counters on standard error")
	f.StringVar(&c.logLevel, "log_level", "", "of Beam's log: debug, info, warn or error (default info, but none for Prism in this process)")
	return f
}

func sizeIn(bytes *int64) func(string) error {
	return func(text string) error {
		n, err := humanize.ParseBytes(text)
		*bytes = int64(n)
		return err
	}
}

// pairs is a repeatable flag of NAME=VALUE.
type pairs [][2]string

// String is empty, or Beam would hand the values to the runner as options of the pipeline.
func (*pairs) String() string { return "" }

func (p *pairs) Set(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok {
		return errors.New("give NAME=VALUE")
	}
	*p = append(*p, [2]string{name, value})
	return nil
}

func (c *command) params() colpack.Params {
	params := colpack.Params{}
	for _, pair := range c.values {
		params[pair[0]] = pair[1]
	}
	return params
}
