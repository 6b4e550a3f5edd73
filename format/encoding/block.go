package encoding

import (
	"github.com/colpack/colpack/internal/types"
)

// MaxRows is the most rows in a block.
const MaxRows = 1 << 16

// Block is the encoded rows of one column of one chunk.
type Block struct {
	t    types.Type
	root node
}

// Open shows data as a block of at least one row. It reads data in place, and
// kernels.Padding readable bytes must follow it. Only bytes that have passed
// Validate may be given to a Reader.
func Open(t types.Type, data []byte, rows int, shared *Shared) Block {
	return Block{t, rootNode(data, rows, shared)}
}

// Validate checks every offset, code and length, and reports a fault.Corrupt.
// The shared bytes must have passed their own Validate.
func (b Block) Validate() error {
	if b.root.rows < 1 || b.root.rows > MaxRows {
		_, err := damaged("its number of rows is out of range")
		return err
	}
	_, err := NewReader(b.t).checkColumn(b.root)
	return err
}

// RowBytes estimates the memory of one decoded row.
func (b Block) RowBytes() int {
	return laneBytes(b.t) + summarizeColumn(b.root).valueBytes/max(b.root.rows, 1)
}

// ScratchBytes estimates what a Reader holds to read any of the block's rows:
// its own dictionary, its bytes before zstd, or lists far longer than RowBytes
// tells. It covers what Validate takes, and may be called before that.
func (b Block) ScratchBytes() int {
	const unnoticedBytes = 64 << 20 // all the lists of an ordinary chunk take less
	sum := summarizeColumn(b.root)
	if sum.unevenBytes > unnoticedBytes {
		return sum.scratchBytes + sum.unevenBytes
	}
	return sum.scratchBytes
}

// Encoding names the way that the block's values are encoded.
func (b Block) Encoding() string {
	s := summarizeColumn(b.root).scheme
	if s == packedScheme && b.root.scheme == s && b.root.param == 0 {
		return "constant"
	}
	return codecs[s].name
}
