// Package chunk writes, reads and verifies one chunk file: a few million rows,
// cut into chunks, with one encoded block for each column of each chunk.
//
//	magic
//	runs      the blocks of some chunks, column after column
//	shared    for each column, what its blocks share, such as a dictionary
//	indexes   for each column: a span for each block, then an extent for each
//	          chunk, then an extent for each zone
//	footer    chunks u32 | columns u32 | the rows of each chunk u32 |
//	          for each column, the span of its index and of its shared bytes
//	trailer   64 zeros, for kernels that read past a block |
//	          the span of the footer | magic
//
// A span is offset u64 | length u32 | CRC-32C u32, little-endian. It starts at
// a multiple of 8. The columns' types are in the dataset's manifest.
package chunk

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

const (
	// MaxRows is the most rows in a chunk.
	MaxRows = 1 << 16
	// ZoneRows is the rows in each zone of a chunk but its last.
	ZoneRows = vector.MaxRows
	// MaxZones is the most zones in a chunk.
	MaxZones = MaxRows / ZoneRows

	magic        = "colpack\x01"
	alignment    = 8
	spanBytes    = 16
	trailerBytes = kernels.Padding + spanBytes + len(magic)
)

var le = binary.LittleEndian

// zoneCount is the number of zones in a chunk of so many rows.
func zoneCount(rows int) int { return (rows + ZoneRows - 1) / ZoneRows }

// Identity tells a chunk file from any other.
type Identity struct {
	Rows     int64  `json:"rows"`
	Chunks   int    `json:"chunks"`
	Bytes    int64  `json:"bytes"`
	Checksum uint32 `json:"checksum"` // the footer's, which covers all the others
}

// IsPossible reports whether a writer could have made such a file.
func (id Identity) IsPossible() bool {
	chunks := int64(id.Chunks)
	return 1 <= chunks && chunks <= min(maxFileChunks, id.Rows, id.Bytes) && id.Rows <= chunks*MaxRows
}

// span locates some bytes of the file.
type span struct {
	offset   int64
	length   uint32
	checksum uint32
}

// paddedEnd is the end of the bytes that kernels may read.
func (s span) paddedEnd() int64 { return s.offset + int64(s.length) + kernels.Padding }

func (s span) append(dst []byte) []byte {
	return le.AppendUint32(le.AppendUint32(le.AppendUint64(dst, uint64(s.offset)), s.length), s.checksum)
}

func readSpan(src []byte) span {
	return span{int64(le.Uint64(src)), le.Uint32(src[8:]), le.Uint32(src[12:])}
}

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }
