package memory

import (
	"sync"
	"unsafe"
)

// Account is one user's part of a budget. It is safe for many goroutines.
// Close gives back whatever it still holds, so error paths need no more.
type Account struct {
	budget *Budget
	name   string

	mu            sync.Mutex
	blocks        map[*byte][]byte
	reservedBytes int64
	heldBytes     int64
	peakBytes     int64
	promisedBytes int64
}

// NewAccount opens an account. Its name appears in the error of a refusal.
func (b *Budget) NewAccount(name string) *Account { return &Account{budget: b, name: name} }

// Budget is the budget that a draws on.
func (a *Account) Budget() *Budget { return a.budget }

// Reserve counts memory that the caller is about to hold on the Go heap or in
// a mapping. It makes others spill if it must, and fails with
// fault.OutOfMemory if that is not enough. It never waits for memory.
func (a *Account) Reserve(bytes int64) error {
	if err := a.budget.claim(a.name, bytes, func() bool { return a.budget.hold(bytes) }); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.reservedBytes += bytes
	a.count(bytes)
	return nil
}

// Release undoes Reserve.
func (a *Account) Release(bytes int64) {
	a.mu.Lock()
	a.reservedBytes -= bytes
	a.count(-bytes)
	a.mu.Unlock()
	a.budget.release(bytes)
}

func (a *Account) count(bytes int64) { a.set(a.heldBytes+bytes, a.promisedBytes) }

func (a *Account) set(heldBytes, promisedBytes int64) {
	if change := max(promisedBytes-heldBytes, 0) - max(a.promisedBytes-a.heldBytes, 0); change != 0 {
		a.budget.promisedBytes.Add(change)
	}
	a.heldBytes, a.promisedBytes, a.peakBytes = heldBytes, promisedBytes, max(a.peakBytes, heldBytes)
}

// Promise says that a plans to grow by bytes, in place of any earlier plan. That
// takes them out of the budget's Spare, by which others make their own plans,
// but not out of anyone's reach.
func (a *Account) Promise(bytes int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if bytes == 0 {
		a.set(a.heldBytes, 0)
	} else {
		a.set(a.heldBytes, a.heldBytes+bytes)
	}
}

// Peak is the most bytes that a has held.
func (a *Account) Peak() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.peakBytes
}

// Alloc gives n elements with undefined contents, or fails as Reserve does. The
// garbage collector does not look into them: what they point to must be kept
// alive some other way.
func Alloc[T any](a *Account, n int) ([]T, error) { return alloc[T](a, n, false) }

// AllocZero is Alloc with zeroed contents.
func AllocZero[T any](a *Account, n int) ([]T, error) { return alloc[T](a, n, true) }

func alloc[T any](a *Account, n int, wantZero bool) ([]T, error) {
	if n == 0 {
		return nil, nil
	}
	bytes := n * int(unsafe.Sizeof(*new(T)))
	block, zero, err := a.budget.takeBlock(a.name, blockSize(bytes))
	if err != nil {
		return nil, err
	}
	if wantZero && !zero {
		clear(block[:bytes])
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.blocks == nil {
		a.blocks = map[*byte][]byte{}
	}
	a.blocks[&block[0]] = block
	a.count(int64(len(block)))
	return unsafe.Slice((*T)(unsafe.Pointer(&block[0])), n), nil
}

// Free gives back what Alloc returned, which may since have been shortened at
// its end. A nil slice is fine.
func Free[T any](a *Account, s []T) {
	start := (*byte)(unsafe.Pointer(unsafe.SliceData(s)))
	a.mu.Lock()
	block := a.blocks[start]
	delete(a.blocks, start)
	a.count(-int64(len(block)))
	a.mu.Unlock()
	if block != nil {
		a.budget.returnBlock(block)
	}
}

// Close frees every block and reservation. The account can be used again.
func (a *Account) Close() {
	a.mu.Lock()
	blocks, reserved := a.blocks, a.reservedBytes
	a.blocks, a.reservedBytes = nil, 0
	a.set(0, 0)
	a.mu.Unlock()
	for _, block := range blocks {
		a.budget.returnBlock(block)
	}
	a.budget.release(reserved)
}
