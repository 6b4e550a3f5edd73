package stage

import (
	"encoding/binary"

	"github.com/colpack/colpack/format/encoding"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/vector"
)

// Packet is up to 65,536 rows on their way from one task to another, encoded as a chunk is.
//
//	stage | partition | task | sequence | rows | 0, each a u32 |
//	for each column: length of block u32 | length of shared u32 | block | shared
//
// Each part starts at a multiple of 8.
type Packet []byte

// The fields of a packet's header.
const (
	stageField = iota
	partitionField
	taskField
	sequenceField // among the packets of its task
	rowsField

	headerBytes = 24
)

var le = binary.LittleEndian

func (p Packet) field(i int) int { return int(le.Uint32(p[4*i:])) }

// Partition tells which task p is for: see Input.
func (p Packet) Partition() int { return p.field(partitionField) }

func newPacket(fields ...int) Packet {
	p := make(Packet, headerBytes)
	for i, n := range fields {
		le.PutUint32(p[4*i:], uint32(n))
	}
	return p
}

func (p Packet) appendColumn(v *vector.Vector, scratch *encoding.Scratch) Packet {
	encoder, start := encoding.NewEncoder(v.Type, encoding.Options{Alone: true}), len(p)+8
	p = encoder.Append(le.AppendUint64(p, 0), v, scratch)
	blockEnd := len(p)
	p = encoder.Finish(p, scratch)
	le.PutUint32(p[start-8:], uint32(blockEnd-start))
	le.PutUint32(p[start-4:], uint32(len(p)-blockEnd))
	return append(p, make([]byte, -len(p)&7)...)
}

// column gives the bytes of one column.
func (p Packet) column(i int) (block, shared []byte) {
	for rest := p[headerBytes:]; ; i-- {
		blockEnd := 8 + int(le.Uint32(rest))
		end := blockEnd + int(le.Uint32(rest[4:]))
		if i == 0 {
			return rest[8:blockEnd], rest[blockEnd:end]
		}
		rest = rest[(end+7)&^7:]
	}
}

// unpacker decodes some columns of packets, for one worker.
type unpacker struct {
	from    *exchanged
	columns []int
	account *memory.Account
	readers []*encoding.Reader
	batch   vector.Batch
}

// each gives out the rows of p, which kernels.Padding readable bytes follow.
func (u *unpacker) each(p Packet, emit func(*vector.Batch) error) error {
	rows, scratchBytes := p.field(rowsField), 0
	for i, column := range u.columns {
		t := u.from.schema[column].Type
		if i == len(u.readers) {
			u.readers = append(u.readers, encoding.NewReader(t))
		}
		blockBytes, sharedBytes := p.column(column)
		shared, err := encoding.OpenShared(t, sharedBytes)
		if err == nil {
			err = shared.Validate()
		}
		if err != nil {
			return err
		}
		block := encoding.Open(t, blockBytes, rows, shared)
		if err := block.Validate(); err != nil {
			return err
		}
		u.readers[i].Reset(block)
		scratchBytes += shared.DecodedBytes() + block.ScratchBytes()
	}
	if err := u.account.Reserve(int64(scratchBytes)); err != nil {
		return err
	}
	defer u.account.Release(int64(scratchBytes))
	for start := 0; start < rows; start += vector.MaxRows {
		u.batch.Len, u.batch.Columns = min(rows-start, vector.MaxRows), u.batch.Columns[:0]
		for _, r := range u.readers {
			u.batch.Columns = append(u.batch.Columns, r.Decode(start, start+u.batch.Len, nil))
		}
		if err := emit(&u.batch); err != nil {
			return err
		}
	}
	return nil
}
