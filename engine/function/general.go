package function

import (
	"cmp"
	"crypto/rand"
	"math"
	"slices"
	"strings"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

func generalFunctions() []definition {
	return []definition{
		{"greatest", "value, ...", "The greatest that is not NULL.", extreme(1)},
		{"least", "value, ...", "The least that is not NULL.", extreme(-1)},
		{"uuid uuidv4 gen_random_uuid", "", "A random UUID.", overloads(each0(randomUUID).typed(types.UUID).volatile())},
		{"error", "message", "Fails the query, if a row needs it.", overloads(each1(func(f *Frame, _ string) bool {
			f.fail(errAskedFor)
			return false
		}).typed(types.Null).fallible().volatile())},
	}
}

var errAskedFor = fault.New(fault.BadValue, "the query raised this error")

func randomUUID(*Frame) types.Int128 {
	var b [16]byte
	rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80 // version 4, variant 1
	return types.UUIDOf(b[:])
}

// extreme resolves greatest, for the sign 1, or least.
func extreme(sign int) resolver {
	return func(args []Argument) (*Call, error) {
		t, ok := Common(args...)
		if !ok || len(args) == 0 {
			return nil, nil
		}
		var c *Call
		switch params := repeated(t, len(args)); {
		case t.IsNested() || t == types.Interval:
			c = eachValue(best(sign, types.Compare), t, params...)
		case t.Class() == types.Text:
			c = eachMany(best(sign, strings.Compare), params...)
		case t.Class() == types.Float:
			c = eachMany(best(sign, func(a, b float64) int { return cmp.Compare(types.FloatKey(a), types.FloatKey(b)) }), params...)
		case t.IsWide():
			c = eachMany(best(sign, types.Int128.Cmp), params...)
		default:
			c = stateful(func() *Call { return extremeInts(sign, params) })
		}
		c.Bounds = func(args []types.Bounds) types.Bounds {
			b := args[0].Union(args[0])
			for _, arg := range args[1:] {
				b = b.Union(arg)
			}
			return b
		}
		return c.typed(t).seesNulls(), nil
	}
}

// extremeInts goes a column at a time, without a branch.
func extremeInts(sign int, params []types.Type) *Call {
	flip := int64(sign >> 1) // all ones for least: the complement reverses the order
	withNulls := eachMany(best(sign, cmp.Compare[int64]), params...).newKernel()
	return rowWise(func(f *Frame) {
		if slices.ContainsFunc(f.args, func(v *vector.Vector) bool { return v.Valid != nil }) {
			withNulls(f)
			return
		}
		out := vector.Make[int64](f.out, f.n)
		kernels.Fill(out, math.MinInt64^flip)
		for i := range f.args {
			in := read[int64](f, i)
			for row, n := range out {
				out[row] = max(n^flip, in.at(uint32(row))^flip) ^ flip
			}
		}
		f.finish()
	}, params[0], params...)
}

func best[T any](sign int, compare func(a, b T) int) func(*Frame, []T) T {
	return func(f *Frame, values []T) (winner T) {
		found := false
		for i, v := range values {
			if !f.args[i].IsNull(f.row) && (!found || compare(v, winner) == sign) {
				winner, found = v, true
			}
		}
		if !found {
			f.null()
		}
		return winner
	}
}
