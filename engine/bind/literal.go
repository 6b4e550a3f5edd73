package bind

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

func (b *binder) literal(e *sql.Literal) types.Value {
	switch e.Kind {
	case sql.Bool:
		return types.BoolOf(e.Text == "true")
	case sql.String:
		return types.TextOf(types.String, e.Text)
	case sql.Number:
		if v, ok := exactNumber(e.Text); ok {
			return v
		}
		f, err := strconv.ParseFloat(e.Text, 64)
		if err != nil {
			b.failf(e, fault.Overflow, "the number %.40s is out of range", e.Text)
		}
		return types.FloatOf(types.Float64, f)
	}
	return types.Value{}
}

// exactNumber reads a number that has no exponent as the first of INTEGER, BIGINT and HUGEINT
// that holds it or, if it has a point, as a decimal with the digits written.
func exactNumber(text string) (types.Value, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		if n == int64(int32(n)) {
			return types.IntOf(types.Int32, n), true
		}
		return types.IntOf(types.Int64, n), true
	}
	whole, fraction, isDecimal := strings.Cut(text, ".")
	digits := len(strings.TrimPrefix(whole, "-")) + len(fraction)
	t, maxDigits := types.HugeInt, types.MaxPrecision+1
	if isDecimal {
		t, maxDigits = types.Decimal(digits, len(fraction)), types.MaxPrecision
	}
	if digits > maxDigits {
		return types.Value{}, false
	}
	n, ok := new(big.Int).SetString(whole+fraction, 10)
	if !ok {
		return types.Value{}, false
	}
	wide, ok := types.FromBig(n)
	return types.WideOf(t, wide), ok
}
