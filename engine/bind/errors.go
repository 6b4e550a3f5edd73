package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/unwind"
)

func (b *binder) offsetOf(at sql.Node) int {
	if b.viewAt != nil { // places in a view are places in another text
		at = b.viewAt
	}
	return at.Position().ByteOffset()
}

// siteOf is the place to report if what is bound for at fails as it runs.
func (b *binder) siteOf(at sql.Node) *fault.Site { return b.Site.At(b.offsetOf(at)) }

func (b *binder) fail(at sql.Node, err error) { unwind.Raise(fault.Locate(err, b.offsetOf(at))) }

func (b *binder) check(at sql.Node, err error) {
	if err != nil {
		b.fail(at, err)
	}
}

func (b *binder) failf(at sql.Node, code fault.Code, format string, args ...any) {
	b.fail(at, fault.New(code, format, args...))
}

func (b *binder) invalidf(at sql.Node, format string, args ...any) {
	b.failf(at, fault.InvalidQuery, format, args...)
}

func (b *binder) unsupported(at sql.Node, construct string) {
	b.failf(at, fault.Unsupported, "%s is not supported", construct)
}

// Unknown is the error for a name that is none of known. It suggests the nearest of those, and
// lists them, or the nearer ones where they are many. what is a noun such as "column".
func Unknown(code fault.Code, what, name string, known []string) error {
	const listed = 30
	message := fmt.Sprintf("unknown %s %q", what, name)
	if len(known) == 0 {
		return fault.New(code, "%s; there are no %ss here", message, what)
	}
	distance := make(map[string]int, len(known))
	known = slices.DeleteFunc(slices.Clone(known), func(k string) bool {
		_, seen := distance[k]
		distance[k] = editDistance(strings.ToLower(name), strings.ToLower(k))
		return seen
	})
	nearest := slices.Clone(known)
	slices.SortStableFunc(nearest, func(a, b string) int {
		lengthGap := func(s string) int { return max(len(s)-len(name), len(name)-len(s)) }
		return cmp.Or(distance[a]-distance[b], lengthGap(a)-lengthGap(b))
	})
	if d := distance[nearest[0]]; d < len(name) && d <= (len(name)+1)/2 {
		message += fmt.Sprintf("; did you mean %q?", nearest[0])
	} else {
		message += "."
	}
	if len(known) > listed {
		return fault.New(code, "%s The nearest of the %d %ss are: %s", message, len(known), what, strings.Join(nearest[:listed/3], ", "))
	}
	return fault.New(code, "%s The %ss are: %s", message, what, strings.Join(known, ", "))
}

// editDistance is the Levenshtein distance between the starts of a and b.
func editDistance(a, b string) int {
	const compared = 64
	a, b = a[:min(len(a), compared)], b[:min(len(b), compared)]
	var row [compared + 1]int
	return function.EditDistance(a, b, row[:])
}
