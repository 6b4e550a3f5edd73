package spill

import "github.com/colpack/colpack/internal/rows"

// Block is one page of rows, for an owner that cuts its own pages and visits
// them in any order. Any number of goroutines may pin one at once.
type Block struct{ page *page }

// NewBlock copies the rows at the given addresses, which take bytes in all.
func (s *Store) NewBlock(shape rows.Shape, at []rows.Row, bytes int) (Block, error) {
	pg, err := s.newPage(bytes, shape.Texts > 0)
	if err != nil {
		return Block{}, err
	}
	pg.rows, pg.usedBytes = uint32(len(at)), uint32(bytes)
	shape.Copy(pg.data, at)
	return Block{pg}, pg.unpin()
}

// Blocks lists the run's pages.
func (r Run) Blocks() []Block {
	blocks := make([]Block, len(r.pages))
	for i, pg := range r.pages {
		blocks[i] = Block{pg}
	}
	return blocks
}

// Rows is the number of rows.
func (b Block) Rows() int { return int(b.page.rows) }

// Bytes is the size of the rows.
func (b Block) Bytes() int { return int(b.page.usedBytes) }

// Pin gives the address of the first row, which holds until Unpin or Free.
func (b Block) Pin() (rows.Row, error) {
	data, err := b.page.pin()
	return rows.RowAt(data, 0), err
}

// Unpin undoes Pin.
func (b Block) Unpin() error { return b.page.unpin() }

// Free discards the rows, pinned or not.
func (b Block) Free() { b.page.discard() }
