package memory

import "unsafe"

// Arena holds the bytes of many strings in an account's blocks. It is for one
// goroutine at a time.
type Arena struct {
	account *Account
	blocks  [][]byte
	free    []byte
	bytes   int
}

const (
	firstArenaBlock = 1 << 10
	lastArenaBlock  = 256 << 10
)

// NewArena makes an empty arena.
func NewArena(a *Account) Arena { return Arena{account: a} }

// Bytes is the size of the arena's blocks.
func (a *Arena) Bytes() int { return a.bytes }

// Keep copies s into the arena.
func (a *Arena) Keep(s string) (string, error) {
	if s == "" {
		return "", nil
	}
	if len(s) > len(a.free) {
		size := min(firstArenaBlock<<min(2*len(a.blocks), 20), lastArenaBlock)
		block, err := Alloc[byte](a.account, max(size, len(s)))
		if err != nil {
			return "", err
		}
		a.blocks, a.free, a.bytes = append(a.blocks, block), block, a.bytes+len(block)
	}
	kept := unsafe.String(&a.free[0], copy(a.free, s))
	a.free = a.free[len(s):]
	return kept, nil
}

// Reset frees every string.
func (a *Arena) Reset() {
	for _, block := range a.blocks {
		Free(a.account, block)
	}
	*a = Arena{account: a.account}
}
