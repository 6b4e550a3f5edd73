package encoding

import (
	"github.com/klauspost/compress/zstd"

	"github.com/colpack/colpack/internal/vector"
)

// writer is the memory for encoding one block. Encoders borrow one, so that a
// file of many columns needs no more of them than it has workers. Each scheme
// has buffers apart from those of the schemes that may lie within it.
type writer struct {
	output
	max bool // size matters more than speed

	lanes               []int64 // packed
	deltas, checkpoints []int64
	changes             vector.Mask
	runValues           []int64
	runLasts            []uint16
	inliers             []int64
	outliers, inexact   patches
	numbers             []int64 // what wides, floats, tokens and keys become
	codes               []uint16
	own                 interner // a block's entries, or only its texts
	spelling            spelling
	keys                []string
	keyOfRow, keyOfCode []uint32 // of coded texts
	keyNumbers          []int64
	values              []byte // a block's lanes, with its NULLs filled
	frame               []byte
	zstdEncoders        [zstd.SpeedBestCompression]*zstd.Encoder // by level
}

// Scratch is the memory in which one goroutine encodes. The zero value is ready.
type Scratch struct{ w writer }

// Bytes is about the memory that s holds.
func (s *Scratch) Bytes() int {
	w := &s.w
	total := w.own.heldBytes() + 4*cap(w.spelling.matches) + 8*cap(w.spelling.pieces) + cap(w.values) + cap(w.frame) + 2*(cap(w.runLasts)+cap(w.codes)) +
		4*(cap(w.keyOfRow)+cap(w.keyOfCode)) + 16*cap(w.keys) + patchBytes*(cap(w.outliers.rows)+cap(w.inexact.rows))
	for _, words := range [][]int64{w.lanes, w.deltas, w.checkpoints, w.runValues, w.inliers, w.numbers, w.keyNumbers} {
		total += wordBytes * cap(words)
	}
	for level, encoder := range w.zstdEncoders {
		if encoder != nil {
			total += zstdEncoderBytes[level]
		}
	}
	return total
}

func (s *Scratch) writer(dst []byte, options Options) *writer {
	s.w.out, s.w.max = dst, options.Max
	return &s.w
}

// release gives the bytes that were written.
func (w *writer) release() []byte {
	out := w.out
	w.out = nil
	clear(w.keys) // they point into the caller's vector
	return out
}

// clearlySmaller reports whether a saving pays for slower decoding.
func (w *writer) clearlySmaller(size, than int) bool {
	if w.max {
		return size < than
	}
	return 4*size <= 3*than
}
