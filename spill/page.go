package spill

import (
	"container/list"
	"sync"

	"github.com/colpack/colpack/internal/memory"
)

// page is whole rows. It is written once, while pinned, and is then read-only.
type page struct {
	store     *Store
	rows      int
	usedBytes int
	hasTexts  bool

	mu     sync.Mutex
	data   []byte // nil while only the file has it
	pins   int
	extent *extent // nil until written out

	// Under the pool's lock.
	listed      *list.Element
	listedBytes int64
}

// newPage makes a pinned page.
func (s *Store) newPage(bytes int, hasTexts bool) (*page, error) {
	data, err := memory.Alloc[byte](s.account, bytes)
	if err != nil {
		return nil, err
	}
	p := &page{store: s, data: data, pins: 1, hasTexts: hasTexts}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[p] = struct{}{}
	return p, nil
}

// pin brings the page into memory and keeps it there until unpin.
func (p *page) pin() ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unlist()
	if p.data == nil {
		data, err := memory.Alloc[byte](p.store.account, p.usedBytes)
		if err != nil {
			return nil, err
		}
		if err := p.store.pool.file.read(data, p.extent); err != nil {
			memory.Free(p.store.account, data)
			return nil, err
		}
		p.data = data
	}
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
	p.listed, p.listedBytes = pool.revocable.PushBack(p), int64(len(p.data))
	pool.revocableBytes += p.listedBytes
	return nil
}

// evict frees the page's memory, once the file has it. The caller has its lock.
func (p *page) evict() (err error) {
	if p.extent == nil {
		// Words are packed already; only texts repay compression.
		if p.extent, err = p.store.pool.file.write(p.data[:p.usedBytes], p.hasTexts); err != nil {
			return err
		}
		p.store.spilledBytes.Add(int64(p.extent.bytes))
	}
	memory.Free(p.store.account, p.data)
	p.data = nil
	return nil
}

func (p *page) unlist() {
	pool := p.store.pool
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.unlist(p)
}

func (p *page) free() {
	p.store.mu.Lock()
	delete(p.store.pages, p)
	p.store.mu.Unlock()

	p.mu.Lock()
	defer p.mu.Unlock()
	p.unlist()
	memory.Free(p.store.account, p.data)
	if p.extent != nil {
		p.store.pool.file.release(p.extent)
	}
	p.data, p.extent = nil, nil
}
