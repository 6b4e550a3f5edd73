package stream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

const (
	// Padding is how many bytes past its Text a block can be read.
	Padding = 64
	// maxBlockBytes holds the largest value with its row, and its escapes.
	maxBlockBytes = 4 * types.MaxValueBytes
)

// Place is where in a file's text something starts.
type Place struct {
	Offset int64
	Line   int64 // from 1
}

// Block is some whole records. The last block ends with a line end, even if
// the file does not.
type Block struct {
	Place
	Text []byte
	Last bool
	// Masks is where a Cutter leaves what it found: one bit for each byte.
	Masks [3]vector.Mask

	buffer    []byte
	masks     []uint64
	lineStart int // LineAt has counted up to here,
	lineCount int // and found so many
}

// LineAt is the number of the line on which a byte of Text lies.
func (b *Block) LineAt(at int) int64 {
	if at < b.lineStart {
		b.lineStart, b.lineCount = 0, 0
	}
	b.lineCount += CountLines(b.Text[b.lineStart:at])
	b.lineStart = at
	return b.Line + int64(b.lineCount)
}

// CountLines counts line ends of all three kinds.
func CountLines(text []byte) int {
	n := bytes.Count(text, []byte{'\n'})
	for {
		at := bytes.IndexByte(text, '\r')
		if at < 0 {
			return n
		}
		if text = text[at+1:]; len(text) == 0 || text[0] != '\n' {
			n++
		}
	}
}

// Cutter gives the length of the whole records at the start of b.Text, or 0 to
// be shown more. A last block stays whole, whatever it says.
type Cutter func(b *Block) (int, error)

// Blocks reads an input as blocks.
type Blocks struct {
	in      *Input
	text    *Contents
	cut     Cutter
	account *memory.Account
	size    int
	next    *Block // holds the start of a record; nil at the end

	mu        sync.Mutex
	all, idle []*Block
}

// Blocks starts to read at a place, for so many workers.
func (in *Input) Blocks(from Place, cut Cutter, workers int, account *memory.Account) (*Blocks, error) {
	text, err := in.Text()
	if err != nil {
		return nil, err
	}
	// A block's fields and vectors take several times its text.
	r := &Blocks{in: in, text: text, cut: cut, account: account, size: 1 << 20}
	for r.size > 64<<10 && (int64(r.size*max(workers, 1)) > account.Budget().Limit()/64 || int64(r.size) > 16*in.Size) {
		r.size /= 2
	}
	if _, err = text.Discard(int(from.Offset)); err != nil && !errors.Is(err, io.EOF) {
		err = in.Fail("%w", err)
	} else if r.next, err = r.take(nil); err == nil {
		r.next.Place = from
		return r, nil
	}
	r.Close()
	return nil, err
}

// take gives a block that starts with a copy of text.
func (r *Blocks) take(text []byte) (*Block, error) {
	r.mu.Lock()
	if len(r.idle) == 0 {
		r.idle = append(r.idle, &Block{})
		r.all = append(r.all, r.idle[0])
	}
	b := r.idle[len(r.idle)-1]
	r.idle = r.idle[:len(r.idle)-1]
	r.mu.Unlock()
	b.lineStart, b.lineCount = 0, 0
	size := r.size
	for size < len(text)+2*Padding {
		size *= 2
	}
	return b, r.resize(b, size, text)
}

// resize gives b a buffer of size bytes that starts with a copy of text.
func (r *Blocks) resize(b *Block, size int, text []byte) (err error) {
	if len(b.buffer) == size {
		b.Text = append(b.buffer[:0], text...)
		return nil
	}
	buffer, err := memory.Alloc[byte](r.account, size)
	if err != nil {
		return err
	}
	b.Text = append(buffer[:0], text...)
	r.free(b)
	b.buffer = buffer
	b.masks, err = memory.Alloc[uint64](r.account, len(b.Masks)*size/64)
	return err
}

func (r *Blocks) free(b *Block) {
	memory.Free(r.account, b.buffer)
	memory.Free(r.account, b.masks)
	b.buffer, b.masks = nil, nil
}

