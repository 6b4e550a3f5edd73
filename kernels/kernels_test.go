package kernels

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestLevelIsOnlyLowered(t *testing.T) {
	for name, want := range map[string]int{"": levelAVX2, "avx512": levelAVX2, "avx2": levelAVX2, "none": levelNone} {
		if got := chooseLevel(levelAVX2, name); got != want {
			t.Errorf("%q chooses level %d, want %d", name, got, want)
		}
	}
}

func TestShortSlicesPanic(t *testing.T) {
	long, mask := make([]uint8, 128), []uint64{^uint64(0), ^uint64(0)}
	short, outside := long[:127], append(make([]uint8, 127), 3)
	atEachLevel(t, func(t *testing.T) {
		for name, call := range map[string]func(){
			"Add":      func() { Add(short, long, long) },
			"Compare":  func() { Compare(mask, Gt, long, short) },
			"Compress": func() { Compress(short[:0:127], long, mask) },
			"Gather":   func() { Gather(long, long[:3], outside) },
			"Sum":      func() { Sum(long, mask[:1]) },
			"Unpack":   func() { Unpack(long, short, 8) },
			"UnpackAt": func() { UnpackAt(long, short, 8, []uint32{127}) },
		} {
			t.Run(name, func(t *testing.T) {
				defer func() {
					if recover() == nil {
						t.Error("no panic")
					}
				}()
				call()
			})
		}
	})
}

const batchRows = 4096

type call struct {
	name string
	run  func()
}

// calls runs every kernel on a batch, with half of its rows selected.
func calls() []call {
	random := rand.New(rand.NewPCG(1, 1))
	half := maskOf(batchRows, func(int) bool { return random.IntN(2) == 0 })
	mask := make([]uint64, len(half))
	fresh := func() []uint64 { copy(mask, half); return mask }
	a, out := tabulate(batchRows, func(int) float64 { return random.Float64() }), make([]float64, batchRows)
	hashes := tabulate(batchRows, func(int) uint64 { return random.Uint64() })
	keys, rows, text := make([]int64, batchRows), make([]uint32, batchRows), make([]byte, batchRows)
	filter, addresses := make([]uint64, 1<<14), make([]uintptr, batchRows)
	all := []call{
		{"FloatsInRange", func() { FloatsInRange(fresh(), a, 0, 0.5) }},
		{"CompareFloats", func() { CompareFloats(fresh(), Lt, a, out) }},
		{"AddFloats", func() { AddFloats(out, a, a) }},
		{"SubFloats", func() { SubFloats(out, a, a) }},
		{"MulFloats", func() { MulFloats(out, a, a) }},
		{"DivFloats", func() { DivFloats(out, a, a) }},
		{"SumFloats", func() { SumFloats(a, half) }},
		{"MinMaxFloats", func() { MinMaxFloats(a, half) }},
		{"BloomAdd", func() { BloomAdd(filter, hashes) }},
		{"InBloom", func() { InBloom(fresh(), hashes, filter) }},
		{"Prefetch", func() { Prefetch(addresses) }},
		{"PrefetchSlots", func() { PrefetchSlots(filter, hashes) }},
		{"Hash", func() { Hash(hashes, keys, 1) }},
		{"HashMore", func() { HashMore(hashes, keys) }},
		{"Count", func() { Count(half) }},
		{"Indexes", func() { Indexes(rows, half, 0) }},
		{"CompressBits", func() { CompressBits(mask, half, half) }},
		{"MaskToBytes", func() { MaskToBytes(text, half) }},
		{"MatchBytes", func() { MatchBytes(mask, text, ',', '"', '\r', '\n') }},
	}
	for _, lane := range []func(*rand.Rand, []uint64, func() []uint64) []call{laneCalls[uint8], laneCalls[uint16], laneCalls[uint32], laneCalls[int64]} {
		all = append(all, lane(random, half, fresh)...)
	}
	return all
}

func laneCalls[T Lane](random *rand.Rand, half []uint64, fresh func() []uint64) []call {
	bits := 5 * laneBytes[T]()
	a, out := tabulate(batchRows, func(int) T { return T(random.IntN(1 << 20)) }), make([]T, batchRows)
	packed, bitmap := make([]byte, 8*batchRows+Padding), make([]uint64, 1<<14)
	codes := tabulate(batchRows, func(int) uint8 { return uint8(random.IntN(32)) })
	rows, floats := tabulate(batchRows, func(i int) uint32 { return uint32(i) }), make([]float64, batchRows)
	all := []call{
		{"Pack", func() { Pack(packed, a, bits) }},
		{"Unpack", func() { Unpack(out, packed, bits) }},
		{"UnpackAt", func() { UnpackAt(out, packed, bits, rows) }},
		{"UnpackWhere", func() { UnpackWhere(out, packed, bits, batchRows, half) }},
		{"PackedInRange", func() { PackedInRange(fresh(), packed, bits, batchRows, 1, 9) }},
		{"InRange", func() { InRange(fresh(), a, 1, 9) }},
		{"Compare", func() { Compare(fresh(), Lt, a, out) }},
		{"Changes", func() { Changes(fresh(), a) }},
		{"InBitmap", func() { InBitmap(fresh(), a, 0, bitmap) }},
		{"InTinyBitmap", func() { InBitmap(fresh(), a, 0, bitmap[:4]) }},
		{"Compress", func() { Compress(out, a, half) }},
		{"Gather", func() { Gather(out, a, codes) }},
		{"GatherTiny", func() { Gather(out, a[:32], codes) }},
		{"Blend", func() { Blend(out, a, half) }},
		{"Fill", func() { Fill(out, 1) }},
		{"Convert", func() { Convert(out, codes, 1) }},
		{"Affine", func() { Affine(out, a, 3, 1) }},
		{"MulAdd", func() { MulAdd(out, a, 3) }},
		{"Add", func() { Add(out, a, a) }},
		{"Sub", func() { Sub(out, a, a) }},
		{"Mul", func() { Mul(out, a, a) }},
		{"PrefixSum", func() { PrefixSum(out, 1, 1) }},
		{"ToFloats", func() { ToFloats(floats, a, 1, 100) }},
		{"Sum", func() { Sum(a, half) }},
		{"MinMax", func() { MinMax(a, half) }},
	}
	for i := range all {
		all[i].name += fmt.Sprintf("/%T", a[0])
	}
	return all
}

func TestNothingAllocates(t *testing.T) {
	atEachLevel(t, func(t *testing.T) {
		for _, c := range calls() {
			if allocations := testing.AllocsPerRun(3, c.run); allocations != 0 {
				t.Errorf("%s allocates %v times", c.name, allocations)
			}
		}
	})
}

// BenchmarkKernels runs at the level that COLPACK_SIMD allows.
func BenchmarkKernels(b *testing.B) {
	for _, c := range calls() {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/batchRows, "ns/row")
		})
	}
}
