package kernels

import "testing"

func TestPacking(t *testing.T) {
	check(t, packing[uint8], packing[uint16], packing[uint32], packing[int64])
}

func packing[T Lane](c *trial) {
	bits, src := c.IntN(8*laneBytes[T]()+1), integers[T](c)
	values := tabulate(c.n, func(i int) T { return src[i] & T(lowBits(bits)) })
	want := make([]byte, packedBytes(c.n, bits))
	for position := range c.n * bits {
		want[position/8] |= byte(src[position/bits]>>(position%bits)&1) << (position % 8)
	}
	packed := guarded(c, tabulate(len(want), func(int) byte { return 0xff }))
	Pack(packed, src, bits)
	same(c, packed, want)

	packed = guarded(c, append(want, tabulate(Padding, func(int) byte { return 0xff })...))[:len(want)]
	dst := integers[T](c)
	Unpack(dst, packed, bits)
	same(c, dst, values)

	rows := tabulate(c.n/2, func(int) uint32 { return uint32(c.IntN(c.n)) })
	UnpackAt(dst, packed, bits, rows)
	same(c, dst[:len(rows)], tabulate(len(rows), func(i int) T { return values[rows[i]] }))

	mask := c.mask()
	kept := selected(values, mask)
	for _, room := range []int{len(kept), c.n} {
		into := dst[c.n-room:]
		same(c, into[:UnpackWhere(into, packed, bits, c.n, mask)], kept)
	}

	for range 3 {
		lo, hi := uint64(integer[T](c))&lowBits(bits), uint64(integer[T](c))&lowBits(bits+c.IntN(2))
		c.filters(func(mask []uint64) { PackedInRange(mask, packed, bits, c.n, lo, hi) },
			func(i int) bool { return lo <= uint64(values[i]) && uint64(values[i]) <= hi })
	}
}
