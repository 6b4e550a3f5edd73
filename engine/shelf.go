package engine

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/scan"
	"github.com/colpack/colpack/spill"
)

// tablesShare says that all tables together keep at most a third of the budget.
// They lie on the Go heap, where what is given up is garbage for a while.
const tablesShare = 3

// shelf counts the rows of an engine's tables against its budget, and moves
// them to disk when anyone needs the room. It is a memory.Reclaimer.
type shelf struct {
	account   *memory.Account
	revocable atomic.Int64

	mu     sync.Mutex
	tables map[*shelved]struct{}
}

// shelved is the rows of one table. The shelf's lock guards its fields.
type shelved struct {
	rows  *scan.MemoryTable
	file  *spill.Blobs
	sizes []int64 // of the batches in memory
	bytes int64   // their sum
	stuck error   // why the rest cannot spill
	users int     // the table's handle, and each run that reads it
}

func newShelf(budget *memory.Budget) *shelf {
	s := &shelf{account: budget.NewAccount("collected tables"), tables: map[*shelved]struct{}{}}
	budget.Register(s)
	return s
}

// add takes a table with no rows, and one user.
func (s *shelf) add(rows *scan.MemoryTable, file *spill.Blobs) *shelved {
	t := &shelved{rows: rows, file: file, users: 1}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tables[t] = struct{}{}
	return t
}

// append takes over a batch. One for which there is no room goes straight to disk.
func (s *shelf) append(t *shelved, b *vector.Batch) error {
	bytes := int64(b.Bytes())
	fits := s.account.Reserve(bytes) == nil
	s.mu.Lock()
	defer s.mu.Unlock()
	if !fits {
		bytes = 0
	}
	t.rows.Append(b)
	t.sizes, t.bytes = append(t.sizes, bytes), t.bytes+bytes
	if t.stuck == nil {
		s.revocable.Add(bytes)
	}
	for !fits && len(t.sizes) > 0 && t.stuck == nil {
		s.spill(t)
	}
	for s.revocable.Load() > s.account.Budget().Limit()/tablesShare {
		s.spill(s.largest())
	}
	return t.stuck
}

// largest is the table to spill, so that few have files. It is nil if none can.
func (s *shelf) largest() (largest *shelved) {
	for t := range s.tables {
		if t.stuck == nil && t.bytes > 0 && (largest == nil || t.bytes > largest.bytes) {
			largest = t
		}
	}
	return largest
}

// spill frees one batch. A table that the disk cannot take stays whole, in memory.
func (s *shelf) spill(t *shelved) {
	if t.stuck = t.rows.SpillNext(t.file); t.stuck != nil {
		s.revocable.Add(-t.bytes)
		return
	}
	bytes := t.sizes[0]
	t.sizes, t.bytes = t.sizes[1:], t.bytes-bytes
	s.revocable.Add(-bytes)
	s.account.Release(bytes)
}

// Revocable implements memory.Reclaimer.
func (s *shelf) Revocable() int64 { return s.revocable.Load() }

// Reclaim implements memory.Reclaimer.
func (s *shelf) Reclaim() (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.largest()
	if t != nil {
		s.spill(t)
	}
	return t != nil, nil
}

// use adds a user, unless the table is gone.
func (s *shelf) use(t *shelved) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ok := s.tables[t]
	if ok {
		t.users++
	}
	return ok
}

// leave undoes add or use. The last user frees the table.
func (s *shelf) leave(t *shelved) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.users--; t.users > 0 {
		return nil
	}
	return s.free(t)
}

func (s *shelf) free(t *shelved) error {
	if _, ok := s.tables[t]; !ok {
		return nil
	}
	delete(s.tables, t)
	if t.stuck == nil {
		s.revocable.Add(-t.bytes)
	}
	s.account.Release(t.bytes)
	t.rows = nil
	return t.file.Close()
}

// close frees every table, once no query runs.
func (s *shelf) close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for t := range s.tables {
		err = errors.Join(err, s.free(t))
	}
	return err
}
