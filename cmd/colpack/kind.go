package main

import (
	"slices"
	"strings"

	"github.com/colpack/colpack"
)

// kind is what charts and summaries need to know of a type.
type kind uint8

const (
	label kind = iota
	integer
	fraction
	moment
	nested
)

func kindOf(c colpack.Column) kind {
	name, _, _ := strings.Cut(c.Type, "(")
	switch {
	case strings.HasSuffix(c.Type, "]") || name == "STRUCT" || name == "MAP":
		return nested
	case strings.HasSuffix(name, "INT") || strings.HasSuffix(name, "INTEGER"):
		return integer
	case slices.Contains([]string{"FLOAT", "DOUBLE", "DECIMAL"}, name):
		return fraction
	case name == "DATE" || strings.HasPrefix(name, "TIME"):
		return moment
	}
	return label
}

func (k kind) isNumber() bool { return k == integer || k == fraction }

// hasAxis reports whether values of the kind can be placed along a line.
func (k kind) hasAxis() bool { return k.isNumber() || k == moment }
