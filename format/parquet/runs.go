package parquet

import (
	"encoding/binary"

	"github.com/colpack/colpack/kernels"
)

// runs is small numbers in the hybrid encoding of levels and dictionary codes:
// runs of one value, between runs that are bit-packed in groups of eight.
type runs struct {
	data     []byte // has kernels.Padding of capacity to spare
	bits     int
	left     int // values in the current run
	isPacked bool
	value    uint32 // of a run that is not
	packed   []byte // the current group and those after it
	used     int    // values of the current group
}

func (r *runs) nextRun() error {
	header, n := binary.Uvarint(r.data)
	if n <= 0 || header > 1<<32 {
		return errShortPage
	}
	r.data, r.left, r.isPacked = r.data[n:], int(header>>1), header&1 == 1 && r.bits > 0
	if header&1 == 1 {
		// Some writers leave out the padding of the last group.
		size := min(r.left*r.bits, len(r.data))
		if r.packed, r.data, r.used, r.value, r.left = r.data, r.data[size:], 0, 0, 8*r.left; r.bits > 0 {
			r.left = 8 * size / r.bits
		}
		return nil
	}
	var value [4]byte
	size := (r.bits + 7) / 8
	if size > len(r.data) {
		return errShortPage
	}
	copy(value[:], r.data[:size])
	r.value, r.data = binary.LittleEndian.Uint32(value[:]), r.data[size:]
	return nil
}

// skipRepeats passes n values if they all are the given one, and are one run.
func (r *runs) skipRepeats(n int, value uint8) bool {
	if r.left == 0 && r.nextRun() != nil || r.isPacked || r.left < n || r.value != uint32(value) {
		return false
	}
	r.left -= n
	return true
}

func readRuns[T uint8 | uint32](r *runs, dst []T) error {
	for len(dst) > 0 {
		if r.left == 0 {
			if err := r.nextRun(); err != nil {
				return err
			}
		}
		n := min(r.left, len(dst))
		switch {
		case n == 0:
		case !r.isPacked:
			kernels.Fill(dst[:n], T(r.value))
		case r.used == 0 && n >= 8:
			n &^= 7
			kernels.Unpack(dst[:n], r.packed[:cap(r.packed)], r.bits)
			r.packed = r.packed[n/8*r.bits:]
		default:
			var group [8]T
			kernels.Unpack(group[:], r.packed[:cap(r.packed)], r.bits)
			n = copy(dst[:n], group[r.used:])
			if r.used += n; r.used == len(group) {
				r.packed, r.used = r.packed[r.bits:], 0
			}
		}
		dst, r.left = dst[n:], r.left-n
	}
	return nil
}
