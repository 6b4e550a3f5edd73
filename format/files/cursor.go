package files

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/infer"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/predicate"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Open starts a pass. It or the pass may fail with format.ErrRetyped, but only
// once for the same columns.
func (s *Source) Open(ctx context.Context, r format.Request) (format.Cursor, error) {
	if r.Columns == nil {
		r.Columns = []int{}
	}
	if s.current().anyOrigin(r.Columns, func(from *origin) bool { return from.unsettled }) != nil {
		if changed, err := s.Settle(ctx, r); changed || err != nil {
			return nil, cmp.Or(err, format.ErrRetyped)
		}
	}
	c := &cursor{source: s, union: s.current(), ctx: ctx, request: r}
	if from := c.union.anyOrigin(r.Columns, func(from *origin) bool { return from.doubt != nil }); from != nil {
		return nil, from.doubt
	}
	c.retype = sync.OnceValue(func() error {
		c.missed.Store(true)
		_, err := s.Settle(ctx, r)
		return cmp.Or(err, format.ErrRetyped)
	})
	var err error
	if c.log, err = infer.NewLog(&s.options); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = c.log
	return c, nil
}

// anyOrigin finds an origin of the columns whose style matters.
func (u *union) anyOrigin(columns []int, matches func(*origin) bool) *origin {
	for _, origins := range u.origins {
		for _, at := range columns {
			if from := origins[at]; from != nil && matches(from) && (from.doubt == nil || from.plan.Type.Kind != types.KindString) {
				return from
			}
		}
	}
	return nil
}

// cursor goes through the files in order. It opens each when it comes to it,
// and closes it after its last morsel.
type cursor struct {
	source  *Source
	union   *union
	ctx     context.Context
	request format.Request
	log     *infer.Log
	missed  atomic.Bool
	retype  func() error // surveys the files, after a value did not fit

	givenWhole bool // as one morsel
	started    int
	current    *reading

	mu    sync.Mutex
	open  []*reading
	ended bool // no file is left to open
}

// reading is one file's part in a pass.
type reading struct {
	format.Cursor
	part    *part
	origins []*origin // by column of the request; nil for NULL
	users   int       // morsels, and the cursor while it takes them from here
	workers []*adapter
}

// workerBytes is about what one worker's vectors take on the Go heap.
func (r *reading) workerBytes() int64 {
	const valueBytes = 16
	columns, rows := len(r.origins), 0
	if r.part.text != nil {
		rows = format.BatchRows(columns)
	}
	return int64(columns * (format.ColumnBytes + valueBytes*rows))
}

func (c *cursor) close(r *reading) error {
	for _, a := range r.workers {
		if a != nil {
			c.request.Account.Release(r.workerBytes())
		}
	}
	return r.Close()
}

func (c *cursor) Next() (format.Morsel, error) {
	const readerShare = 8 // of the budget
	r := c.request
	if r.Workers <= 1 || int64(r.Workers*len(r.Columns))*format.ColumnBytes <= r.Account.Budget().Limit()/readerShare {
		return c.next()
	}
	// There is no room for so many columns in every worker, so one morsel has all the rows.
	if c.givenWhole {
		return nil, nil
	}
	c.givenWhole = true
	return func(worker int, emit func(*vector.Batch) error) error {
		for {
			morsel, err := c.next()
			if morsel == nil {
				return err
			}
			if err := morsel(worker, emit); err != nil {
				return err
			}
		}
	}, nil
}

func (c *cursor) next() (format.Morsel, error) {
	for !c.missed.Load() {
		if c.current == nil {
			if c.started == len(c.source.parts) {
				return nil, nil
			}
			if err := c.openNext(); err != nil {
				return nil, err
			}
		}
		r := c.current
		morsel, err := r.Next()
		if err != nil {
			return nil, err
		}
		if morsel != nil {
			return c.adapt(r, morsel), nil
		}
		c.current = nil
		if err := c.release(r); err != nil {
			return nil, err
		}
	}
	return nil, c.retype()
}

