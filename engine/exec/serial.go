package exec

import (
	"errors"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/vector"
)

// hasOrder reports whether anyone can tell the order of n's rows.
func hasOrder(n plan.Node) bool {
	switch n.(type) {
	case *plan.Scan, *plan.Values, *plan.Sort, *plan.Recursion:
		return true
	case *plan.Filter, *plan.Project, *plan.Limit, *plan.Unnest, *plan.Union, *plan.Ordinal, *plan.Check:
		return slices.ContainsFunc(n.Inputs(), hasOrder)
	}
	return false
}

// serial runs n in parallel, but gives out its batches one at a time and in its
// order. It stops n once there have been wantedRows, though out may see more.
func (q *query) serial(s *step, n plan.Node, wantedRows int64, out sink) error {
	return q.newSequencer(s, wantedRows, out).run(q.stream(n), hasOrder(n))
}

// serialCopies is serial for an out that keeps its batches. Each worker copies its own.
func (q *query) serialCopies(s *step, n plan.Node, out sink) error {
	const maxCopyBytes = 1 << 20
	seq, pieces := q.newSequencer(s, math.MaxInt64, out), newPerWorker(q, func() *vector.Batch { return new(vector.Batch) })
	seq.getsCopies = true
	return seq.run(func(push sink) error {
		return q.stream(n)(func(w *worker, b *vector.Batch) error {
			for piece := range pieces.at(w.id).Pieces(b, maxCopyBytes) {
				if err := push(w, piece.Clone()); err != nil {
					return err
				}
			}
			return nil
		})
	}, hasOrder(n))
}

func (q *query) newSequencer(s *step, wantedRows int64, out sink) *sequencer {
	return &sequencer{q: q, step: s, out: out, wantedRows: wantedRows, enough: errors.New("enough rows")}
}

func (s *sequencer) run(input stream, inOrder bool) error {
	q := s.q
	push := s.pushAnyOrder
	if inOrder && len(q.workers) > 1 {
		s.waiting, s.maxWaitingBytes = map[int64][]waitingBatch{}, min(q.allowance()/4, maxWaitingBytes*int64(len(q.workers)))
		push = s.pushInOrder
	}
	// A morsel can fail before it is known that the earlier ones gave enough.
	if err := input(push); err != nil && !errors.Is(err, s.enough) && !s.hasEnoughWaiting() {
		return err
	}
	if len(s.waiting) == 0 {
		return nil
	}
	if err := q.once(s.drain); !errors.Is(err, s.enough) {
		return err
	}
	return nil
}

// maxWaitingBytes is how far one worker may run ahead of the oldest morsel.
const maxWaitingBytes = 32 << 20

// sequencer restores the order of morsels. The worker with the oldest passes
// its batches straight on; the others leave copies for it, or wait.
type sequencer struct {
	q          *query
	step       *step
	out        sink
	wantedRows int64
	enough     error
	getsCopies bool // which can wait as they are

	mu              sync.Mutex
	givenRows       int64
	failure         error                    // of out, which is then not called again
	waiting         map[int64][]waitingBatch // by morsel
	waitingBytes    int64
	maxWaitingBytes int64
	// The time from the first batch to the end of the latest, and the part that out took.
	started      time.Time
	spent, inOut time.Duration
}

type waitingBatch struct {
	*vector.Batch
	bytes int64
}

func (s *sequencer) pushAnyOrder(w *worker, b *vector.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil && s.givenRows < s.wantedRows {
		s.failure = s.out(w, b)
	}
	if s.givenRows += int64(b.Len); s.failure == nil && s.givenRows >= s.wantedRows {
		return s.enough
	}
	return s.failure
}

func (s *sequencer) pushInOrder(w *worker, b *vector.Batch) error {
	if !s.q.leads(w, false) {
		if left, err := s.leave(w, b); left {
			return err
		}
		s.q.leads(w, true)
	}
	if err := s.q.check(w); err != nil {
		return err
	}
	if err := s.drain(w); err != nil {
		return err
	}
	return s.give(w, b)
}

