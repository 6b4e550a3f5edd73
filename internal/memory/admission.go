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
	least *Account
	// GrantedBytes is the size of least.
	GrantedBytes int64
	// sparedBytes is what the query's plans leave to those that its caller may start.
	sparedBytes int64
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

// patience is how long a query waits for all that it wants, before it settles for what it needs.
const patience = 250 * time.Millisecond

// Admit waits, in turn, until four times wantedBytes are spare, or soon only
// four times neededBytes, or no running query will free any. It grants a quarter
// of what is spare, so that many paused queries still leave room for one more.
// It is the only wait for memory, and the caller holds none, so there is no deadlock.
func (b *Budget) Admit(ctx context.Context, neededBytes, wantedBytes int64) (*Ticket, error) {
	if ctx.Value(withoutWaiting{}) == nil {
		if err := b.awaitTurn(ctx, neededBytes, wantedBytes); err != nil {
			return nil, err
		}
		defer func() { <-b.door }()
	}
	t := &Ticket{budget: b, least: b.NewAccount("a query"), GrantedBytes: min(max(b.Spare()/4, neededBytes/4), wantedBytes)}
	if err := t.least.Reserve(t.GrantedBytes); err != nil {
		return nil, err
	}
	t.least.Promise(t.GrantedBytes)
	b.admission.mu.Lock()
	defer b.admission.mu.Unlock()
	b.tickets[t] = struct{}{}
	return t, nil
}

// awaitTurn holds the door unless it fails.
func (b *Budget) awaitTurn(ctx context.Context, neededBytes, wantedBytes int64) error {
	start := time.Now()
	select {
	case b.door <- struct{}{}:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	isShort := func() bool {
		spare := b.Spare()
		return spare < 4*neededBytes || spare < 4*wantedBytes && time.Since(start) < patience
	}
	for isShort() && b.anyAdvancing() {
		select {
		case <-b.left:
		case <-time.After(stalledAfter / 5):
		case <-ctx.Done():
			<-b.door
			return context.Cause(ctx)
		}
	}
	return nil
}

type withoutWaiting struct{}

// WithoutWaiting has Admit skip the queue, for a query that a running one waits for.
func WithoutWaiting(ctx context.Context) context.Context {
	return context.WithValue(ctx, withoutWaiting{}, true)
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

// maxSparedBytes is enough for any query to finish, by spilling.
const maxSparedBytes = 128 << 20

// SpareSome comes before the plans of a query whose caller may start others
// while it is paused. Its hash tables cannot be revoked, so however many it has,
// they leave those others a third of what is spare now.
func (t *Ticket) SpareSome() { t.sparedBytes = min(max(t.budget.Spare(), 0)/3, maxSparedBytes) }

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
	return max(min(b.Spare()-t.sparedBytes, b.limitBytes/queries)/2, floorBytes)
}

// Lasting is the most that a step should keep while the steps beneath it run,
// such as a join's table. A plan may have any number of those at once, so unlike
// Allowance it dwindles to almost nothing, and before all that is spare has gone.
func (t *Ticket) Lasting() int64 {
	const floorBytes, workingBytes = 32 << 10, 8 << 20
	b := t.budget
	return max(b.Spare()-t.sparedBytes-min(b.limitBytes/4, workingBytes), floorBytes)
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
