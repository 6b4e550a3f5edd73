// Package kernels holds the loops over slices that queries spend their time in.
//
// A mask is a []uint64 with row i at bit i%64 of word i/64; its bits past the
// row count are zero. Nothing is read or written past a slice's end unless a
// kernel says so, no kernel allocates, and a slice that is too short panics.
//
// Each kernel first offers its rows to generated assembly, which takes whole
// vectors or mask words and reports how many rows it took. A Go loop does the
// rest, which is everything on a CPU that has no assembly. Results are the
// same either way.
package kernels

import "unsafe"

//go:generate go run -C _gen . -out ../simd_amd64.s -stubs ../simd_amd64.go -pkg kernels

// Lane is the physical type of an integer. Only int64 is signed.
type Lane interface {
	uint8 | uint16 | uint32 | int64
}

// Index is the type of a position in a table.
type Index interface{ uint8 | uint16 | uint32 }

// Padding is how many readable bytes must follow bit-packed values.
const Padding = 64

// laneBytes is a constant in each instantiation.
func laneBytes[T Lane]() int {
	var lane T
	return int(unsafe.Sizeof(lane))
}

// words is the length of a mask of so many rows.
func words(rows int) int { return (rows + 63) >> 6 }

// block returns the up to 64 rows that mask word w describes.
func block[T any](rows []T, w int) []T {
	rows = rows[w<<6:]
	return rows[:min(64, len(rows))]
}

// bit compiles to a flag move, not a branch.
func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// start returns the address of a slice that must hold at least n elements.
// Every pointer that assembly gets comes from here, so that it is bounded.
func start[T any](s []T, n int) *byte {
	return (*byte)(unsafe.Pointer(unsafe.SliceData(s[:n:len(s)])))
}
