package types

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// Int128 is a signed integer in two's complement.
type Int128 struct {
	Lo uint64
	Hi int64
}

// The ends of the range.
var (
	MinInt128 = Int128{Hi: math.MinInt64}
	MaxInt128 = Int128{Lo: math.MaxUint64, Hi: math.MaxInt64}
)

// Wide widens v.
func Wide(v int64) Int128 { return Int128{uint64(v), v >> 63} }

var powersOf10 = func() (p [MaxPrecision + 1]Int128) {
	p[0] = Wide(1)
	for i := 1; i < len(p); i++ {
		p[i] = p[i-1].Mul(Wide(10))
	}
	return p
}()

// Pow10 is 10^n, for n up to MaxPrecision.
func Pow10(n int) Int128 { return powersOf10[n] }

// IsInt64 reports whether Int64 keeps the value.
func (a Int128) IsInt64() bool { return a.Hi == int64(a.Lo)>>63 }

// Int64 is the low half.
func (a Int128) Int64() int64 { return int64(a.Lo) }

// Sign is -1, 0 or 1.
func (a Int128) Sign() int { return a.Cmp(Int128{}) }

// Less reports a < b.
func (a Int128) Less(b Int128) bool { return a.Hi < b.Hi || a.Hi == b.Hi && a.Lo < b.Lo }

// Cmp is -1, 0 or 1 as a is below, equal to or above b.
func (a Int128) Cmp(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Add wraps.
func (a Int128) Add(b Int128) Int128 {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	return Int128{lo, a.Hi + b.Hi + int64(carry)}
}

// Sub wraps.
func (a Int128) Sub(b Int128) Int128 {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	return Int128{lo, a.Hi - b.Hi - int64(borrow)}
}

// Mul wraps.
func (a Int128) Mul(b Int128) Int128 {
	hi, lo := bits.Mul64(a.Lo, b.Lo)
	return Int128{lo, int64(hi) + a.Hi*int64(b.Lo) + int64(a.Lo)*b.Hi}
}

// Neg wraps.
func (a Int128) Neg() Int128 { return Int128{}.Sub(a) }

// Abs wraps: it leaves MinInt128 as it is.
func (a Int128) Abs() Int128 {
	if a.Hi < 0 {
		return a.Neg()
	}
	return a
}

// CheckedAdd is Add, and whether the sum fits.
func (a Int128) CheckedAdd(b Int128) (Int128, bool) {
	s := a.Add(b)
	return s, (a.Hi^s.Hi)&(b.Hi^s.Hi) >= 0
}

// CheckedSub is Sub, and whether the difference fits.
func (a Int128) CheckedSub(b Int128) (Int128, bool) {
	d := a.Sub(b)
	return d, (a.Hi^b.Hi)&(a.Hi^d.Hi) >= 0
}

// CheckedMul is Mul, and whether the product fits.
func (a Int128) CheckedMul(b Int128) (Int128, bool) {
	p := a.Mul(b)
	x, y := a.Abs(), b.Abs()
	if x.Hi != 0 {
		x, y = y, x
	}
	over, cross := bits.Mul64(x.Lo, uint64(y.Hi))
	hi, lo := bits.Mul64(x.Lo, y.Lo)
	hi, carry := bits.Add64(hi, cross, 0)
	isMin := hi == 1<<63 && lo == 0 && a.Hi^b.Hi < 0
	return p, x.Hi == 0 && over|carry == 0 && (hi < 1<<63 || isMin)
}

// QuoRem divides, truncating toward zero. b is not zero.
func (a Int128) QuoRem(b Int128) (q, r Int128) {
	x, y := a.Abs(), b.Abs()
	if y.Hi != 0 {
		bq, br := new(big.Int).QuoRem(a.Big(), b.Big(), new(big.Int))
		q, _ = FromBig(bq)
		r, _ = FromBig(br)
		return q, r
	}
	q.Hi = int64(uint64(x.Hi) / y.Lo)
	q.Lo, r.Lo = bits.Div64(uint64(x.Hi)%y.Lo, x.Lo, y.Lo)
	if a.Hi^b.Hi < 0 {
		q = q.Neg()
	}
	if a.Hi < 0 {
		r = r.Neg()
	}
	return q, r
}

// Float64 is the nearest float.
func (a Int128) Float64() float64 {
	if a.IsInt64() {
		return float64(a.Int64())
	}
	// Keep 64 bits and let the lowest stand for all that were dropped, so
	// that the conversion rounds once.
	x := a.Abs()
	dropped := bits.Len64(uint64(x.Hi))
	top := uint64(x.Hi)<<(64-dropped) | x.Lo>>dropped
	if x.Lo<<(64-dropped) != 0 {
		top |= 1
	}
	return math.Copysign(math.Ldexp(float64(top), dropped), float64(a.Hi))
}

// Big converts a.
func (a Int128) Big() *big.Int {
	b := big.NewInt(a.Hi)
	return b.Add(b.Lsh(b, 64), new(big.Int).SetUint64(a.Lo))
}

// FromBig converts b, and reports whether it fits.
func FromBig(b *big.Int) (Int128, bool) {
	hi := new(big.Int).Rsh(b, 64)
	lo := new(big.Int).And(b, new(big.Int).SetUint64(math.MaxUint64))
	return Int128{lo.Uint64(), hi.Int64()}, hi.IsInt64()
}

func (a Int128) String() string {
	if a.IsInt64() {
		return strconv.FormatInt(a.Int64(), 10)
	}
	return a.Big().String()
}
