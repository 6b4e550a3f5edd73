package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners"

	"github.com/colpack/colpack"
	colpackbeam "github.com/colpack/colpack/beam"
	"github.com/colpack/colpack/s3"
)

func (c *command) register(ctx context.Context, db *colpackbeam.DB) (err error) {
	if c.dir != "" {
		err = db.RegisterFolder(ctx, c.dir)
	}
	for _, table := range c.tables {
		err = cmp.Or(err, db.Register(table[0], table[1]))
	}
	return err
}

// query always writes a dataset. For any other output, that is a temporary one.
func (c *command) query(ctx context.Context, db *colpackbeam.DB, sql string) error {
	write := func(path string, o colpackbeam.WriteOptions) error {
		return c.execute(ctx, func(s beam.Scope) (beam.PCollection, error) { return db.WriteSQL(ctx, s, sql, c.params(), path, o) })
	}
	if strings.HasSuffix(strings.TrimRight(c.output, "/"), ".colpack") {
		return write(c.output, c.write)
	}
	if *jobopts.Async || !inProcess() && !jobopts.IsLoopback() {
		return errors.New("workers elsewhere cannot hand back a result; give --output a dataset that they can reach, such as s3://bucket/result.colpack")
	}
	folder, err := os.MkdirTemp(c.options.TempDir, "colpack-beam-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	result := filepath.Join(folder, "result.colpack")
	if err := write(result, colpackbeam.WriteOptions{}); err != nil {
		return err
	}
	return c.export(ctx, result)
}

func (c *command) export(ctx context.Context, path string) error {
	db, err := colpack.Open(colpack.Options{Memory: c.options.Memory, TempDir: c.options.TempDir, S3: s3.New(s3.Options{})})
	if err != nil {
		return err
	}
	defer db.Close()
	result, err := db.Dataset(path)
	switch {
	case err != nil:
	case c.output == "":
		_, err = result.Frame().WriteTo(ctx, c.stdout)
	default:
		_, err = result.Frame().Write(ctx, c.output, colpack.WriteOptions{Overwrite: c.write.Overwrite, Append: c.write.Append})
	}
	return err
}

func (c *command) convert(ctx context.Context, db *colpackbeam.DB, sources []string, path string) error {
	o := colpackbeam.ConvertOptions{WriteOptions: c.write, Format: c.format, Settings: c.reading, Types: map[string]string{}}
	for _, pair := range c.types {
		o.Types[pair[0]] = pair[1]
	}
	return c.execute(ctx, func(s beam.Scope) (beam.PCollection, error) { return db.Convert(ctx, s, sources, path, o) })
}

func init() { register.Function1x1(length) }

func length(element []byte) int { return len(element) }

// check has one step, so that the runner must start a worker.
func (c *command) check(ctx context.Context) error {
	return c.execute(ctx, func(s beam.Scope) (beam.PCollection, error) { return beam.ParDo(s, length, beam.Impulse(s)), nil })
}

func runner() string { return cmp.Or(*runners.Runner, "prism") }

func inProcess() bool {
	return runner() == "prism" && *jobopts.Endpoint == "" && *jobopts.EnvironmentType == ""
}

func (c *command) execute(ctx context.Context, build func(beam.Scope) (beam.PCollection, error)) error {
	p, s := beam.NewPipelineWithRoot()
	if _, err := build(s); err != nil {
		return err
	}
	result, err := beam.Run(ctx, runner(), p)
	if err != nil || !c.stats || *jobopts.Async {
		return cause(err)
	}
	totals := colpackbeam.Counters(result)
	for _, name := range []string{colpackbeam.ShuffledBytes, colpackbeam.WrittenRows} {
		fmt.Fprintf(c.stderr, "%s=%d\n", name, totals[name])
	}
	return nil
}
