// Package memory keeps a DB within its limit.
//
// Whatever grows with the input goes through an Account of the DB's one Budget:
// either as a block, which lives outside the Go heap, or as a reservation for
// memory held some other way. When the budget runs short it first returns idle
// blocks to the system, then asks its Reclaimers to spill, and only then
// refuses.
package memory

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/colpack/colpack/internal/fault"
)

// Reclaimer holds memory that it can give up at any time, from any goroutine.
type Reclaimer interface {
	// Revocable is the bytes that Reclaim could free now.
	Revocable() int64
	// Reclaim frees some of them, and reports whether there were any.
	Reclaim() (bool, error)
}

// Budget is the memory that all of a DB's queries share.
type Budget struct {
	limitBytes int64
	// promisedBytes is what accounts plan to take and have not yet.
	promisedBytes atomic.Int64
	admission
	headroom *headroom

	mu         sync.Mutex
	heldBytes  int64            // by accounts
	idleBytes  int64            // in idle
	idle       map[int][][]byte // freed blocks by size, kept because fresh pages cost a fault each
	reclaimers []Reclaimer
}

// NewBudget makes a budget of limitBytes.
func NewBudget(limitBytes int64) *Budget {
	return &Budget{limitBytes: limitBytes, admission: newAdmission(), headroom: headroomFor(limitBytes), idle: map[int][][]byte{}}
}

// Limit is the size of the budget in bytes.
func (b *Budget) Limit() int64 { return b.limitBytes }

// Held is the bytes that accounts hold.
func (b *Budget) Held() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.heldBytes
}

// Spare is the bytes that nobody holds or has been promised, counting as free
// all that can spill. It may be negative.
func (b *Budget) Spare() int64 {
	spare := b.limitBytes - b.Held() - b.promisedBytes.Load()
	for _, r := range b.listReclaimers() {
		spare += r.Revocable()
	}
	return spare
}

// Register lets the budget call on r until the returned function is called.
func (b *Budget) Register(r Reclaimer) (unregister func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.reclaimers = append(slices.Clip(b.reclaimers), r)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.reclaimers = slices.DeleteFunc(slices.Clone(b.reclaimers), func(other Reclaimer) bool { return other == r })
	}
}

func (b *Budget) listReclaimers() []Reclaimer {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.reclaimers
}

// Close returns the idle blocks to the system.
func (b *Budget) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.dropIdle(b.idleBytes)
	b.headroom = nil
}

// claim calls try, under the lock, until it succeeds or nothing can be spilled.
func (b *Budget) claim(who string, bytes int64, try func() bool) error {
	// A page that another worker is still writing out is neither free nor
	// revocable, so a refusal stands only if nothing moved since the try.
	for {
		b.mu.Lock()
		ok, held := try(), b.heldBytes
		b.mu.Unlock()
		if ok {
			return nil
		}
		freed, err := b.reclaim()
		if err != nil {
			return err
		}
		if !freed && b.Held() >= held {
			return fault.New(fault.OutOfMemory, "out of memory: %s needs %s more, and %s of the budget of %s is in use; raise the memory limit",
				who, humanize.Bytes(uint64(bytes)), humanize.Bytes(uint64(held)), humanize.Bytes(uint64(b.limitBytes)))
		}
	}
}

func (b *Budget) reclaim() (bool, error) {
	for _, r := range b.listReclaimers() {
		if freed, err := r.Reclaim(); freed || err != nil {
			return freed, err
		}
	}
	return false, nil
}

// hold counts bytes as held if they fit. The caller has the lock.
func (b *Budget) hold(bytes int64) bool {
	if b.heldBytes+bytes > b.limitBytes {
		return false
	}
	b.heldBytes += bytes
	b.dropIdle(b.heldBytes + b.idleBytes - b.limitBytes)
	return true
}

// dropIdle unmaps at least bytes of idle blocks. The caller has the lock.
func (b *Budget) dropIdle(bytes int64) {
	if bytes <= 0 {
		return
	}
	for size, blocks := range b.idle {
		for ; bytes > 0 && len(blocks) > 0; blocks = blocks[:len(blocks)-1] {
			unmapBlock(blocks[len(blocks)-1])
			bytes -= int64(size)
			b.idleBytes -= int64(size)
		}
		b.idle[size] = blocks
	}
}

func (b *Budget) release(bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.heldBytes -= bytes
}
