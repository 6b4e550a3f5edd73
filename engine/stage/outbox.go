package stage

import (
	"math/bits"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/format/encoding"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

const (
	// The rows that wait in an outbox take a sixteenth of the task's memory, and no more than
	// maxPacketBytes for one partition.
	outboxShare    = 16
	maxPacketBytes = 2 << 20
	// hashSeed is the same on every machine, as the hash of a key is.
	hashSeed = 0x636f6c7061636b
)

// outbox deals the rows of one task into partitions, and sends each as it fills.
type outbox struct {
	*Stage
	task, sequence int
	send           func(Packet) error
	columns        []types.Type // that are sent
	waiting        []partition

	account                    *memory.Account
	maxBytes, bytes, heldBytes int

	packer             *rows.Packer
	hashes             []uint64
	piece, sent, taken vector.Batch
	reader             vector.Reader
	sentRow, sentNull  bool // as witnesses
	scratch            encoding.Scratch
}

type partition struct {
	columns     []*vector.Builder
	rows, bytes int
	picked      []uint32 // of the batch at hand
}

func newOutbox(s *Stage, task int, account *memory.Account, taskBytes int64, send func(Packet) error) *outbox {
	all := expr.Types(s.root.Columns())
	o := &outbox{Stage: s, task: task, send: send, columns: all[:len(all)-len(s.exchange.keys)], account: account, maxBytes: int(taskBytes / outboxShare)}
	o.waiting = make([]partition, s.exchange.partitions)
	// By types alone, so that the two sides of a join hash alike.
	var keys []rows.Column
	for _, t := range all[len(o.columns):] {
		keys = append(keys, rows.Column{Type: t})
	}
	o.packer = rows.NewKeyFormat(keys).NewPacker()
	return o
}

func (o *outbox) add(b *vector.Batch) error {
	for piece := range o.piece.Pieces(b, min(o.maxBytes, maxPacketBytes)/2) {
		if err := o.deal(piece); err != nil {
			return err
		}
	}
	return nil
}

func (o *outbox) deal(b *vector.Batch) error {
	o.sent.Len, o.sent.Columns = b.Len, b.Columns[:len(o.columns)]
	switch o.exchange.kind {
	case kept:
		return o.keep(o.task, &o.sent)
	case gather, broadcast:
		return o.keep(0, &o.sent)
	}
	keys := b.Columns[len(o.columns):]
	o.hashes = o.packer.Pack(keys, b.Len).Hash(o.hashes, hashSeed)
	witnesses := o.witnesses(keys[0])
	for i := range o.waiting {
		o.waiting[i].picked = append(o.waiting[i].picked[:0], witnesses...)
	}
	for row, hash := range o.hashes {
		if i, _ := bits.Mul64(hash, uint64(len(o.waiting))); !slices.Contains(witnesses, uint32(row)) {
			o.waiting[i].picked = append(o.waiting[i].picked, uint32(row))
		}
	}
	for i := range o.waiting {
		if picked := o.waiting[i].picked; len(picked) > 0 {
			if err := o.keep(i, o.taken.Take(&o.sent, picked)); err != nil {
				return err
			}
		}
	}
	return nil
}

// witnesses lists the rows of a batch that go to every partition.
func (o *outbox) witnesses(key *vector.Vector) (rows []uint32) {
	if !o.exchange.witnesses || o.sentNull {
		return nil
	}
	for row := range o.reader.Valid(key).Zeros(key.Len) {
		o.sentNull = true
		return []uint32{uint32(row)}
	}
	if !o.sentRow {
		o.sentRow, rows = true, []uint32{0}
	}
	return rows
}

func (o *outbox) keep(i int, b *vector.Batch) error {
	p, bytes := &o.waiting[i], b.Bytes()
	if p.rows+b.Len > encoding.MaxRows || p.bytes+bytes > maxPacketBytes {
		if err := o.flush(i); err != nil {
			return err
		}
	}
	if o.bytes+bytes > o.maxBytes {
		if err := o.flushAll(); err != nil {
			return err
		}
	}
	// Slices grow by doubling, and encoding makes a copy.
	if need := 3*(o.bytes+bytes) + o.scratch.Bytes(); need > o.heldBytes {
		if err := o.account.Reserve(int64(need - o.heldBytes)); err != nil {
			return err
		}
		o.heldBytes = need
	}
	for c, v := range b.Columns {
		if c == len(p.columns) {
			p.columns = append(p.columns, vector.NewBuilder(o.columns[c]))
		}
		p.columns[c].Append(v)
	}
	p.rows, p.bytes, o.bytes = p.rows+b.Len, p.bytes+bytes, o.bytes+bytes
	return nil
}

func (o *outbox) flush(i int) error {
	p := &o.waiting[i]
	if p.rows == 0 {
		return nil
	}
	packet := newPacket(o.number, i, o.task, o.sequence, p.rows)
	for _, column := range p.columns {
		packet = packet.appendColumn(&column.Vector, &o.scratch)
	}
	o.sequence++
	o.bytes -= p.bytes
	*p = partition{picked: p.picked}
	return o.send(packet)
}

func (o *outbox) flushAll() error {
	for i := range o.waiting {
		if err := o.flush(i); err != nil {
			return err
		}
	}
	return nil
}
