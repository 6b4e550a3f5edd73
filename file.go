package colpack

import (
	"context"
	"maps"
	"slices"

	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/fault"
)

// ReadOptions says how to read files. The zero value leaves every choice to the data.
type ReadOptions struct {
	// Format is "csv", "tsv", "json", "jsonl", "lines", "parquet" or "arrow". By default the
	// extension says.
	Format string
	// Filename adds each row's path as a column.
	Filename bool
	// Types declares the types of some columns as SQL does: "zip VARCHAR, fare DECIMAL(8, 2)".
	Types string
	// Settings holds values for any of [ReadSettings], such as {"separator": {";"}}.
	Settings map[string][]string
	// Sample takes the types of a text file from its start, for a quick look. Otherwise all the
	// values of a column decide its type.
	Sample bool
}

// ReadSetting describes a choice that can be made in reading text files.
type ReadSetting struct {
	Name, Help string
	Switch     bool // its usual value is "true"
}

// ReadSettings lists what [ReadOptions].Settings takes.
func ReadSettings() []ReadSetting {
	settings := make([]ReadSetting, len(format.Settings))
	for i, s := range format.Settings {
		settings[i] = ReadSetting{s.Name, s.Help, s.Switch}
	}
	return settings
}

// File is the rows of some files, globs or folders, united by column name, or of one dataset. The
// path "-" is [Options].Stdin.
func (db *DB) File(paths ...string) *Frame { return db.FileWith(ReadOptions{}, paths...) }

// FileWith is [DB.File] with options.
func (db *DB) FileWith(o ReadOptions, paths ...string) *Frame {
	options, err := o.internal()
	var q engine.Query = engine.Files{Paths: slices.Clone(paths), Options: options, Sampled: o.Sample}
	switch {
	case db.check() != nil:
	case len(paths) == 0:
		err = fault.New(fault.InvalidArgument, "no path was given")
	case len(paths) == 1 && engine.IsDataset(db.engine.FS(context.Background()), paths[0]) && o.isZero():
		q = engine.Dataset{Path: paths[0]}
	}
	return db.frame(q, "", err)
}

func (o ReadOptions) isZero() bool {
	return o.Format == "" && !o.Filename && o.Types == "" && len(o.Settings) == 0
}

func (o ReadOptions) internal() (format.Options, error) {
	options := format.Options{Format: o.Format, Filename: o.Filename}
	if o.Types != "" {
		row, err := bind.ParseType("struct(" + o.Types + ")")
		if err != nil {
			return options, fault.New(fault.InvalidArgument, "the types are not like \"zip VARCHAR, day DATE\": %w", err)
		}
		options.Types = row.Fields()
	}
	for _, name := range slices.Sorted(maps.Keys(o.Settings)) {
		for _, value := range o.Settings[name] {
			if err := options.Set(name, value); err != nil {
				return options, err
			}
		}
	}
	return options, nil
}
