package stream

import (
	"bytes"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Layout is how a text format is written.
type Layout struct {
	Head, Tail string
	// Spell appends the text of b's rows, whose vectors are flat, to dst. first
	// says that no row came before them. Several goroutines call it at once.
	Spell func(dst []byte, b *vector.Batch, first bool) []byte
}

const (
	pieceBytes = 512 << 10 // of vectors, before they go to a goroutine
	// A piece holds its vectors, their text, and perhaps that compressed.
	pieceCopies = 3
	packerBytes = 2 << 20
	// usualPieceCost allows for the batch that fills a piece.
	usualPieceCost = 4 * pieceCopies * pieceBytes
)

// Writer is a format.Writer that spells and compresses pieces of the rows in
// parallel. Each piece is a gzip member or a zstd frame of its own.
type Writer struct {
	out      io.Writer
	schema   types.Schema
	layout   Layout
	options  format.WriteOptions
	pieces   []*piece // a ring; the current one is being filled, and the next is the oldest
	current  int
	started  bool
	reserved int64
}

type piece struct {
	rows   *format.Buffer
	text   []byte
	packed bytes.Buffer
	packer interface {
		io.WriteCloser
		Reset(io.Writer)
	}
	done chan error // not nil while a goroutine has the piece
}

// NewWriter starts a text file.
func NewWriter(out io.Writer, schema types.Schema, layout Layout, o format.WriteOptions) (*Writer, error) {
	if !slices.Contains([]string{"", "none", "gzip", "zstd"}, o.Compression) {
		return nil, fault.New(fault.InvalidArgument, "text is compressed with gzip or zstd, not %q", o.Compression)
	}
	pieces := min(int64(max(o.Workers, 1)+1), max(o.Account.Budget().Limit()/4/usualPieceCost, 1))
	return &Writer{out: out, schema: schema, layout: layout, options: o, pieces: make([]*piece, pieces)}, nil
}

// piece gives the current piece, once its earlier text is written.
func (w *Writer) piece() (*piece, error) {
	if p := w.pieces[w.current]; p != nil {
		return p, w.collect(p)
	}
	p := &piece{rows: format.NewBuffer(w.schema, w.options.Account, pieceCopies)}
	var err error
	switch w.options.Compression {
	case "gzip":
		p.packer = gzip.NewWriter(nil)
	case "zstd":
		p.packer, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(pieceBytes), zstd.WithLowerEncoderMem(true))
	}
	if w.pieces[w.current] = p; err == nil && p.packer != nil {
		if err = w.options.Account.Reserve(packerBytes); err == nil {
			w.reserved += packerBytes
		}
	}
	return p, err
}

// Write adds the rows of b.
func (w *Writer) Write(b *vector.Batch) error {
	p, err := w.piece()
	if err != nil {
		return err
	}
	if err = p.rows.Add(b); err == nil && p.rows.Bytes >= pieceBytes {
		w.send(p, "")
	}
	return err
}

func (w *Writer) send(p *piece, tail string) {
	first, done := !w.started, make(chan error, 1)
	w.started, w.current, p.done = true, (w.current+1)%len(w.pieces), done
	p.text = p.text[:0]
	if first {
		p.text = append(p.text, w.layout.Head...)
	}
	go func() { done <- p.finish(&w.layout, first, tail) }()
}

func (p *piece) finish(layout *Layout, first bool, tail string) (err error) {
	defer fault.Recover(&err)
	if p.text = append(layout.Spell(p.text, &p.rows.Batch, first), tail...); p.packer == nil {
		return nil
	}
	p.packed.Reset()
	p.packer.Reset(&p.packed)
	if _, err := p.packer.Write(p.text); err != nil {
		return err
	}
	err = p.packer.Close()
	p.text = append(p.text[:0], p.packed.Bytes()...)
	return err
}

func (p *piece) wait() error {
	err := <-p.done
	p.done = nil
	return err
}

// collect waits for a piece that was sent, writes it and empties it.
func (w *Writer) collect(p *piece) error {
	if p == nil || p.done == nil {
		return nil
	}
	err := p.wait()
	p.rows.Reset()
	if err == nil {
		_, err = w.out.Write(p.text)
	}
	return err
}

// Commit writes what is left.
func (w *Writer) Commit() error {
	p, err := w.piece()
	if err != nil {
		return err
	}
	w.send(p, w.layout.Tail)
	for i := range w.pieces {
		if err := w.collect(w.pieces[(w.current+i)%len(w.pieces)]); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the writer.
func (w *Writer) Close() error {
	for _, p := range w.pieces {
		if p == nil {
			continue
		}
		if p.done != nil {
			_ = p.wait() // the output is being discarded
		}
		p.rows.Close()
	}
	w.options.Account.Release(w.reserved)
	w.pieces, w.reserved = nil, 0
	return nil
}

// Spell appends the text of one row of a vector, which is not NULL.
type Spell func(dst []byte, row int) []byte

// Plain spells a flat vector as a cast to VARCHAR does.
func Plain(v *vector.Vector) Spell {
	t := v.Type
	switch {
	case t.Kind == types.KindString:
		return func(dst []byte, row int) []byte { return append(dst, v.Strings[row]...) }
	case t.Kind == types.KindBinary:
		return func(dst []byte, row int) []byte { return types.AppendBinary(dst, v.Strings[row]) }
	case t.Class() == types.Float:
		floats, bits := vector.Lanes[float64](v), 32<<(t.Kind-types.KindFloat32)
		return func(dst []byte, row int) []byte { return types.AppendFloat(dst, floats[row], bits) }
	case t.IsNested():
		return func(dst []byte, row int) []byte { return v.Value(row).Append(dst) }
	case v.Width == 16:
		wides := vector.Lanes[types.Int128](v)
		return func(dst []byte, row int) []byte { return types.AppendExact(dst, t, wides[row]) }
	}
	ints := new(vector.Reader).Ints(v)
	switch {
	case t.IsNumber():
		return func(dst []byte, row int) []byte { return types.AppendDecimal(dst, types.Wide(ints[row]), int(t.Scale)) }
	case t.Kind == types.KindDate:
		return func(dst []byte, row int) []byte { return types.AppendDate(dst, ints[row]) }
	}
	return func(dst []byte, row int) []byte { return types.AppendExact(dst, t, types.Wide(ints[row])) }
}
