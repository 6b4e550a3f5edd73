package spill

import (
	"cmp"
	"unsafe"

	"github.com/colpack/colpack/internal/vector"
)

// Each page on disk keeps an entry in memory, and a small budget would fill with
// those long before the disk does. So a crowded store writes the entries of many
// pages to one more page, a shelf, which stands for them until they are wanted.
//
//	| listing | listing | ... | the owner's notes |

// ShelfPages is how many pages a shelf lists, at most.
const ShelfPages = 32

// shelved is what a shelf stands for.
type shelved struct {
	pages       int
	rows, bytes int64
}

// listing is a page's entry on a shelf.
type listing struct {
	extent          extent
	rows, usedBytes uint32
}

const listingBytes = int(unsafe.Sizeof(listing{}))

// Crowded reports whether the store has so many pages that most must be on disk.
func (s *Store) Crowded() bool {
	return s.pool.options.Always || s.pageCount.Load()*MinPageBytes > 4*s.account.Budget().Limit()
}

// shelve takes over pages that nobody has pinned, and writes out those that are in memory.
func (s *Store) shelve(pages []*page, notes []byte) (*page, error) {
	listedBytes := len(pages) * listingBytes
	shelf, err := s.newPage(listedBytes+len(notes), false)
	if err != nil {
		return nil, err
	}
	shelf.usedBytes, shelf.shelved = uint32(listedBytes+copy(shelf.data[listedBytes:], notes)), &shelved{pages: len(pages)}
	listings := vector.Cast[listing](shelf.data[:listedBytes])
	for i, p := range pages {
		if listings[i], err = p.retire(); err != nil {
			return nil, err
		}
		shelf.shelved.rows += int64(p.rows)
		shelf.shelved.bytes += int64(p.usedBytes)
	}
	return shelf, shelf.unpin()
}

// retire leaves the page on disk, with nothing in memory but what it returns.
func (p *page) retire() (listing, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.frame != nil {
		p.unlist()
		if err := p.evict(); err != nil {
			return listing{}, err
		}
	}
	l := listing{p.extent, p.rows, p.usedBytes}
	p.extent = extent{}
	p.store.dropEntry()
	return l, nil
}

// unshelve frees a shelf, and gives the pages that it listed and a copy of its notes.
func (p *page) unshelve() (pages []*page, notes string, _ error) {
	data, err := p.pin()
	if err != nil {
		return nil, "", err
	}
	defer p.free()
	listedBytes := p.shelved.pages * listingBytes
	p.shelved = nil
	for _, l := range vector.Cast[listing](data[:listedBytes]) {
		if err := p.store.addEntry(); err != nil {
			return nil, "", err
		}
		pages = append(pages, &page{store: p.store, extent: l.extent, rows: l.rows, usedBytes: l.usedBytes})
	}
	return pages, string(data[listedBytes:p.usedBytes]), nil
}

// discard frees a page, and any that it stands for.
func (p *page) discard() {
	if p.shelved != nil {
		pages, _, _ := p.unshelve() // what cannot be read stays in the file until the query ends
		for _, listed := range pages {
			listed.free()
		}
	}
	p.free()
}

// Shelve takes over up to ShelfPages blocks that nobody has pinned, and gives a
// block that stands for them and keeps the notes. It can only be unshelved or freed.
func (s *Store) Shelve(blocks []Block, notes []byte) (Block, error) {
	pages := make([]*page, len(blocks))
	for i, b := range blocks {
		pages[i] = b.page
	}
	shelf, err := s.shelve(pages, notes)
	return Block{shelf}, err
}

// Unshelve undoes Shelve.
func (b Block) Unshelve() (_ []Block, notes string, err error) {
	pages, notes, err := b.page.unshelve()
	return Run{pages: pages}.Blocks(), notes, err
}

// Unshelve brings back the entry of each of the run's pages. A run that a
// shelving Writer made needs that for anything but to be consumed or freed.
func (r *Run) Unshelve() (err error) {
	var all []*page
	for _, p := range r.pages {
		if p.shelved == nil {
			all = append(all, p)
			continue
		}
		pages, _, failure := p.unshelve()
		all, err = append(all, pages...), cmp.Or(err, failure)
	}
	r.pages = all
	return err
}