func (c *cursor) openNext() (err error) {
	origins := c.union.origins[c.started]
	r := &reading{part: c.source.parts[c.started], users: 1, workers: make([]*adapter, max(c.request.Workers, 1))}
	inner := format.Request{Workers: c.request.Workers, Account: c.request.Account}
	var plans []infer.Plan
	for _, at := range c.request.Columns {
		from := origins[at]
		if r.origins = append(r.origins, from); from != nil && from.column >= 0 {
			inner.Columns, plans = append(inner.Columns, from.column), append(plans, from.plan)
		}
	}
	for _, test := range c.request.Tests {
		if from := origins[test.Column]; from != nil && from.column >= 0 && from.plan.Type.Equal(c.union.schema[test.Column].Type) {
			inner.Tests = append(inner.Tests, format.Test{Column: from.column, Test: test.Test})
		}
	}
	switch {
	case c.labelsFail(origins):
		r.Cursor = noRows{}
	case r.part.text == nil:
		r.Cursor, err = r.part.typed.Open(c.ctx, inner)
	default:
		c.source.mu.Lock()
		r.Cursor, err = r.part.text.Read(c.ctx, inner, plans, c.log)
		c.source.mu.Unlock()
	}
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.started++
	c.current, c.open, c.ended = r, append(c.open, r), c.started == len(c.source.parts)
	return nil
}

// labelsFail reports whether a file's path shows that none of its rows is wanted.
func (c *cursor) labelsFail(origins map[int]*origin) bool {
	return slices.ContainsFunc(c.request.Tests, func(test format.Test) bool {
		from, t := origins[test.Column], c.union.schema[test.Column].Type
		if from == nil || from.column >= 0 {
			return false
		}
		value, err := convert(from.label, t)
		passed := vector.Mask{1}
		if err == nil {
			test.Test.Apply(vector.Of(t, value), passed, &predicate.Scratch{})
		}
		return !passed.Has(0)
	})
}

type noRows struct{}

func (noRows) Next() (format.Morsel, error) { return nil, nil }
func (noRows) Close() error                 { return nil }

func (c *cursor) adapt(r *reading, morsel format.Morsel) format.Morsel {
	c.mu.Lock()
	defer c.mu.Unlock()
	r.users++
	return func(worker int, emit func(*vector.Batch) error) error {
		if r.workers[worker] == nil {
			if err := c.request.Account.Reserve(r.workerBytes()); err != nil {
				return err
			}
			r.workers[worker] = &adapter{wideners: make([]widener, len(r.origins))}
		}
		var emitted error
		err := morsel(worker, func(b *vector.Batch) (err error) {
			if b, emitted = r.workers[worker].adapt(c, r, b); emitted == nil {
				emitted = emit(b)
			}
			return emitted
		})
		switch {
		case emitted == nil && errors.Is(err, format.ErrRetyped):
			return c.retype()
		case err != nil:
			return err
		}
		return c.release(r)
	}
}

// release ends one use of a file. The last use of the last file ends the pass.
func (c *cursor) release(r *reading) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.users--; r.users > 0 {
		return nil
	}
	c.open = slices.DeleteFunc(c.open, func(other *reading) bool { return other == r })
	if err := c.close(r); err != nil || !c.ended || len(c.open) > 0 {
		return err
	}
	return c.log.Finish()
}

func (c *cursor) Close() (err error) {
	for _, r := range c.open {
		err = cmp.Or(err, c.close(r))
	}
	c.open = nil
	return cmp.Or(err, c.log.Close())
}

// adapter gives the batches of one file the columns of the request.
type adapter struct {
	batch    vector.Batch
	wideners []widener
}

func (a *adapter) adapt(c *cursor, r *reading, b *vector.Batch) (*vector.Batch, error) {
	a.batch.Len, a.batch.Columns = b.Len, a.batch.Columns[:0]
	own := b.Columns
	for i, from := range r.origins {
		field, w := c.union.schema[c.request.Columns[i]], &a.wideners[i]
		if w.out == nil {
			w.out = vector.New(field.Type)
		}
		v, value, err := w.out, types.NullOf(field.Type), error(nil)
		if from != nil && from.column >= 0 {
			if v, own = own[0], own[1:]; !v.Type.Equal(field.Type) {
				v, err = w.widen(v)
			}
		} else {
			if from != nil {
				value, err = convert(from.label, field.Type)
			}
			v.SetConstant(value, b.Len)
		}
		if err != nil {
			return nil, fault.New(fault.BadInput, "%s: column %q: %w; give it another with --types", r.part.in.Name, field.Name, err)
		}
		a.batch.Columns = append(a.batch.Columns, v)
	}
	return &a.batch, nil
}
