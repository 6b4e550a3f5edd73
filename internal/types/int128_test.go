package types

import (
	"cmp"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func randomInt128(r *rand.Rand) Int128 {
	edges := []Int128{{}, Wide(1), Wide(-1), MinInt128, MaxInt128, Wide(math.MinInt64), {Lo: 1 << 63}, {Hi: 1}}
	if r.IntN(4) == 0 {
		return edges[r.IntN(len(edges))]
	}
	n, _ := FromBig(new(big.Int).Rsh(Int128{r.Uint64(), int64(r.Uint64())}.Big(), r.UintN(128)))
	return n
}

func TestInt128AgreesWithBig(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		a, b := randomInt128(r), randomInt128(r)
		check := func(op string, got Int128, ok bool, exact *big.Int) {
			if want, fits := FromBig(exact); ok != fits || fits && got != want {
				t.Fatalf("%v %s %v = %v, %v; want %v", a, op, b, got, ok, exact)
			}
		}
		sum, ok := a.CheckedAdd(b)
		check("+", sum, ok, new(big.Int).Add(a.Big(), b.Big()))
		difference, ok := a.CheckedSub(b)
		check("-", difference, ok, new(big.Int).Sub(a.Big(), b.Big()))
		product, ok := a.CheckedMul(b)
		check("*", product, ok, new(big.Int).Mul(a.Big(), b.Big()))
		if b.Sign() != 0 && (a != MinInt128 || b != Wide(-1)) {
			q, rem := a.QuoRem(b)
			check("/", q, true, new(big.Int).Quo(a.Big(), b.Big()))
			check("%", rem, true, new(big.Int).Rem(a.Big(), b.Big()))
		}
		if want, _ := a.Big().Float64(); a.Float64() != want {
			t.Fatalf("float of %v = %v, want %v", a, a.Float64(), want)
		}
	}
}

func TestFloatKeysOrderAsFloats(t *testing.T) {
	ascending := []float64{math.Inf(-1), -1, -math.SmallestNonzeroFloat64, 0, 1, math.Inf(1), math.NaN()}
	for i, a := range ascending {
		for j, b := range ascending {
			if got := cmp.Compare(FloatKey(a), FloatKey(b)); got != cmp.Compare(i, j) {
				t.Errorf("%v against %v: %d", a, b, got)
			}
		}
	}
	if FloatKey(math.Copysign(0, -1)) != FloatKey(0) || FloatKey(-math.NaN()) != FloatKey(math.NaN()) {
		t.Error("-0 must equal 0, and every NaN every other")
	}
}

func TestSpansAddAsNumbers(t *testing.T) {
	a, b := Span{Months: 1, Days: -40, Micros: -7}, Span{Months: -3, Days: 2, Micros: 5}
	if got := UnpackSpan(a.Pack().Add(b.Pack())); got != (Span{-2, -38, -2}) {
		t.Errorf("sum is %+v", got)
	}
}
