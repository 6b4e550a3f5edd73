package vfs

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/colpack/colpack/internal/memory"
)

// GranuleBytes is the unit in which mappings are counted, because reading one
// byte can make the system map an aligned run of this size.
const GranuleBytes = 2 << 20

// Pages counts the resident parts of mapped files against a budget. They stay
// between queries, and go as soon as anything else needs the memory.
type Pages struct {
	account    *memory.Account
	unregister func()
	granules   atomic.Int64 // resident
	clock      atomic.Int64 // ticks when a scan comes to a file

	mu    sync.Mutex
	files map[*File]struct{}
}

// NewPages starts to count mappings against budget.
func NewPages(budget *memory.Budget) *Pages {
	p := &Pages{account: budget.NewAccount("mapped files"), files: map[*File]struct{}{}}
	p.unregister = budget.Register(p)
	return p
}

// Close stops the budget from calling on p.
func (p *Pages) Close() { p.unregister() }

// Allowance is the most bytes that mappings may keep resident.
func (p *Pages) Allowance() int64 {
	if !canDropPages {
		return 0
	}
	return p.account.Budget().Limit() / 2
}

// Revocable implements memory.Reclaimer. It counts the few pinned granules too,
// since a scan that finds no room goes on without mapping.
func (p *Pages) Revocable() int64 { return p.granules.Load() * GranuleBytes }

// Reclaim drops the unpinned pages of the file that has gone unused longest.
func (p *Pages) Reclaim() (bool, error) {
	if p.granules.Load() == 0 {
		return false, nil
	}
	p.mu.Lock()
	files := slices.Collect(maps.Keys(p.files))
	p.mu.Unlock()
	slices.SortFunc(files, func(a, b *File) int { return cmp.Compare(a.used.Load(), b.used.Load()) })
	return slices.ContainsFunc(files, (*File).dropUnpinned), nil
}

// admit counts one more granule if there is room. A mapping only saves a copy,
// so it never makes a query spill, and leaves a part of the budget free.
func (p *Pages) admit() bool {
	budget := p.account.Budget()
	for p.Revocable()+GranuleBytes > p.Allowance() || budget.Held()+GranuleBytes > budget.Limit()-budget.Limit()/8 {
		if freed, _ := p.Reclaim(); !freed {
			return false
		}
	}
	if p.account.Reserve(GranuleBytes) != nil {
		return false
	}
	p.granules.Add(1)
	return true
}

func (p *Pages) release(granules int64) {
	p.granules.Add(-granules)
	p.account.Release(granules * GranuleBytes)
}
