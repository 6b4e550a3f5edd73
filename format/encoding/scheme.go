package encoding

import (
	"cmp"
	"math"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// scheme is a way to encode rows. The numbers are stored in files.
type scheme uint8

const (
	packedScheme scheme = iota + 1
	deltaScheme
	runsScheme
	patchedScheme
	wideScheme
	floatBitsScheme
	alpScheme
	plainScheme
	tokensScheme
	dictionaryScheme
	nullableScheme
	nullScheme
	zstdScheme
	listScheme
	structScheme
	sparseScheme
	schemeCount
)

// codec is what a scheme can do. All but check trust a node that passed it.
type codec struct {
	name string
	// check validates a node, and bounds its values if they are integers.
	check func(r *Reader, n node) (bounds, error)
	// decode gives the selected rows, of which there is at least one, in a
	// vector that the caller may change.
	decode func(r *Reader, n node, s selection) *vector.Vector
	// measure reads sizes from headers. It is nil where they are 0.
	measure func(n node) summary
	// filter tests encoded rows. It may be nil, or decline by giving false.
	filter func(r *Reader, n node, test *predicate.Test, s selection) bool
}

var codecs [schemeCount]codec

// Codecs recurse through the table, so an initializer would be a cycle.
func init() {
	codecs = [schemeCount]codec{
		packedScheme:     {"packed", checkPacked, decodePacked, nil, filterPacked},
		deltaScheme:      {"delta", checkDelta, decodeDelta, nil, nil},
		runsScheme:       {"runs", checkRuns, decodeRuns, nil, nil},
		patchedScheme:    {"patched", checkPatched, decodePatched, nil, nil},
		sparseScheme:     {"sparse", checkSparse, decodeSparse, nil, nil},
		wideScheme:       {"wide", checkWide, decodeWide, nil, nil},
		floatBitsScheme:  {"float", checkFloatBits, decodeFloatBits, nil, nil},
		alpScheme:        {"alp", checkALP, decodeALP, nil, nil},
		plainScheme:      {"plain", checkPlain, decodePlain, measureText, nil},
		tokensScheme:     {"tokens", checkTokens, decodeTokens, measureText, nil},
		dictionaryScheme: {"dictionary", checkDictionary, decodeDictionary, measureDictionary, nil},
		nullableScheme:   {"nullable", checkNullable, decodeNullable, measureNullable, filterNullable},
		nullScheme:       {"null", checkNull, decodeNull, nil, nil},
		zstdScheme:       {"zstd", checkZstd, decodeZstd, measureZstd, filterZstd},
		listScheme:       {"list", checkList, decodeList, measureList, nil},
		structScheme:     {"struct", checkStruct, decodeStruct, measureStruct, nil},
	}
}

// intWriters lists what is tried for integers beside packing. One that writes nothing declines.
func intWriters() []func(*writer, []int64, frame) {
	return []func(*writer, []int64, frame){(*writer).patchedInts, (*writer).deltaInts, (*writer).runs, (*writer).sparseInts}
}

// schemes is a set of them. What each place in a block allows makes a grammar
// with no cycle, so a tree is no deeper than its type.
type schemes uint32

const (
	sequenceSchemes schemes = 1<<packedScheme | 1<<deltaScheme
	intSchemes              = sequenceSchemes | 1<<runsScheme | 1<<patchedScheme | 1<<sparseScheme
)

// entrySchemes may hold the entries of a dictionary.
func entrySchemes(t types.Type) schemes {
	switch {
	case t.Class() == types.Text:
		return 1<<plainScheme | 1<<tokensScheme
	case t.Class() == types.Float:
		return 1<<floatBitsScheme | 1<<alpScheme
	case t.IsWide():
		return intSchemes | 1<<wideScheme
	}
	return intSchemes
}

// valueSchemes may hold rows that are not NULL.
func valueSchemes(t types.Type) schemes {
	switch t.Class() {
	case types.Repeated:
		return 1 << listScheme
	case types.Record:
		return 1 << structScheme
	}
	return entrySchemes(t) | 1<<dictionaryScheme
}

// columnSchemes may hold any rows.
func columnSchemes(t types.Type) schemes {
	return valueSchemes(t) | 1<<nullableScheme | 1<<nullScheme
}

// bounds holds integers from lo to hi.
type bounds struct{ lo, hi int64 }

// noBounds is what a node that holds no integers gives.
var noBounds = bounds{math.MaxInt64, math.MinInt64}

func (b bounds) union(c bounds) bounds { return bounds{min(b.lo, c.lo), max(b.hi, c.hi)} }

func (b bounds) within(lo, hi int64) bool { return b.lo >= lo && b.hi <= hi }

func damaged(what string) (bounds, error) {
	return noBounds, fault.New(fault.Corrupt, "damaged block: %s", what)
}

const cutShort = "it is cut short"

func (r *Reader) check(n node, allowed schemes) (bounds, error) {
	if n.cut {
		return damaged(cutShort)
	}
	if allowed>>n.scheme&1 == 0 {
		return damaged("an encoding is unknown or out of place")
	}
	return codecs[n.scheme].check(r, n)
}

// checkTyped is check for a node that holds values of r's type.
func (r *Reader) checkTyped(n node, allowed schemes) (bounds, error) {
	b, err := r.check(n, allowed)
	// These values serve as indexes.
	if err == nil && b != noBounds && (r.t.Kind == types.KindBool || r.t.Kind == types.KindCategorical) {
		if lo, hi := r.t.Limits(); types.Wide(b.lo).Less(lo) || hi.Less(types.Wide(b.hi)) {
			return damaged("a value is out of range for " + r.t.String())
		}
	}
	return b, err
}

func (r *Reader) decode(n node, s selection) *vector.Vector { return codecs[n.scheme].decode(r, n, s) }

// summary is what a block's headers tell of it.
type summary struct {
	scheme       scheme // of the values, beneath their validity
	valueBytes   int    // of all rows, beyond the lane or string header of each
	scratchBytes int    // that a Reader holds for the whole block
	fieldBytes   int    // the lanes of all fields and elements
	unevenBytes  int    // those of them in lists of which a few rows may have nearly all
}

// maxEstimate is more than any budget, and small enough to add up.
const maxEstimate = 1 << 44

// summarize may come before validation, so it too keeps to the grammar, which bounds its depth.
func summarize(n node, allowed schemes) summary {
	if n.cut || allowed>>n.scheme&1 == 0 {
		return summary{}
	}
	var sum summary
	if measure := codecs[n.scheme].measure; measure != nil {
		sum = measure(n)
	}
	sum.scheme = cmp.Or(sum.scheme, n.scheme)
	return sum
}

// summarizeColumn takes a node that may hold any rows.
func summarizeColumn(n node) summary { return summarize(n, columnSchemes(n.shared.t)|1<<zstdScheme) }

// summarizeEntries takes the entries of a dictionary.
func summarizeEntries(n node) summary { return summarize(n, entrySchemes(n.shared.t)|1<<zstdScheme) }

// laneBytes is the most that one value of t takes in a vector, less its text
// and children.
func laneBytes(t types.Type) int {
	if t.Class() == types.Text || t.IsWide() {
		return 16
	}
	return 8
}
