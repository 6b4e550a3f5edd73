package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/colpack/colpack"
	"github.com/spf13/cobra"
)

// scriptFlags give SQL its text, tables and parameters.
type scriptFlags struct {
	file string
	tableFlags
}

// tableFlags give SQL its tables and parameters.
type tableFlags struct {
	folders, tables, params []string
	read                    readFlags
	// samples has the files of each -t, typed by their start, for a quick look at their columns.
	samples map[string]*colpack.Frame
}

func (f *scriptFlags) addTo(command *cobra.Command) {
	command.Flags().StringVarP(&f.file, "file", "f", "", "read the SQL from `FILE`, or from standard input if that is -")
	f.tableFlags.addTo(command)
}

func (f *tableFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVarP(&f.folders, "dir", "d", nil, "each NAME.colpack in `FOLDER` is the table NAME")
	flags.StringArrayVarP(&f.tables, "table", "t", nil, "name a dataset, file or glob, as `NAME=PATH` (repeatable)")
	flags.StringArrayVar(&f.params, "param", nil, "bind $NAME, as `NAME=VALUE` (repeatable)")
	f.read.addTo(command)
}

// statements registers the tables, and parses the SQL.
func (a *app) statements(ctx context.Context, db *colpack.DB, f *scriptFlags, args []string) ([]colpack.Statement, error) {
	if (len(args) == 1) == (f.file != "") {
		return nil, usagef("give the SQL either as one argument or with -f")
	}
	params, err := f.apply(db)
	if err != nil {
		return nil, err
	}
	var script []byte
	switch f.file {
	case "":
		script = []byte(args[0])
	case "-":
		script, err = unlessCancelled(ctx, func() ([]byte, error) { return io.ReadAll(a.stdin) })
	default:
		script, err = os.ReadFile(f.file)
	}
	if err != nil {
		return nil, err
	}
	statements, err := db.Parse(string(script), params)
	if err == nil && len(statements) == 0 {
		err = usagef("the SQL holds no statement")
	}
	return statements, err
}

// apply registers the tables, and gives the parameters.
func (f *tableFlags) apply(db *colpack.DB) (colpack.Params, error) {
	texts, err := assignments("--param", "NAME=VALUE", f.params)
	if err != nil {
		return nil, err
	}
	params := colpack.Params{}
	for name, text := range texts {
		params[strings.TrimPrefix(name, "$")] = text
	}
	return params, f.register(db)
}

func (f *tableFlags) register(db *colpack.DB) error {
	paths, err := assignments("-t", "NAME=PATH", f.tables)
	if err != nil {
		return err
	}
	for _, folder := range f.folders {
		if err := db.RegisterFolder(folder); err != nil {
			return err
		}
	}
	f.samples = map[string]*colpack.Frame{}
	for name, path := range paths {
		frame := db.File(path)
		if filepath.Ext(filepath.Clean(path)) != ".colpack" {
			if frame, err = f.read.open(db, path); err != nil {
				return err
			}
			sampled := f.read.options
			sampled.Sample = true
			f.samples[name] = db.FileWith(sampled, path)
		}
		if err := db.Register(name, frame); err != nil {
			return err
		}
	}
	if f.read.given() && len(f.samples) == 0 {
		return usagef("the flags for reading files apply to -t; in SQL, write read_csv('path', option = value)")
	}
	return nil
}
