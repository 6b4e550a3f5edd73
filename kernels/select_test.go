package kernels

import (
	"slices"
	"testing"
)

func TestMasks(t *testing.T) {
	check(t, func(c *trial) {
		mask, first := c.mask(), integer[uint32](c)
		rows := selected(tabulate(c.n, func(i int) uint32 { return first + uint32(i) }), mask)
		same(c, []int{Count(mask)}, []int{len(rows)})
		for _, room := range []int{len(rows), c.n} {
			dst := guarded(c, make([]uint32, room))
			same(c, dst[:Indexes(dst, mask, first)], rows)
		}

		bytes := integers[uint8](c)
		MaskToBytes(bytes, mask)
		same(c, bytes, tabulate(c.n, func(i int) uint8 { return uint8(bit(has(mask, i))) }))

		src := c.mask()
		want := maskOf(len(rows), func(i int) bool { return has(src, int(rows[i]-first)) })
		for _, dst := range [][]uint64{guarded(c, make([]uint64, len(want))), src} {
			CompressBits(dst, src, mask)
			same(c, dst[:len(want)], want)
		}
	})
}

func TestSelecting(t *testing.T) {
	check(t, selecting[uint8], selecting[uint16], selecting[uint32], selecting[int64])
}

func selecting[T Lane](c *trial) {
	dst, src, mask, value := integers[T](c), integers[T](c), c.mask(), integer[T](c)
	want := tabulate(c.n, func(i int) T { return []T{dst[i], src[i]}[bit(has(mask, i))] })
	Blend(dst, src, mask)
	same(c, dst, want)

	Fill(dst, value)
	same(c, dst, slices.Repeat([]T{value}, c.n))

	want = selected(src, mask)
	for _, into := range [][]T{dst[c.n-len(want):], dst, src} {
		same(c, into[:Compress(into, src, mask)], want)
	}

	gathering[T, uint8](c)
	gathering[T, uint16](c)
	gathering[T, uint32](c)
}

func gathering[T Lane, I Index](c *trial) {
	table := guarded(c, tabulate(1+c.IntN(300/laneBytes[T]()), func(int) T { return integer[T](c) }))
	dst, index := integers[T](c), guarded(c, tabulate(c.n, func(int) I { return I(c.IntN(len(table))) }))
	Gather(dst, table, index)
	same(c, dst, tabulate(c.n, func(i int) T { return table[index[i]] }))
}