// Next gives the next block, or nil at the end.
func (r *Blocks) Next() (*Block, error) {
	b := r.next
	if b == nil {
		return nil, nil
	}
	r.next = nil
	for {
		if err := r.fill(b); err != nil {
			return nil, err
		}
		n, err := r.cut(b)
		switch {
		case err != nil || b.Last:
			return b, err
		case n > 0:
			if r.next, err = r.take(b.Text[n:]); err == nil {
				b.Text = b.Text[:n]
				r.next.Place = Place{b.Offset + int64(n), b.Line + int64(CountLines(b.Text))}
			}
			return b, err
		case len(b.buffer) >= maxBlockBytes:
			err = fault.New(fault.OverLimit, "the limit is %d MiB", maxBlockBytes>>20)
		default:
			err = r.resize(b, 2*len(b.buffer), b.Text)
		}
		if err != nil {
			return nil, fmt.Errorf("%s, line %d: a record is longer than %d KiB, perhaps because a quote never closes: %w",
				r.in.Name, b.Line, len(b.Text)>>10, err)
		}
	}
}

func (r *Blocks) fill(b *Block) error {
	// io.ReadFull would not tell the end of a file from an archive cut short.
	var err error
	for room := len(b.buffer) - Padding - 1; len(b.Text) < room && err == nil; {
		var n int
		n, err = r.text.Read(b.buffer[len(b.Text):room])
		b.Text = b.buffer[:len(b.Text)+n]
	}
	if b.Last = errors.Is(err, io.EOF); err != nil && !b.Last {
		return r.in.Fail("cannot be read to its end: %w", err)
	}
	if n := len(b.Text); b.Last && n > 0 && b.Text[n-1] != '\n' {
		b.Text = append(b.Text, '\n')
	}
	for i := range b.Masks {
		b.Masks[i] = b.masks[i*len(b.buffer)/64:][:vector.MaskWords(len(b.Text))]
	}
	return nil
}

// Release lets a block be used again. Any goroutine may call it.
func (r *Blocks) Release(b *Block) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(b.buffer) > r.size {
		r.free(b)
	}
	r.idle = append(r.idle, b)
}

// Close frees every block.
func (r *Blocks) Close() {
	for _, b := range r.all {
		r.free(b)
	}
	r.text.Close()
}

// TextBytes estimates the length of all the text from how much of the file
// the blocks so far have taken.
func (r *Blocks) TextBytes() int64 {
	stored, _ := r.text.file.Seek(0, io.SeekCurrent)
	if r.next == nil || stored == 0 {
		return r.in.Size
	}
	return int64(float64(r.next.Offset+int64(len(r.next.Text))) * float64(r.in.Size) / float64(stored))
}

// Worker turns blocks into batches, one block at a time.
type Worker interface {
	Work(b *Block, emit func(*vector.Batch) error) error
	Close()
}

// Cursor makes each block a morsel. It calls start once for each worker that
// gets one, and its Close closes r.
func (r *Blocks) Cursor(ctx context.Context, workers int, start func() Worker) format.Cursor {
	return &cursor{ctx, r, start, make([]Worker, max(workers, 1))}
}

type cursor struct {
	ctx     context.Context
	blocks  *Blocks
	start   func() Worker
	workers []Worker
}

func (c *cursor) Next() (format.Morsel, error) {
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	b, err := c.blocks.Next()
	if b == nil || err != nil {
		return nil, err
	}
	return func(worker int, emit func(*vector.Batch) error) error {
		defer c.blocks.Release(b)
		if c.workers[worker] == nil {
			c.workers[worker] = c.start()
		}
		return c.workers[worker].Work(b, emit)
	}, nil
}

func (c *cursor) Close() error {
	for _, w := range c.workers {
		if w != nil {
			w.Close()
		}
	}
	c.blocks.Close()
	return nil
}

// Sample shows w the blocks in about the first limit bytes, and closes both.
// It gives the share of the text that they are, which is 1 only for all of it.
func (r *Blocks) Sample(limit int64, w Worker) (share float64, err error) {
	defer r.Close()
	defer w.Close()
	for r.next != nil && (share == 0 || r.next.Offset < limit) {
		b, err := r.Next()
		if err == nil {
			err = w.Work(b, nil)
		}
		if err != nil || b.Last {
			return 1, err
		}
		share = min(float64(r.next.Offset)/float64(r.TextBytes()), 0.999)
		r.Release(b)
	}
	return share, nil
}

// Survey shows every block from a place on to one of r.Workers new workers, and
// gives those that it made.
func Survey[W Worker](ctx context.Context, in *Input, from Place, cut Cutter, r format.Request, start func() W) (workers []W, err error) {
	blocks, err := in.Blocks(from, cut, r.Workers, r.Account)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	err = format.Drain(ctx, blocks.Cursor(ctx, r.Workers, func() Worker {
		mu.Lock()
		defer mu.Unlock()
		workers = append(workers, start())
		return workers[len(workers)-1]
	}), r.Workers, nil)
	return workers, err
}
