package memory

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Ticket is a query's place among those that share a budget.
type Ticket struct {
	budget *Budget
	// least is reserved for the workers' batches, which are on the Go heap.
	// As much again is promised, so that no operator's plan takes the last
	// of what the query needs in order to finish.
	least       *Account
	pausedSince atomic.Pointer[time.Time]
}

// admission is the queries that are running, and the queue of those that wait.
type admission struct {
	door    chan struct{} // held by the first in the queue
	left    chan struct{} // signals that a query has left
	mu      sync.Mutex
	tickets map[*Ticket]struct{}
}

func newAdmission() admission {
	return admission{door: make(chan struct{}, 1), left: make(chan struct{}, 1), tickets: map[*Ticket]struct{}{}}
}

// stalledAfter is how long a query must have waited on its consumer before
// others stop waiting for it. That consumer may be the one in the queue.
const stalledAfter = 50 * time.Millisecond

// Admit waits, in turn, until four times leastBytes are spare or no running query
// will free any. It is the only wait for memory, and the caller holds none, so
// there is no deadlock.
func (b *Budget) Admit(ctx context.Context, leastBytes int64) (*Ticket, error) {
	select {
	case b.door <- struct{}{}:
		defer func() { <-b.door }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for b.Spare() < 4*leastBytes && b.anyAdvancing() {
		select {
		case <-b.left:
		case <-time.After(stalledAfter / 5):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	t := &Ticket{budget: b, least: b.NewAccount("a query")}
	if err := t.least.Reserve(leastBytes); err != nil {
		return nil, err
	}
	t.least.Promise(leastBytes)
	b.admission.mu.Lock()
	defer b.admission.mu.Unlock()
	b.tickets[t] = struct{}{}
	return t, nil
}

func (a *admission) anyAdvancing() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	for t := range a.tickets {
		if since := t.pausedSince.Load(); since == nil || time.Since(*since) < stalledAfter {
			return true
		}
	}
	return false
}

// Pause says that the query waits on its consumer until Resume.
func (t *Ticket) Pause() { t.pausedSince.Store(new(time.Now())) }

// Resume ends a Pause.
func (t *Ticket) Resume() { t.pausedSince.Store(nil) }

// Allowance is the memory that one step of the query should plan to keep. Half
// of what is spare leaves room for any number of steps that come after it.
func (t *Ticket) Allowance() int64 {
	b := t.budget
	b.admission.mu.Lock()
	queries := int64(len(b.tickets))
	b.admission.mu.Unlock()
	const floorBytes = 1 << 20 // comes out of the query's least
	return max(min(b.Spare(), b.limitBytes/queries)/2, floorBytes)
}

// Leave ends the query.
func (t *Ticket) Leave() {
	t.least.Close()
	b := t.budget
	b.admission.mu.Lock()
	delete(b.tickets, t)
	b.admission.mu.Unlock()
	select {
	case b.left <- struct{}{}:
	default:
	}
}
