// Package dataset keeps a table as a folder of immutable chunk files and a
// manifest that lists them. A commit publishes a new manifest; a reader pins
// the one it started with. docs/format.md has the bytes and the protocol.
package dataset

import (
	"sync"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/zonemap"
)

// Manifest is one version of a dataset. It never changes.
type Manifest struct {
	Version int64
	Columns []*Column
	Files   []File

	schema   types.Schema
	layouts  []layout
	receipts []Receipt
	checksum uint64
	// rewritten is the latest version that may have removed rows, or 0.
	rewritten int64

	rows, deletedRows int64
}

// File is a chunk file of a dataset.
type File struct {
	Name   string `json:"name"`
	Layout int    `json:"layout"` // an index into the manifest's layouts
	chunk.Identity
	// Full says that its writer could put no more in it, however small it is.
	Full bool `json:"full,omitempty"`
	// Deleted is nil unless some rows are deleted. The file's Rows and statistics
	// still count those, and so are only bounds.
	Deleted *Deletion `json:"deleted,omitempty"`
}

// layout is the columns of some files, with the types they were written in.
type layout struct {
	ids      []int
	schema   types.Schema
	position map[int]int // of each id
}

func newLayout(ids []int, schema types.Schema) layout {
	l := layout{ids, schema, make(map[int]int, len(ids))}
	for i, id := range ids {
		l.position[id] = i
	}
	return l
}

// Receipt records that some rows were added, so that a job which runs again
// does not add them twice.
type Receipt struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	// Batch says that Name is a key which a writer chose, and which stands for
	// one content only. Otherwise it names a source file.
	Batch bool `json:"batch,omitempty"`
}

// Schema gives the dataset's columns.
func (m *Manifest) Schema() types.Schema { return m.schema }

// Rows is the number of rows, without the deleted ones.
func (m *Manifest) Rows() int64 { return m.rows }

// DeletedRows is the number of rows that are deleted, but still in the files.
func (m *Manifest) DeletedRows() int64 { return m.deletedRows }

func (m *Manifest) countRows() {
	for _, f := range m.Files {
		m.rows += f.Rows
		if f.Deleted != nil {
			m.deletedRows += f.Deleted.Rows
		}
	}
	m.rows -= m.deletedRows
}

// Position gives a column's place in a file, or false if it is NULL throughout
// because the file lacks it.
func (m *Manifest) Position(file, column int) (int, bool) {
	l := &m.layouts[m.Files[file].Layout]
	at, ok := l.position[m.Columns[column].ID]
	return at, ok && (l.schema[at].Type.Kind != types.KindNull || m.schema[column].Type.Kind == types.KindNull)
}

// Column is a column of a dataset. Its statistics are read in place, and are in
// terms of its own type, whatever types the files have.
type Column struct {
	ID int // stays the same through every version
	types.Field

	files   []File
	sketch  []byte
	records []byte // for each file, a summary and the stored bytes as a u64

	once     sync.Once
	total    zonemap.Summary
	distinct float64
}

func recordBytes(t types.Type) int { return zonemap.LayoutOf(t).SummaryBytes() + 8 }

// InFile gives the column's summary and stored size in one file.
func (c *Column) InFile(file int) (s zonemap.Summary, bytes int64) {
	size := recordBytes(c.Type)
	record := c.records[file*size:][:size]
	return zonemap.LayoutOf(c.Type).Summary(record, c.files[file].Rows), int64(le.Uint64(record[size-8:]))
}

func (c *Column) addFile(s *zonemap.Summary, bytes int64) {
	c.records = le.AppendUint64(zonemap.LayoutOf(c.Type).AppendSummary(c.records, s), uint64(bytes))
}

// Total gives the summary of all stored rows, and about how many values are distinct.
func (c *Column) Total() (s *zonemap.Summary, distinct float64) {
	c.once.Do(func() {
		for file := range c.files {
			next, _ := c.InFile(file)
			c.total.Append(&next)
		}
		c.distinct = zonemap.ReadSketch(c.sketch).Estimate()
	})
	return &c.total, c.distinct
}
