package plan

import (
	"slices"

	"github.com/colpack/colpack/engine/expr"
)

// OneRow stands for a missing FROM.
func OneRow() Node { return &Values{Rows: [][]*expr.Expr{nil}} }

// Extend adds columns to n.
func Extend(n Node, definitions ...Definition) Node {
	if len(definitions) == 0 {
		return n
	}
	return &Project{Input: n, Definitions: append(Pass(n.Columns()), definitions...)}
}

// Keep gives n exactly these of its columns.
func Keep(n Node, columns []*expr.Column) Node {
	if slices.Equal(n.Columns(), columns) {
		return n
	}
	return &Project{Input: n, Definitions: Pass(columns)}
}

// Unnamed gives each expression a new column.
func Unnamed(exprs []*expr.Expr) []Definition {
	definitions := make([]Definition, len(exprs))
	for i, e := range exprs {
		definitions[i] = Definition{&expr.Column{Type: e.Type}, e}
	}
	return definitions
}
