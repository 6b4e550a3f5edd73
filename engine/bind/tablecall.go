package bind

import (
	"maps"
	"slices"
	"strings"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// fileFormats gives the format that each function reads.
var fileFormats = map[string]string{
	"read_csv": "csv", "read_csv_auto": "csv", "read_parquet": "parquet", "parquet_scan": "parquet",
	"read_json": "json", "read_json_auto": "json", "read_ndjson": "jsonl", "read_ndjson_auto": "jsonl",
	"read_arrow": "arrow", "read_lines": "lines",
}

var listFunctions = []string{"generate_series", "range", "unnest"}

func (b *binder) tableCall(c *sql.Call, outer *block) Relation {
	if c.Distinct || c.Filter != nil || c.OrderBy != nil || c.Over != nil {
		b.invalidf(c, "a table function takes only arguments")
	}
	if format, ok := fileFormats[c.Name]; ok {
		return b.files(c, b.filesOf(c, format))
	}
	if !slices.Contains(listFunctions, c.Name) {
		known := slices.Concat(listFunctions, slices.Sorted(maps.Keys(fileFormats)))
		b.fail(c, Unknown(fault.UnknownFunction, "table function", c.Name, known))
	}
	b.refuseNamed(c)
	s := b.newBlock(newScope(nil), outer)
	args := s.exprs(c.Args)
	var list *expr.Expr
	if c.Name == "unnest" {
		b.checkArity(c, 1, 1)
		list = s.asList(c.Args[0], args[0])
	} else {
		b.checkArity(c, 1, 3)
		if table := b.seriesOf(c, args); table != nil {
			return Scan(c.Name, table)
		}
		list = b.call(c, c.Name, args...)
	}
	element := &expr.Column{Name: c.Name, Type: list.Type.Element()}
	input := s.attach(plan.OneRow(), s.perRow(list, "a table function"))
	node := &plan.Unnest{Input: input, Lists: []plan.Definition{{Column: element, Expr: list}}}
	return Relation{plan.Keep(node, []*expr.Column{element}), []string{c.Name}}
}

func (b *binder) filesOf(c *sql.Call, format string) Files {
	files := Files{Format: format, Options: map[string]types.Value{}}
	if len(c.Args) == 0 {
		b.invalidf(c, "%s needs a path, or a list of paths", c.Name)
	}
	paths := []types.Value{b.constant(c.Args[0], "a path")}
	if paths[0].Type.Kind == types.KindList && len(paths[0].Items) > 0 {
		paths = paths[0].Items
	}
	for _, path := range paths {
		if path.Type != types.String || !path.Valid {
			b.failf(c.Args[0], fault.TypeMismatch, "%s needs a path, or a list of paths", c.Name)
		}
		files.Paths = append(files.Paths, path.Text)
	}
	options := slices.Clip(c.Named)
	for _, arg := range c.Args[1:] {
		options = append(options, b.option(arg))
	}
	for _, option := range options {
		files.Options[strings.ToLower(option.Alias.Name)] = b.constant(option.Expr, "an option")
	}
	return files
}

// option reads name = value, which parses as a comparison.
func (b *binder) option(arg sql.Expr) sql.Item {
	if e, ok := arg.(*sql.Binary); ok && e.Op == sql.Eq {
		if name, ok := e.Left.(*sql.Column); ok && len(name.Parts) == 1 {
			return sql.Item{Expr: e.Right, Alias: name.Parts[0]}
		}
	}
	b.invalidf(arg, "expected an option, as in header = true")
	return sql.Item{}
}
