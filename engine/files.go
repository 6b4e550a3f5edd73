package engine

import (
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/files"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vfs"
	"github.com/colpack/colpack/scan"
)

// Files is the rows of files, globs and folders, united by column name. A lone path may also be a
// dataset's.
type Files struct {
	Paths   []string
	Options format.Options // the engine fills in what is its own
	// Sampled accepts the types that the start of a text file suggests.
	Sampled bool
}

// openSource is files that a run holds open.
type openSource struct {
	*files.Source
	opened Files
	table  scan.Table
}

func (s *openSource) isGuess() bool { return s.Guessed() && !s.opened.Sampled }

// Bind implements Query.
func (f Files) Bind(r *Run) (bind.Relation, error) {
	table, err := f.table(r)
	if err != nil {
		return bind.Relation{}, err
	}
	return bind.Scan(strings.Join(f.Paths, ", "), table), nil
}

// IsDataset reports whether path is a dataset, or is named as one.
func IsDataset(fsys vfs.FS, path string) bool {
	if filepath.Ext(filepath.Clean(path)) == DatasetExtension {
		return true
	}
	if named, _ := files.FormatOf(path); named != "" && vfs.IsRemote(path) { // not worth a request
		return false
	}
	is, _ := dataset.Is(fsys, path) // what cannot be listed is reported when it is used
	return is
}

func (r *Run) isDataset(path string) bool { return IsDataset(r.fs(), path) }

func (f Files) table(r *Run) (scan.Table, error) {
	if i := slices.IndexFunc(f.Paths, r.isDataset); i >= 0 {
		if len(f.Paths) > 1 || !reflect.DeepEqual(f.Options, format.Options{}) {
			return nil, fault.New(fault.InvalidArgument, "%s is a dataset, which is read by itself and without the options for files", f.Paths[i])
		}
		snapshot, err := r.snapshot(f.Paths[0])
		if err != nil {
			return nil, err
		}
		return scan.Dataset(snapshot), nil
	}
	for _, source := range r.sources {
		if reflect.DeepEqual(source.opened, f) {
			return source.table, nil
		}
	}
	if slices.Contains(f.Paths, "-") && r.engine.stdinTaken.Swap(true) {
		return nil, fault.New(fault.InvalidArgument, "standard input was read already; to use it twice, store it with CREATE TABLE AS")
	}
	o := f.Options
	o.Budget, o.FS, o.Stdin, o.TempDir = r.engine.Budget, r.fs(), r.engine.Stdin, r.engine.SpillFolder
	source, err := files.Open(r.ctx, f.Paths, o)
	if err != nil {
		return nil, err
	}
	if f.Sampled && source.Guessed() { // no worker may run ahead of the sample
		r.workers = 1
	}
	open := &openSource{source, f, scan.Source(source)}
	r.sources = append(r.sources, open)
	return open.table, nil
}

// filesOf reads the options of a call such as read_csv.
func filesOf(request bind.Files) (Files, error) {
	f := Files{Paths: request.Paths, Options: format.Options{Format: request.Format}}
	for _, name := range slices.Sorted(maps.Keys(request.Options)) {
		if err := setOption(&f.Options, name, request.Options[name]); err != nil {
			return f, err
		}
	}
	return f, nil
}

func setOption(o *format.Options, name string, value types.Value) error {
	items := []types.Value{value}
	if value.Type.IsNested() {
		items = value.Items
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	switch {
	case name == "filename" && value.Type == types.Bool:
		o.Filename = value.IsTrue()
	case (name == "union_by_name" || name == "auto_detect" || name == "hive_partitioning") && value.IsTrue(): // always so
	case name == "hive_partitioning":
		o.NoPartitions = true
	case (name == "types" || name == "columns") && value.Type.Kind == types.KindStruct:
		for i, field := range value.Type.Fields() {
			if err := declareType(o, field.Name, texts[i]); err != nil {
				return err
			}
			if name == "columns" && o.Format == "csv" {
				o.Names = append(o.Names, field.Name)
			}
		}
	case name == "names" && value.Type.Kind == types.KindList:
		o.Names = texts
	default:
		for _, text := range texts {
			if err := o.Set(name, text); err != nil {
				return err
			}
		}
	}
	return nil
}

// declareType gives a column the type that SQL spells as typeName.
func declareType(o *format.Options, column, typeName string) error {
	t, err := bind.ParseType(typeName)
	if err != nil {
		return fault.New(fault.InvalidArgument, "the type of the column %q: %w", column, err)
	}
	o.Types = append(o.Types, types.Field{Name: column, Type: t})
	return nil
}
