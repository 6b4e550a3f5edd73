package encoding

import (
	"sync"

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
	texts               texts
	keys                []string
	keyOfRow, keyOfCode []uint32 // of coded texts
	keyNumbers          []int64
	values              []byte // a block's lanes, with its NULLs filled
	frame               []byte
	zstdEncoders        [zstd.SpeedBestCompression]*zstd.Encoder // by level
}

var writers = sync.Pool{New: func() any { return new(writer) }}

func borrowWriter(dst []byte, options Options) *writer {
	w := writers.Get().(*writer)
	w.out, w.max = dst, options.Max
	return w
}

// release gives the bytes that were written.
func (w *writer) release() []byte {
	out := w.out
	w.out = nil
	clear(w.keys) // they point into the caller's vector
	writers.Put(w)
	return out
}

// clearlySmaller reports whether a saving pays for slower decoding.
func (w *writer) clearlySmaller(size, than int) bool {
	if w.max {
		return size < than
	}
	return 4*size <= 3*than
}
