package colpackbeam

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/stage"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// ConvertOptions says how to read files, and how to write their dataset. An append leaves out the
// files that the dataset holds already.
type ConvertOptions struct {
	WriteOptions
	// Format is "csv", "tsv", "json", "jsonl", "parquet" or "arrow". By default each file's name says.
	Format string
	// Types declares the SQL types of some columns, by name.
	Types map[string]string
	// Settings holds pairs of a name and a value, as the flags of colpack convert have them:
	// {"date-order", "dmy"}. There are no rejects.
	Settings [][2]string
}

// Convert writes files, globs and folders as one dataset, in their order. Each file is read by one
// task, twice: first to decide the types by all the data. It gives what [DB.Write] does, and logs
// each choice made in reading as a warning.
func (db *DB) Convert(ctx context.Context, s beam.Scope, sources []string, path string, o ConvertOptions) (_ beam.PCollection, err error) {
	c, sources := stage.Conversion{Format: o.Format, Settings: o.Settings}, slices.Clone(sources)
	if c.Target, err = o.target(path); err != nil {
		return beam.PCollection{}, err
	}
	for _, name := range slices.Sorted(maps.Keys(o.Types)) {
		t, err := bind.ParseType(o.Types[name])
		if err != nil {
			return beam.PCollection{}, fault.New(fault.InvalidArgument, "the type of the column %q: %w", name, err)
		}
		c.Types = append(c.Types, types.Field{Name: name, Type: t})
	}
	for i, source := range sources {
		if sources[i], err = absolute(source); err != nil {
			return beam.PCollection{}, err
		}
	}
	shares, err := db.options.worker().Divide(ctx, c, sources, db.options.grain())
	if err != nil {
		return beam.PCollection{}, err
	}
	messages := make([][]byte, len(shares))
	for i, share := range shares {
		messages[i] = share
	}
	s = s.Scope("colpack.Convert")
	surveys := beam.Reshuffle(s, beam.ParDo(s, &surveyFn{db.options}, beam.Reshuffle(s, beam.CreateList(s, messages))))
	decision := beam.ParDo(s, decide, beam.GroupByKey(s, beam.AddFixedKey(s, surveys)))
	return db.commit(s, c.Target, beam.ParDo(s, &convertFn{db.options}, surveys, beam.SideInput{Input: decision})), nil
}

func init() {
	register.DoFn2x2[context.Context, []byte, []byte, error](&surveyFn{})
	register.Function2x2(decide)
	register.DoFn3x2[context.Context, []byte, []byte, []byte, error](&convertFn{})
}

type surveyFn struct{ Options Options }

func (f *surveyFn) ProcessElement(ctx context.Context, share []byte) ([]byte, error) {
	return attempt(f.Options, func(bool) ([]byte, error) { return f.Options.worker().Survey(ctx, share) })
}

func decide(_ int, surveys elements) ([]byte, error) {
	return stage.Decide(slices.Collect(each[stage.Survey](surveys)))
}

// NotePrefix starts each line of the log that tells of a choice made in reading files.
const NotePrefix = "colpack: "

type convertFn struct{ Options Options }

func (f *convertFn) ProcessElement(ctx context.Context, survey, decision []byte) ([]byte, error) {
	return attempt(f.Options, func(bool) ([]byte, error) {
		part, notes, err := f.Options.worker().Convert(ctx, survey, decision)
		for _, note := range notes {
			log.Warn(ctx, NotePrefix+note)
		}
		return part, err
	})
}
