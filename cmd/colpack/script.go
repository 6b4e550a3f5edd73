package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/colpack/colpack"
	"github.com/spf13/cobra"
)

// scriptFlags give SQL its text, tables and parameters.
type scriptFlags struct {
	file                    string
	folders, tables, params []string
	read                    readFlags
}

func (f *scriptFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&f.file, "file", "f", "", "read the SQL from `FILE`, or from standard input if that is -")
	flags.StringArrayVarP(&f.folders, "dir", "d", nil, "each NAME.colpack in `FOLDER` is the table NAME")
	flags.StringArrayVarP(&f.tables, "table", "t", nil, "name a dataset, file or glob, as `NAME=PATH` (repeatable)")
	flags.StringArrayVar(&f.params, "param", nil, "bind $NAME, as `NAME=VALUE` (repeatable)")
	f.read.addTo(command)
}

// statements registers the tables, and parses the SQL.
func (a *app) statements(db *colpack.DB, f *scriptFlags, args []string) ([]colpack.Statement, error) {
	if (len(args) == 1) == (f.file != "") {
		return nil, usagef("give the SQL either as one argument or with -f")
	}
	texts, err := assignments("--param", "NAME=VALUE", f.params)
	if err != nil {
		return nil, err
	}
	params := colpack.Params{}
	for name, text := range texts {
		params[strings.TrimPrefix(name, "$")] = text
	}
	if err := f.register(db); err != nil {
		return nil, err
	}
	var script []byte
	switch f.file {
	case "":
		script = []byte(args[0])
	case "-":
		script, err = io.ReadAll(a.stdin)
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

func (f *scriptFlags) register(db *colpack.DB) error {
	paths, err := assignments("-t", "NAME=PATH", f.tables)
	if err != nil {
		return err
	}
	for _, folder := range f.folders {
		if err := db.RegisterFolder(folder); err != nil {
			return err
		}
	}
	readsFiles := false
	for name, path := range paths {
		frame := db.File(path)
		if filepath.Ext(filepath.Clean(path)) != ".colpack" {
			if frame, err = f.read.open(db, path); err != nil {
				return err
			}
			readsFiles = true
		}
		if err := db.Register(name, frame); err != nil {
			return err
		}
	}
	if f.read.given() && !readsFiles {
		return usagef("the flags for reading files apply to -t; in SQL, write read_csv('path', option = value)")
	}
	return nil
}
