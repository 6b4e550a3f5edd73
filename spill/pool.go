// Package spill holds rows that wait for a later phase of a query: hash
// partitions, sorted runs, common tables.
//
// Operators write rows to pages and read them back, and never learn where a
// page was in between. A page that is full and unread can be revoked: when
// anyone's reservation would be refused, the oldest such pages go to the
// query's temporary file, one at a time. So time rises smoothly as memory
// falls, and no operator can starve another with rows that it is not using.
package spill

import (
	"container/list"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/colpack/colpack/internal/memory"
)

// Options says where and how much a query may spill.
type Options struct {
	Folder   string
	MaxBytes int64 // 0 for no limit but the disk
	Always   bool  // write out every page as soon as it can be revoked
	// Failed is told when a page cannot be written, on whichever goroutine
	// needed the memory. That may work for another query, which then goes on.
	Failed func(error)
}

// Pool is all the pages of one query.
type Pool struct {
	options    Options
	unregister func()
	file       file

	mu             sync.Mutex
	evicted        sync.Cond // signals the end of an eviction
	revocable      list.List // of *page, oldest first
	revocableBytes int64     // includes the pages being evicted
}

// NewPool makes a pool whose pages the budget can revoke.
func NewPool(budget *memory.Budget, o Options) *Pool {
	p := &Pool{options: o, file: file{folder: o.Folder, maxBytes: o.MaxBytes}}
	p.evicted.L = &p.mu
	p.unregister = budget.Register(p)
	return p
}

// Close removes the temporary file, once every Store is closed.
func (p *Pool) Close() error {
	p.unregister()
	return p.file.close()
}

// Revocable implements memory.Reclaimer.
func (p *Pool) Revocable() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.revocableBytes
}

// Reclaim implements memory.Reclaimer.
func (p *Pool) Reclaim() (bool, error) {
	victim, progress := p.lockVictim()
	if victim == nil {
		return progress, nil
	}
	bytes := int64(len(victim.data))
	err := victim.evict()
	victim.mu.Unlock()

	p.mu.Lock()
	p.revocableBytes -= bytes
	p.evicted.Broadcast()
	p.mu.Unlock()
	if err != nil && p.options.Failed != nil {
		p.options.Failed(err)
		return true, nil
	}
	return true, err
}

// lockVictim takes the oldest revocable page off the list. With none, it waits
// for any eviction under way, and reports whether there was one.
func (p *Pool) lockVictim() (victim *page, progress bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var listedBytes int64
	for e := p.revocable.Front(); e != nil; e = e.Next() {
		// Pages are locked before the pool elsewhere, so this must not block.
		victim = e.Value.(*page)
		if victim.mu.TryLock() {
			p.revocable.Remove(e)
			victim.listed = nil
			return victim, true
		}
		listedBytes += int64(len(victim.data))
	}
	if p.revocableBytes > listedBytes {
		p.evicted.Wait()
		return nil, true
	}
	return nil, listedBytes > 0
}

// Store is one operator's pages.
type Store struct {
	pool         *Pool
	account      *memory.Account
	spilledBytes atomic.Int64
	pageCount    atomic.Int64

	mu       sync.Mutex
	resident map[*page]struct{}
}

// NewStore makes a store whose pages count against account.
func (p *Pool) NewStore(account *memory.Account) *Store {
	return &Store{pool: p, account: account, resident: map[*page]struct{}{}}
}

// Close frees every page in memory, pinned or not. It comes before the closing
// of the store's account.
func (s *Store) Close() {
	s.mu.Lock()
	pages := slices.Collect(maps.Keys(s.resident))
	s.mu.Unlock()
	for _, pg := range pages {
		pg.free()
	}
}

// SpilledBytes is how much of the store was written to disk.
func (s *Store) SpilledBytes() int64 { return s.spilledBytes.Load() }
