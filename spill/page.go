package spill

import (
	"container/list"
	"sync"

	"github.com/colpack/colpack/internal/memory"
)

// page is whole rows. It is written once, while pinned, and is then read-only.
// This much of it stays in memory for each page on disk, so it is kept small.
type page struct {
	store  *Store
	mu     sync.Mutex
	*frame // nil while only the file has the page
	extent extent

	rows, usedBytes uint32
	shelved         *shelved // nil unless the page is a shelf
}

// frame is a page in memory.
type frame struct {
	data     []byte
	pins     int
	hasTexts bool
	listed   *list.Element // under the pool's lock
}

const (
	// pageEntryBytes is a page and its place in a run.
	pageEntryBytes = 72
	// Entries are reserved so many at a time.
	entriesPerReservation = 256
)

func (s *Store) addEntry() error {
	if s.pageCount.Add(1)%entriesPerReservation != 0 {
		return nil
	}
	err := s.account.Reserve(entriesPerReservation * pageEntryBytes)
	if err != nil {
		s.pageCount.Add(-1)
	}
	return err
}

func (s *Store) dropEntry() {
	if (s.pageCount.Add(-1)+1)%entriesPerReservation == 0 {
		s.account.Release(entriesPerReservation * pageEntryBytes)
	}
}

// newPage makes a pinned page.
func (s *Store) newPage(bytes int, hasTexts bool) (*page, error) {
	if err := s.addEntry(); err != nil {
		return nil, err
	}
	data, err := memory.Alloc[byte](s.account, bytes)
	if err != nil {
		return nil, err
	}
	p := &page{store: s}
	p.setFrame(&frame{data: data, pins: 1, hasTexts: hasTexts})
	return p, nil
}

// setFrame frees the page's memory if f is nil. The caller has its lock.
func (p *page) setFrame(f *frame) {
	s := p.store
	if f == nil {
		memory.Free(s.account, p.data)
	}
	p.frame = f
	s.mu.Lock()
	defer s.mu.Unlock()
	if f == nil {
		delete(s.resident, p)
	} else {
		s.resident[p] = struct{}{}
	}
}

// pin brings the page into memory and keeps it there until unpin.
func (p *page) pin() ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.frame == nil {
		data, err := memory.Alloc[byte](p.store.account, int(p.usedBytes))
		if err != nil {
			return nil, err
		}
		if err := p.store.pool.file.read(data, p.extent); err != nil {
			memory.Free(p.store.account, data)
			return nil, err
		}
		p.setFrame(&frame{data: data})
	}
	p.unlist()
	p.pins++
	return p.data, nil
}

func (p *page) unpin() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.pins--; p.pins > 0 {
		return nil
	}
	pool := p.store.pool
	if pool.options.Always {
		return p.evict()
	}
	pool.mu.Lock()
	defer pool.mu.Unlock()
	p.listed = pool.revocable.PushBack(p)
	pool.revocableBytes += int64(len(p.data))
	return nil
}

// evict frees the page's memory, once the file has it. The caller has its lock.
func (p *page) evict() (err error) {
	if !p.extent.exists() {
		// Words are packed already; only texts repay compression.
		if p.extent, err = p.store.pool.file.write(p.data[:p.usedBytes], p.hasTexts); err != nil {
			return err
		}
		p.store.spilledBytes.Add(int64(p.extent.bytes))
	}
	p.setFrame(nil)
	return nil
}

// unlist makes a page in memory irrevocable. The caller has its lock.
func (p *page) unlist() {
	pool := p.store.pool
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if p.listed != nil {
		pool.revocable.Remove(p.listed)
		pool.revocableBytes -= int64(len(p.data))
		p.listed = nil
	}
}

// free may be called more than once.
func (p *page) free() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.frame == nil && !p.extent.exists() {
		return
	}
	if p.frame != nil {
		p.unlist()
		p.setFrame(nil)
	}
	if p.extent.exists() {
		p.store.pool.file.release(p.extent)
		p.extent = extent{}
	}
	p.store.dropEntry()
}
