package encoding

import (
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// A zstd node is a node of scalars, compressed. All of it is inflated to read any
// row, so it is only for blocks that it shrinks by much, and for Options.Max.
//
//	| bytes of the node | bytes of the frame | frame |

// DecodeAll starts no goroutine, which could not recover from a fault on a mapping.
var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0)) // the options are valid
	return decoder
})

// zstdEncoderBytes is an encoder's tables, window and block, by level.
var zstdEncoderBytes = [...]int{zstd.SpeedFastest: 2 << 20, zstd.SpeedBetterCompression: 6 << 20}

// LeastScratchBytes is what a Scratch may come to hold for blocks of any size.
func LeastScratchBytes(maxCompression bool) int { return zstdEncoderBytes[zstdLevel(maxCompression)] }

func zstdLevel(maxCompression bool) zstd.EncoderLevel {
	if maxCompression {
		return zstd.SpeedBetterCompression
	}
	return zstd.SpeedFastest
}

// compress gives the frame of some bytes, until its next call.
func (w *writer) compress(bytes []byte) []byte {
	level := zstdLevel(w.max)
	encoder := &w.zstdEncoders[level]
	if *encoder == nil {
		*encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderCRC(false), // the options are valid
			zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true), zstd.WithEncoderConcurrency(1))
	}
	w.frame = (*encoder).EncodeAll(bytes, w.frame[:0])
	return w.frame
}

// zstd compresses the last node, which starts at first, if that leaves it
// under limit bytes.
func (w *writer) zstd(first, limit int) bool {
	nodeBytes := len(w.out) - first
	frame := w.compress(w.out[first:])
	if 3*wordBytes+len(frame) >= limit {
		return false
	}
	w.out = w.out[:first]
	body := w.begin(zstdScheme, 0)
	w.word(uint64(nodeBytes))
	w.word(uint64(len(frame)))
	writeArray(&w.output, frame)
	w.end(body)
	return true
}

// inflated is the node that a block's zstd node holds.
type inflated struct {
	ready bool
	node  node
	words []uint64
}

// maxZstdRatio bounds what a frame can hold: 4 bytes repeat one 128 KiB times.
const maxZstdRatio = 1 << 15

// inflate gives a cut node if n is damaged.
func (r *Reader) inflate(n node) node {
	in := &r.inflated
	if in.ready {
		return in.node
	}
	length := n.count()
	frame := n.bytes(n.count())
	var header zstd.Header
	if header.Decode(frame) != nil || length > maxZstdRatio*len(frame) || header.HasFCS && header.FrameContentSize != uint64(length) {
		return node{cut: true}
	}
	in.words = vector.Resize(in.words, padded(length+kernels.Padding)/wordBytes)
	data, err := zstdDecoder().DecodeAll(frame, vector.Cast[byte](in.words)[:0])
	if err != nil || len(data) != length {
		return node{cut: true}
	}
	in.ready, in.node = true, rootNode(data, n.rows, n.shared)
	return in.node
}

func checkZstd(r *Reader, n node) (bounds, error) { return r.check(r.inflate(n), columnSchemes(r.t)) }

func measureZstd(n node) summary {
	length := n.count()
	return summary{valueBytes: length, scratchBytes: length}
}

func decodeZstd(r *Reader, n node, s selection) *vector.Vector { return r.decode(r.inflate(n), s) }

func filterZstd(r *Reader, n node, test *predicate.Test, s selection) bool {
	r.filter(r.inflate(n), test, s)
	return true
}
