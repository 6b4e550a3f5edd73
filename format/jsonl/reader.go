package jsonl

import (
	"context"
	"fmt"
	"slices"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/infer"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Read starts a pass.
func (f *File) Read(ctx context.Context, r format.Request, plans []infer.Plan, log *infer.Log) (format.Cursor, error) {
	blocks, err := f.in.Blocks(f.start, f.cut, r.Workers, r.Account)
	if err != nil {
		return nil, err
	}
	keys, final := map[string]*key{}, f.surveyed
	for i, field := range f.columns.Fields {
		keys[field.Name] = &key{name: field.Name, index: i}
	}
	names := make([]string, len(r.Columns))
	for i, column := range r.Columns {
		names[i] = f.columns.Fields[column].Name
		keys[names[i]].wanted = append(keys[names[i]].wanted, i)
	}
	return blocks.Cursor(ctx, r.Workers, func() stream.Worker {
		w := &reader{splitter: splitter{File: f, log: log}, keys: keys, names: names, final: final, seenIn: make([]int, len(keys))}
		for _, plan := range plans {
			w.columns = append(w.columns, newColumn(plan, f.rules, vector.New(plan.Type)))
			w.batch.Columns = append(w.batch.Columns, w.columns[len(w.columns)-1].out)
		}
		return w
	}), nil
}

// key is a column of the file.
type key struct {
	name   string
	index  int
	wanted []int // its places in the batch
}

// reader is one worker's part in a pass.
type reader struct {
	splitter
	keys     map[string]*key
	names    []string // of the batch's columns
	final    bool
	previous []*key // those of the last record, which the next likely has too
	visits   int
	seenIn   []int // for each key, the visit that last had it

	records     []infer.Cell
	columns     []*column
	inner       scanner
	batch, kept vector.Batch
	good        vector.Mask
}

func (w *reader) Work(b *stream.Block, emit func(*vector.Batch) error) error {
	most := format.BatchRows(len(w.columns))
	w.records = w.records[:0]
	for _, c := range w.columns {
		c.cells = vector.Resize(c.cells, most)
		clear(c.cells)
	}
	err := w.split(b, func(record infer.Cell, members []member) error {
		if err := w.add(record, members); err != nil || len(w.records) < most {
			return err
		}
		return w.flush(emit)
	})
	if err != nil {
		return err
	}
	return w.flush(emit)
}

func (w *reader) add(record infer.Cell, members []member) error {
	w.visits++
	for i, m := range members {
		if i == len(w.previous) {
			w.previous = append(w.previous, nil)
		}
		k := w.previous[i]
		if k == nil || k.name != m.name {
			if k = w.keys[m.name]; k == nil && !w.final {
				return format.ErrRetyped
			} else if k == nil {
				return w.in.Fail("the file changed while it was being read")
			}
			w.previous[i] = k
		}
		if w.seenIn[k.index] == w.visits {
			return w.reject(record, infer.Flaw{Line: w.block.LineAt(int(record.Start)), Reason: fmt.Sprintf("the record has the key %q twice", m.name)})
		}
		w.seenIn[k.index] = w.visits
	}
	for i, m := range members {
		for _, at := range w.previous[i].wanted {
			w.columns[at].cells[len(w.records)] = m.value
		}
	}
	w.records = append(w.records, record)
	return nil
}

func (w *reader) flush(emit func(*vector.Batch) error) error {
	n, text := len(w.records), w.block.Text
	w.batch.Len, w.good = n, w.good.All(n)
	for i, c := range w.columns {
		w.inner.heap.Reset()
		misfits := c.fill(&w.inner, text, c.cells[:n])
		if len(misfits) > 0 && !w.final {
			return format.ErrRetyped
		}
		for _, row := range misfits {
			if !w.good.Has(row) {
				continue
			}
			w.good.Clear(row)
			flaw := infer.Misfit(w.block.LineAt(int(w.records[row].Start)), w.names[i], c.out.Type, c.cells[row].In(text))
			if err := w.reject(w.records[row], flaw.At(int(c.cells[row].Start-w.records[row].Start))); err != nil {
				return err
			}
		}
		clear(c.cells[:n])
	}
	w.records = w.records[:0]
	b := w.kept.Filter(&w.batch, w.good)
	if b.Len == 0 {
		return nil
	}
	w.log.Rows.Add(int64(b.Len))
	return emit(b)
}

// column makes a vector from the values that cells show. A nested one finds
// the cells of its children, and has each of them do the same.
type column struct {
	out      *vector.Vector
	declared bool
	parser   *infer.Parser
	children []*column // a map's are its keys and its values
	byName   map[string]*column
	cells    []infer.Cell // for its owner to fill
	bare     []infer.Cell
	misfits  []int
}

func newColumn(plan infer.Plan, rules *infer.Rules, out *vector.Vector) *column {
	c := &column{out: out, declared: plan.Declared, byName: map[string]*column{}}
	var outs []*vector.Vector
	switch plan.Type.Kind {
	case types.KindStruct:
		outs = out.MakeStruct(0)
	case types.KindList, types.KindMap:
		_, elements := out.MakeList(0)
		if outs = []*vector.Vector{elements}; plan.Type.Kind == types.KindMap {
			outs = elements.MakeStruct(0)
		}
	default:
		c.parser = infer.NewParser(plan, rules, out)
	}
	for i, v := range outs {
		c.children = append(c.children, newColumn(infer.Plan{Type: v.Type, Declared: plan.Declared}, rules, v))
		if plan.Type.Kind == types.KindStruct {
			c.byName[plan.Type.Fields()[i].Name] = c.children[i]
		}
	}
	return c
}

// fill lists the rows that the type cannot hold.
func (c *column) fill(s *scanner, text []byte, cells []infer.Cell) (misfits []int) {
	c.misfits = c.misfits[:0]
	switch t := c.out.Type; {
	case t.Kind == types.KindString:
		c.fillStrings(text, cells)
	case t.Kind == types.KindStruct:
		c.fillStruct(s, text, cells)
	case t.IsNested():
		c.fillList(s, text, cells)
	default:
		return c.fillScalars(text, cells)
	}
	for row, cell := range cells {
		if cell.Start == cell.End {
			c.out.SetNull(row)
		}
	}
	return c.misfits
}

// fillStrings keeps a value that is not a string as its JSON.
func (c *column) fillStrings(text []byte, cells []infer.Cell) {
	strings := c.out.MakeStrings(len(cells))
	for row, cell := range cells {
		s, ok := cell.In(text), true
		if s != "" && s[0] == '"' {
			s, ok = unescape(s[1:len(s)-1], c.out.Heap())
		}
		if strings[row] = s; !ok {
			c.misfits = append(c.misfits, row)
		}
	}
}

func (c *column) fillScalars(text []byte, cells []infer.Cell) (misfits []int) {
	// A string fits a guessed type only as a date; with its quotes, it fits none.
	if kind := c.out.Type.Kind; c.declared || kind == types.KindDate || kind == types.KindTimestamp {
		c.bare = append(c.bare[:0], cells...)
		for row, cell := range cells {
			if s := cell.In(text); len(s) > 1 && s[0] == '"' && (c.declared || len(s) > 2 && s[1] != ' ' && s[len(s)-2] != ' ') {
				c.bare[row] = infer.Cell{Start: cell.Start + 1, End: cell.End - 1}
			}
		}
		cells = c.bare
	}
	c.parser.Begin(len(cells))
	c.parser.Parse(text, cells, 0)
	c.parser.End()
	return c.parser.Misfits
}

// isA reports whether a cell starts with open, and notes any other value as a misfit.
func (c *column) isA(open byte, text []byte, cell infer.Cell, row int) bool {
	if cell.Start != cell.End && text[cell.Start] != open {
		c.misfits = append(c.misfits, row)
	}
	return cell.Start != cell.End && text[cell.Start] == open
}

func (c *column) fillStruct(s *scanner, text []byte, cells []infer.Cell) {
	c.out.MakeStruct(len(cells))
	for _, child := range c.children {
		child.cells = vector.Resize(child.cells, len(cells))
		clear(child.cells)
	}
	for row, cell := range cells {
		if !c.isA('{', text, cell, row) {
			continue
		}
		s.items(text, cell, func(name string, _, item infer.Cell) {
			if child := c.byName[name]; child != nil && child.cells[row].End == 0 {
				child.cells[row] = item
			} else {
				c.misfits = append(c.misfits, row)
			}
		})
	}
	for _, child := range c.children {
		c.misfits = append(c.misfits, child.fill(s, text, child.cells)...)
	}
}

func (c *column) fillList(s *scanner, text []byte, cells []infer.Cell) {
	ranges, elements := c.out.MakeList(len(cells))
	keys, values, open := c.children[0], c.children[len(c.children)-1], byte('[')
	if keys.cells, values.cells = keys.cells[:0], values.cells[:0]; keys != values {
		open = '{'
	}
	for row, cell := range cells {
		start := len(values.cells)
		if c.isA(open, text, cell, row) {
			s.items(text, cell, func(_ string, key, item infer.Cell) {
				if values.cells = append(values.cells, item); keys != values {
					keys.cells = append(keys.cells, key)
				}
			})
		}
		ranges[row] = vector.Range(start, len(values.cells))
	}
	if keys != values {
		elements.MakeStruct(len(values.cells))
	}
	for _, child := range c.children {
		for _, element := range child.fill(s, text, child.cells) {
			row, _ := slices.BinarySearchFunc(ranges, element, func(lane int64, element int) int {
				_, end := vector.SplitRange(lane)
				return end - 1 - element
			})
			c.misfits = append(c.misfits, row)
		}
	}
}
