package stage

import (
	"cmp"
	"context"
	"slices"

	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
	"github.com/colpack/colpack/scan"
	"github.com/colpack/colpack/spill"
)

// inbox holds the packets for one task. They go to disk when memory is wanted.
type inbox struct {
	account *memory.Account
	pool    *spill.Pool
	store   *spill.Store
	stages  map[int][]storedPacket
	padded  []byte
}

type storedPacket struct {
	spill.Block
	task, sequence, rows int
}

// newInbox makes an empty inbox. failed is told if the disk takes no more.
func (w *Worker) newInbox(failed func(error)) *inbox {
	in := &inbox{account: w.Budget.NewAccount("shuffled rows"), stages: map[int][]storedPacket{}}
	in.pool = spill.NewPool(w.Budget, spill.Options{Folder: w.SpillFolder, Always: w.Settings.ForceSpill, Failed: failed})
	in.store = in.pool.NewStore(in.account)
	return in
}

// add keeps a copy of p. Packets may come in any order.
func (in *inbox) add(p Packet) error {
	if len(p) < headerBytes || len(p)%8 != 0 {
		return fault.New(fault.Corrupt, "a packet of shuffled rows is cut short")
	}
	// As one row of words.
	in.padded = append(append(in.padded[:0], p...), make([]byte, kernels.Padding)...)
	block, err := in.store.NewBlock(rows.Shape{Words: len(in.padded) / 8}, []rows.Row{rows.RowAt(in.padded, 0)}, len(in.padded))
	if err == nil {
		stage := p.field(stageField)
		in.stages[stage] = append(in.stages[stage], storedPacket{block, p.field(taskField), p.field(sequenceField), p.field(rowsField)})
	}
	return err
}

// close discards the packets.
func (in *inbox) close() error {
	in.store.Close()
	in.account.Close()
	return in.pool.Close()
}

// exchanged is the rows of a stage as a table. A plan has one without rows, in whose place each
// task puts those that it got.
type exchanged struct {
	stage  int
	schema types.Schema
	bounds []types.Bounds

	// rows bounds those of any task, until they have arrived.
	rows    float64
	packets []storedPacket
}

func newExchanged(from *Stage, columns []*expr.Column, facts *plan.Facts) *exchanged {
	e := &exchanged{stage: from.number, rows: facts.MaxRows * float64(from.Tasks)}
	for _, c := range columns {
		bounds := facts.Column(c)
		bounds.Ascending = false // what else holds for each task's rows holds for any choice among them
		e.schema, e.bounds = append(e.schema, types.Field{Name: c.Name, Type: c.Type}), append(e.bounds, bounds)
	}
	return e
}

// table gives the rows that came from a stage, in the order in which one machine would make them.
func (in *inbox) table(from *exchanged) scan.Table {
	e := *from
	e.rows, e.packets = 0, in.stages[from.stage]
	for _, p := range e.packets {
		e.rows += float64(p.rows)
	}
	slices.SortFunc(e.packets, func(a, b storedPacket) int { return cmp.Or(a.task-b.task, a.sequence-b.sequence) })
	return &e
}

func (e *exchanged) Schema() types.Schema        { return e.schema }
func (e *exchanged) Stats(column int) scan.Stats { return scan.Stats{Bounds: e.bounds[column]} }

func (e *exchanged) Rows() (n int64, exact bool) {
	const exactInFloat = 1 << 53
	return int64(min(e.rows, exactInFloat)), e.rows < exactInFloat
}

func (e *exchanged) Open(ctx context.Context, r scan.Request) (format.Cursor, error) {
	return scan.Source(packetSource{e}).Open(ctx, r)
}

// packetSource is the rows before any filter.
type packetSource struct{ *exchanged }

func (packetSource) Close() error { return nil }

func (s packetSource) Open(_ context.Context, r format.Request) (format.Cursor, error) {
	return &packetCursor{s.packets, slices.Repeat([]unpacker{{from: s.exchanged, columns: r.Columns, account: r.Account}}, r.Workers)}, nil
}

// packetCursor makes a morsel of each packet.
type packetCursor struct {
	packets   []storedPacket
	unpackers []unpacker
}

func (*packetCursor) Close() error { return nil }

func (c *packetCursor) Next() (format.Morsel, error) {
	if len(c.packets) == 0 {
		return nil, nil
	}
	p := c.packets[0]
	c.packets = c.packets[1:]
	return func(worker int, emit func(*vector.Batch) error) error {
		start, err := p.Pin()
		if err != nil {
			return err
		}
		err = c.unpackers[worker].each(start.Bytes(p.Bytes()), emit)
		return cmp.Or(err, p.Unpin())
	}, nil
}
