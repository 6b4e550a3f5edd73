package dataset

import (
	"slices"
	"strings"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/zonemap"
)

// addition is the rows that a writer wants to commit.
type addition struct {
	schema   types.Schema
	files    []File
	columns  []addedColumn
	receipts []Receipt
}

type addedColumn struct {
	Column                 // with a record for each added file
	seen   *zonemap.Sketch // nil before the first file
}

// see keeps k, or adds what it has seen.
func (c *addedColumn) see(k *zonemap.Sketch) {
	if c.seen == nil {
		c.seen = k
	} else {
		c.seen.Merge(k)
	}
}

func (c *addedColumn) sketch() *zonemap.Sketch {
	if c.seen == nil {
		return new(zonemap.Sketch)
	}
	return c.seen
}

func newAddition(schema types.Schema) *addition {
	a := &addition{schema: schema, columns: make([]addedColumn, len(schema))}
	for i, f := range schema {
		a.columns[i].Field = f
	}
	return a
}

func (a *addition) addFile(name string, w *chunk.Written, full bool) {
	a.files = append(a.files, File{Name: name, Identity: w.Identity, Full: full})
	for i := range a.columns {
		c, stats := &a.columns[i], &w.Columns[i]
		c.files = a.files
		c.addFile(&stats.Summary, stats.Bytes)
		c.see(stats.Sketch)
	}
}

// Match gives the dataset's column for each column of source, or -1 for a new
// one. Names match in any letter case where no exact match is to be had.
func (m *Manifest) Match(source types.Schema) []int {
	matches, taken := slices.Repeat([]int{-1}, len(source)), make([]bool, len(m.schema))
	for _, spell := range []func(string) string{strings.Clone, strings.ToLower} {
		free := map[string]int{}
		for at, f := range slices.Backward(m.schema) {
			if !taken[at] {
				free[spell(f.Name)] = at
			}
		}
		for i, f := range source {
			if at, ok := free[spell(f.Name)]; ok && matches[i] < 0 && !taken[at] {
				matches[i], taken[at] = at, true
			}
		}
	}
	return matches
}

// unite gives the dataset's columns once source is appended, and the place of
// each of source's among them.
func (m *Manifest) unite(source types.Schema, allowRename bool) (united types.Schema, places []int, err error) {
	united, places = slices.Clone(m.schema), m.Match(source)
	matched := make([]bool, len(m.schema))
	for i, f := range source {
		at := places[i]
		if at < 0 {
			united, places[i] = append(united, f), len(united)
			continue
		}
		t, ok := widen(united[at].Type, f.Type)
		if !ok {
			return nil, nil, fault.New(fault.TypeMismatch, "column %q is %s in the dataset and %s in the new rows; cast it, or write the dataset again", f.Name, united[at].Type, f.Type)
		}
		united[at].Type, matched[at] = t, true
	}
	if lacking := slices.Index(matched, false); lacking >= 0 && len(united) > len(m.schema) && !allowRename {
		return nil, nil, fault.New(fault.TypeMismatch, "the new rows lack column %q and add column %q, which looks like a rename; rename it back, or allow both columns",
			m.schema[lacking].Name, united[len(m.schema)].Name)
	}
	return united, places, checkSchema(united)
}

// extend gives the contents of m with a's rows after its own.
func (m *Manifest) extend(a *addition, allowRename bool) (*Manifest, error) {
	schema, places, err := m.unite(a.schema, allowRename)
	if err != nil {
		return nil, err
	}
	next := &Manifest{
		Files: slices.Concat(m.Files, a.files), schema: schema,
		layouts: slices.Clip(m.layouts), receipts: slices.Concat(m.receipts, a.receipts),
	}
	next.countRows()
	added, lastID := make([]*addedColumn, len(schema)), 0
	for i, at := range places {
		added[at] = &a.columns[i]
	}
	for at, f := range schema {
		c, old, sketch := &Column{ID: lastID + 1, Field: f, files: next.Files}, (*Column)(nil), new(zonemap.Sketch)
		if at < len(m.Columns) {
			old = m.Columns[at]
			c.ID, sketch = old.ID, zonemap.ReadSketch(old.sketch)
		}
		fits := c.addFiles(m.Files, old)
		if added[at] == nil {
			c.addFiles(a.files, nil)
		} else {
			fits = c.addFiles(a.files, &added[at].Column) && fits
			sketch.Merge(added[at].sketch())
		}
		if !fits {
			return nil, fault.New(fault.Overflow, "column %q has values that %s cannot hold", f.Name, f.Type)
		}
		c.sketch, lastID = sketch.Append(nil), max(lastID, c.ID)
		next.Columns = append(next.Columns, c)
	}
	ids := make([]int, len(places))
	for i, at := range places {
		ids[i] = next.Columns[at].ID
	}
	if len(a.files) > 0 {
		at := next.addLayout(ids, a.schema)
		for i := range a.files {
			next.Files[len(m.Files)+i].Layout = at
		}
	}
	return next, nil
}

// addFiles adds the records that from has of files, or NULLs if from is nil. It
// reports whether their values fit c's type.
func (c *Column) addFiles(files []File, from *Column) bool {
	for i := range files {
		s, bytes := nullSummary(files[i].Rows, c.Type), int64(0)
		if from != nil {
			if s, bytes = from.InFile(i); !widenSummary(&s, from.Type, c.Type) {
				return false
			}
		}
		c.addFile(&s, bytes)
	}
	return true
}

// addLayout gives the index of a layout, which it adds unless m has it.
func (m *Manifest) addLayout(ids []int, schema types.Schema) int {
	sameType := func(a, b types.Field) bool { return a.Type.Equal(b.Type) }
	for i, l := range m.layouts {
		if slices.Equal(l.ids, ids) && slices.EqualFunc(l.schema, schema, sameType) {
			return i
		}
	}
	m.layouts = append(m.layouts, newLayout(ids, schema))
	return len(m.layouts) - 1
}

// Holds reports whether the rows of r were added before.
func (m *Manifest) Holds(r Receipt) bool { return slices.Contains(m.receipts, r) }

// repeats reports whether a's rows are all in m already.
func (m *Manifest) repeats(a *addition) (bool, error) {
	known := make(map[Receipt]bool, len(m.receipts))
	for _, r := range m.receipts {
		known[r] = true
	}
	var held []string
	for _, r := range a.receipts {
		if known[r] {
			held = append(held, r.Name)
		} else if r.Batch && slices.ContainsFunc(m.receipts, func(old Receipt) bool { return old.Batch && old.Name == r.Name }) {
			return false, fault.New(fault.Conflict, "the batch key %q was used before, for other rows", r.Name)
		}
	}
	if 0 < len(held) && len(held) < len(a.receipts) {
		return false, fault.New(fault.Conflict, "the dataset already holds %s, but not the other sources; run the append again", held[0])
	}
	return len(held) > 0, nil
}
