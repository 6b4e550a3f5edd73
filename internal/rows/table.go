package rows

import "github.com/colpack/colpack/internal/memory"

// Table is packed rows in an account's memory. Its slices are as long as its
// capacity, and zero past Len.
type Table struct {
	Packed
	// Arena holds the texts that the table owns.
	Arena memory.Arena

	account  *memory.Account
	capacity int
}

// NewTable makes a table with no room yet.
func NewTable(account *memory.Account, s Shape) *Table {
	return &Table{
		Packed:  Packed{Words: make([][]int64, s.Words), Texts: make([][]string, s.Texts)},
		Arena:   memory.NewArena(account),
		account: account,
	}
}

// TableBytes is the size of a row in a Table, without the bytes of its texts.
func (s Shape) TableBytes() int { return 8*s.Words + 16*s.Texts }

// Cap is the rows that there is room for.
func (t *Table) Cap() int { return t.capacity }

// Bytes is the memory that t holds.
func (t *Table) Bytes() int { return t.capacity*t.Shape().TableBytes() + t.Arena.Bytes() }

// Grow makes room for capacity rows in all.
func (t *Table) Grow(capacity int) error {
	if capacity <= t.capacity {
		return nil
	}
	if err := grow(t.account, t.Words, capacity); err != nil {
		return err
	}
	if err := grow(t.account, t.Texts, capacity); err != nil {
		return err
	}
	t.capacity = capacity
	return nil
}

func grow[T any](account *memory.Account, columns [][]T, capacity int) error {
	for i, old := range columns {
		larger, err := memory.AllocZero[T](account, capacity)
		if err != nil {
			return err
		}
		copy(larger, old)
		memory.Free(account, old)
		columns[i] = larger
	}
	return nil
}

// Put copies src over the rows from at on, with its texts into arena. Several
// goroutines may put rows that do not overlap, each with its own arena.
func (t *Table) Put(at int, src *Packed, arena *memory.Arena) (err error) {
	for i, words := range src.Words {
		copy(t.Words[i][at:], words[:src.Len])
	}
	for i, texts := range src.Texts {
		dst := t.Texts[i][at:]
		for row, s := range texts[:src.Len] {
			if dst[row], err = arena.Keep(s); err != nil {
				return err
			}
		}
	}
	return nil
}

// Reset empties t and keeps its room.
func (t *Table) Reset() {
	t.Clear()
	t.Len = 0
	t.Arena.Reset()
}

// Free empties t and gives back its room.
func (t *Table) Free() {
	for i := range t.Words {
		memory.Free(t.account, t.Words[i])
		t.Words[i] = nil
	}
	for i := range t.Texts {
		memory.Free(t.account, t.Texts[i])
		t.Texts[i] = nil
	}
	t.Len, t.capacity = 0, 0
	t.Arena.Reset()
}