// leave keeps a copy of b, if there is room.
func (s *sequencer) leave(w *worker, b *vector.Batch) (left bool, err error) {
	if !s.getsCopies && s.outIsBusy() {
		return false, nil
	}
	bytes := 2 * int64(b.Bytes()) // copies are garbage for a while after their use
	s.mu.Lock()
	full := s.waitingBytes+bytes > s.maxWaitingBytes
	s.mu.Unlock()
	if full || s.step.account.Reserve(bytes) != nil {
		return false, nil
	}
	if !s.getsCopies {
		b = b.Clone()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting[w.morsel] = append(s.waiting[w.morsel], waitingBatch{b, bytes})
	s.waitingBytes += bytes
	if s.wantedRows < math.MaxInt64 && s.rowsUpTo(w.morsel) >= s.wantedRows {
		return true, s.enough
	}
	return true, nil
}

func (s *sequencer) hasEnoughWaiting() bool {
	return s.failure == nil && len(s.waiting) > 0 && s.rowsUpTo(s.q.failedAt.Load()) >= s.wantedRows
}

// outIsBusy reports whether out takes so much of the time that copies, which let
// workers run ahead, would cost more than they gain.
func (s *sequencer) outIsBusy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.wantedRows == math.MaxInt64 && s.inOut > s.spent-s.spent/time.Duration(len(s.q.workers))
}

func (s *sequencer) rowsUpTo(last int64) int64 {
	n := s.givenRows
	for morsel, batches := range s.waiting {
		if morsel <= last {
			for _, b := range batches {
				n += int64(b.Len)
			}
		}
	}
	return n
}

// drain gives out the copies of the morsels up to w's, which is the oldest.
func (s *sequencer) drain(w *worker) error {
	var ready []waitingBatch
	s.mu.Lock()
	if len(s.waiting) > 0 {
		for _, morsel := range slices.Sorted(maps.Keys(s.waiting)) {
			if morsel <= w.morsel {
				ready = append(ready, s.waiting[morsel]...)
				delete(s.waiting, morsel)
			}
		}
	}
	s.mu.Unlock()
	for i, b := range ready {
		if err := s.give(w, b.Batch); err != nil {
			return err
		}
		ready[i].Batch = nil
		s.step.account.Release(b.bytes)
		s.mu.Lock()
		s.waitingBytes -= b.bytes
		s.mu.Unlock()
	}
	return nil
}

// give passes b on. Only the oldest morsel's worker calls it.
func (s *sequencer) give(w *worker, b *vector.Batch) error {
	if s.givenRows >= s.wantedRows {
		return s.enough
	}
	called := time.Now()
	err := s.out(w, b)
	took := time.Since(called)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = err
	if s.started.IsZero() {
		s.started = called
	}
	s.spent, s.inOut = called.Sub(s.started)+took, s.inOut+took
	if s.givenRows += int64(b.Len); err == nil && s.givenRows >= s.wantedRows {
		return s.enough
	}
	return err
}

func (q *query) limit(s *step, n *plan.Limit, out sink) error {
	if n.Count == 0 {
		return nil
	}
	end := int64(math.MaxInt64)
	if n.Count != plan.NoLimit && n.Count < end-n.Offset {
		end = n.Offset + n.Count
	}
	var seen int64
	var part vector.Batch
	// Always in order: out may wait for an older morsel, in a later sequencer,
	// and must not hold the lock of pushAnyOrder, which that morsel needs.
	return q.newSequencer(s, end, func(w *worker, b *vector.Batch) error {
		from, to := max(n.Offset-seen, 0), min(end-seen, int64(b.Len))
		seen += int64(b.Len)
		if from >= to {
			return nil
		}
		return out(w, part.Slice(b, int(from), int(to)))
	}).run(q.stream(n.Input), true)
}
