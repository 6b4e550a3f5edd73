package arrow

import (
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/float16"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// HalfFloat gives the value of a float16. The library's own conversion is wrong for subnormal numbers.
func HalfFloat(bits uint16) float64 {
	const exponent, fraction, step = 0x7c00, 0x03ff, 0x1p-24
	f := float64(float16.FromBits(bits).Float32())
	if bits&exponent == 0 {
		return math.Copysign(float64(bits&fraction)*step, f)
	}
	return f
}

// CheckStrings refuses the values of a flat vector that its type cannot hold.
func CheckStrings(v *vector.Vector) error {
	for _, s := range v.Strings {
		if len(s) > types.MaxValueBytes {
			return fmt.Errorf("a value is longer than %d MiB", types.MaxValueBytes>>20)
		}
		if v.Type.Kind == types.KindString && !utf8.ValidString(s) {
			return fmt.Errorf("a string has bytes that are not UTF-8: %.60q", s)
		}
	}
	return nil
}
