package format

import (
	"slices"
	"strings"

	"github.com/colpack/colpack/internal/types"
)

// Find gives the index of the field with a name, or else of the first whose
// name differs only in letter case, or else -1.
func Find(fields []types.Field, name string) int {
	if at := slices.IndexFunc(fields, func(f types.Field) bool { return f.Name == name }); at >= 0 {
		return at
	}
	return slices.IndexFunc(fields, func(f types.Field) bool { return strings.EqualFold(f.Name, name) })
}
