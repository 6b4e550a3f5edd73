package main

import (
	"strings"

	"github.com/colpack/colpack"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// readFlags say how to read files.
type readFlags struct{ options colpack.ReadOptions }

func (f *readFlags) addTo(command *cobra.Command) {
	flags := &pflag.FlagSet{}
	flags.StringVar(&f.options.Format, "input-format", "", "`FORMAT` of the sources: csv, tsv, json, jsonl, lines, parquet or arrow (default by extension)")
	flags.BoolVar(&f.options.Filename, "filename", false, "add each row's source path as a column")
	flags.StringVar(&f.options.Types, "types", "", "declare the `TYPES` of some columns, as in 'zip VARCHAR, day DATE'")
	f.options.Settings = map[string][]string{}
	for _, s := range colpack.ReadSettings() {
		add := func(value string) error {
			f.options.Settings[s.Name] = append(f.options.Settings[s.Name], value)
			return nil
		}
		if s.Switch {
			flags.BoolFunc(s.Name, s.Help, add)
		} else {
			flags.Func(s.Name, s.Help, add)
		}
	}
	flags.VisitAll(func(f *pflag.Flag) { f.Annotations = map[string][]string{readsFiles: {}} })
	command.Flags().AddFlagSet(flags)
	completeWith(command, "input-format", "csv", "tsv", "json", "jsonl", "lines", "parquet", "arrow")
}

// open gives the rows of some paths.
func (f *readFlags) open(db *colpack.DB, paths ...string) (*colpack.Frame, error) {
	frame := db.FileWith(f.options, paths...)
	if err := frame.Err(); err != nil {
		return nil, usageError{err}
	}
	return frame, nil
}

// assignments reads the values of a flag that takes NAME=VALUE.
func assignments(flag, shape string, values []string) (map[string]string, error) {
	pairs := map[string]string{}
	for _, text := range values {
		name, value, ok := strings.Cut(text, "=")
		if !ok || name == "" {
			return nil, usagef("%s takes %s, not %q", flag, shape, text)
		}
		if _, repeated := pairs[name]; repeated {
			return nil, usagef("%s names %q twice", flag, name)
		}
		pairs[name] = value
	}
	return pairs, nil
}

func (f *readFlags) given() bool {
	return f.options.Format != "" || f.options.Filename || f.options.Types != "" || len(f.options.Settings) > 0
}
