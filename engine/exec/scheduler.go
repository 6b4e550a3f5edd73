package exec

import (
	"context"
	"errors"
	"math"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/colpack/colpack/internal/fault"
)

// worker is one thread of a query.
type worker struct {
	id int
	// morsel numbers the piece of work in hand. Numbers rise through the whole
	// query in the order of the rows, and no two workers ever share one.
	morsel int64
	clock  clock
	_      [64]byte // keeps workers off each other's cache lines
}

// task is one morsel's work.
type task func(w *worker) error

// scheduler hands morsels to workers, in order.
//
// When a morsel fails, later ones are abandoned but earlier ones finish, and
// the earliest failure wins. So a query fails, or a LIMIT is met, just as it
// would be with one worker.
type scheduler struct {
	ctx     context.Context
	workers []worker
	// running is the step that started the present morsels, if it is timed.
	running *step

	claiming   sync.Mutex
	nextMorsel int64

	mu       sync.Mutex
	finished sync.Cond
	inHand   []int64 // each worker's morsel, or noMorsel
	failure  error
	failedAt atomic.Int64
}

const noMorsel = math.MaxInt64

var errAbandoned = errors.New("an earlier morsel failed")

func (s *scheduler) start(ctx context.Context, workers int) {
	s.ctx, s.workers, s.inHand, s.finished.L = ctx, make([]worker, workers), make([]int64, workers), &s.mu
	for i := range s.workers {
		s.workers[i].id, s.inHand[i] = i, noMorsel
	}
}

// parallel runs the tasks that next gives, until it gives nil. Calls to next
// never overlap.
func (s *scheduler) parallel(next func() (task, error)) error {
	s.failure = nil
	s.failedAt.Store(noMorsel)
	var others sync.WaitGroup
	// Each worker starts one more only when there is a morsel for it, so a
	// small query stays on its own goroutine.
	var work func(w *worker, t task)
	work = func(w *worker, t task) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		if t != nil && w.id+1 < len(s.workers) {
			helper := &s.workers[w.id+1]
			if first := s.take(helper, next); first != nil {
				others.Go(func() { work(helper, first) })
			}
		}
		for ; t != nil; t = s.take(w, next) {
			s.finish(w, s.do(w, t))
		}
	}
	work(&s.workers[0], s.take(&s.workers[0], next))
	others.Wait()
	return s.failure
}

// each runs do for 0 to n-1, each as a morsel.
func (s *scheduler) each(n int, do func(w *worker, i int) error) error {
	claimed := 0
	return s.parallel(func() (task, error) {
		if claimed == n {
			return nil, nil
		}
		i := claimed
		claimed++
		return func(w *worker) error { return do(w, i) }, nil
	})
}

// once runs t as a morsel of its own.
func (s *scheduler) once(t task) error {
	return s.each(1, func(w *worker, _ int) error { return t(w) })
}

func (s *scheduler) take(w *worker, next func() (task, error)) task {
	s.claiming.Lock()
	defer s.claiming.Unlock()
	if s.failedAt.Load() != noMorsel {
		return nil
	}
	t, err := func() (_ task, err error) {
		defer fault.Recover(&err)
		return next()
	}()
	if err != nil {
		t = func(*worker) error { return err }
	}
	if t != nil {
		w.morsel = s.nextMorsel
		s.nextMorsel++
		s.mu.Lock()
		s.inHand[w.id] = w.morsel
		s.mu.Unlock()
	}
	return t
}

func (s *scheduler) do(w *worker, t task) (err error) {
	defer fault.Recover(&err)
	if err := s.check(w); err != nil {
		return err
	}
	if s.running != nil {
		w.clock.enter(s.running)
		defer w.clock.enter(nil)
	}
	return t(w)
}

func (s *scheduler) finish(w *worker, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil && w.morsel < s.failedAt.Load() {
		s.failure = err
		s.failedAt.Store(w.morsel)
	}
	s.inHand[w.id] = noMorsel
	s.finished.Broadcast()
}

// check says whether w should go on. Every loop that makes batches calls it.
func (s *scheduler) check(w *worker) error {
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	}
	if w.morsel > s.failedAt.Load() {
		return errAbandoned
	}
	return nil
}

// leads reports whether every morsel before w's has finished, after waiting for
// that if asked to. It then stays so until w's morsel ends.
func (s *scheduler) leads(w *worker, wait bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for slices.Min(s.inHand) < w.morsel {
		if !wait {
			return false
		}
		s.finished.Wait()
	}
	return true
}

// perWorker is one T for each worker, made when that worker first asks.
type perWorker[T any] struct {
	all    []*T
	create func() *T
}

func newPerWorker[T any](q *query, create func() *T) *perWorker[T] {
	return &perWorker[T]{make([]*T, len(q.workers)), create}
}

func (p *perWorker[T]) at(id int) *T {
	if p.all[id] == nil {
		p.all[id] = p.create()
	}
	return p.all[id]
}

// made lists the Ts so far. It is for use between parallel phases.
func (p *perWorker[T]) made() []*T {
	return slices.DeleteFunc(slices.Clone(p.all), func(t *T) bool { return t == nil })
}

// positions numbers the rows that one worker gives a sink, so that the numbers
// of all workers' rows rise in the stream's order.
type positions struct{ morsel, next int64 }

const rowsPerMorselBits = 34

// take gives the number of the first of the next n rows.
func (p *positions) take(w *worker, n int) int64 {
	if p.morsel != w.morsel {
		p.morsel, p.next = w.morsel, w.morsel<<rowsPerMorselBits
	}
	p.next += int64(n)
	return p.next - int64(n)
}
