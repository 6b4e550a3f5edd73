package dataset

import (
	"context"
	"errors"
	"slices"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
)

// edit is what a commit does to the files that are there, by name.
type edit struct {
	version int64 // that was read to make it
	// deletions has each file's new bitmap, or nil if the whole file goes.
	deletions   map[string]*Deletion
	deletedRows int64
	// successors has, for some files that go, the added files that take their
	// place. Any others come last.
	successors map[string][]File
}

// rewrite has change alter the rows of a dataset that exists, through a writer
// that adds no columns. It starts again if another rewrite commits first.
func (s *Store) rewrite(ctx context.Context, path string, o WriteOptions, change func(*Writer) error) error {
	o.Mode, o.FS.Context = Append, ctx
	latest, err := s.Open(o.FS, path)
	if err != nil {
		return err
	}
	if err := latest.Close(); err != nil {
		return err
	}
	return whileLosing(ctx, errRewritten, func() error {
		w, err := begin(ctx, path, nil, o)
		if err != nil {
			return err
		}
		if err = w.lockRewrites(); err == nil {
			err = change(w)
		}
		if err == nil {
			s.refresh(o.FS, path)
		}
		return errors.Join(err, w.Close())
	})
}

// lockRewrites waits, where there are locks, until no other writer can take rows
// out of the dataset. Appends go on meanwhile.
func (w *Writer) lockRewrites() (err error) {
	w.rewriting, err = w.medium.lock(vfs.Join(w.target, rewriteLockName))
	return err
}

// apply gives the contents of m once e is done and a's rows are added.
func (e *edit) apply(m *Manifest, a *addition, allowRename bool) (*Manifest, error) {
	if len(e.deletions) == 0 {
		return m.extend(a, allowRename)
	}
	var kept []int
	rank, edited := map[string]int{}, 0
	for i, f := range m.Files {
		d, ok := e.deletions[f.Name]
		if ok {
			edited++
		}
		if !ok || d != nil {
			kept, rank[f.Name] = append(kept, i), i-len(m.Files)
		}
		for _, successor := range e.successors[f.Name] {
			rank[successor.Name] = i - len(m.Files)
		}
	}
	if edited < len(e.deletions) {
		return nil, fault.New(fault.Conflict, "the dataset's folder was replaced while it was being changed")
	}
	next, err := m.arrange(kept).extend(a, allowRename)
	if err != nil {
		return nil, err
	}
	for i := range kept {
		if d := e.deletions[next.Files[i].Name]; d != nil {
			next.Files[i].Deleted = d
		}
	}
	order := sequence(0, len(next.Files)) // ranks are negative, so a file without one is last
	slices.SortStableFunc(order, func(a, b int) int { return rank[next.Files[a].Name] - rank[next.Files[b].Name] })
	return next.arrange(order), nil
}

func sequence(first, end int) (numbers []int) {
	for i := first; i < end; i++ {
		numbers = append(numbers, i)
	}
	return numbers
}

// arrange gives m with only the chosen files, in that order.
func (m *Manifest) arrange(files []int) *Manifest {
	next := &Manifest{Version: m.Version, schema: m.schema, receipts: m.receipts}
	layouts := map[int]int{}
	for _, file := range files {
		f := m.Files[file]
		if _, ok := layouts[f.Layout]; !ok {
			layouts[f.Layout], next.layouts = len(next.layouts), append(next.layouts, m.layouts[f.Layout])
		}
		f.Layout = layouts[f.Layout]
		next.Files = append(next.Files, f)
	}
	for _, old := range m.Columns {
		c, size := &Column{ID: old.ID, Field: old.Field, files: next.Files}, recordBytes(old.Type)
		for _, file := range files {
			// A sketch cannot forget, so it stays whole while any file does.
			c.sketch, c.records = old.sketch, append(c.records, old.records[file*size:][:size]...)
		}
		next.Columns = append(next.Columns, c)
	}
	next.countRows()
	return next
}
