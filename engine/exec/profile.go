package exec

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/scan"
	"github.com/colpack/colpack/spill"
)

// step is what one node of the plan uses as it runs.
type step struct {
	node     plan.Node
	account  *memory.Account // what the step keeps pinned
	paged    *memory.Account // the pages of store
	store    *spill.Store
	counters scan.Counters
	rows     atomic.Int64
	nanos    atomic.Int64
	// method is how the step chose to work. It is set between parallel phases.
	method string
	ended  bool // no later step stopped it
}

func (q *query) newStep(n plan.Node, name string) *step {
	s := &step{node: n, account: q.Budget.NewAccount(name), paged: q.Budget.NewAccount(name)}
	s.store = q.pages.NewStore(s.paged)
	q.steps = append(q.steps, s)
	if q.Profile != nil && n != nil {
		q.Profile.steps.Store(n, s)
	}
	return s
}

// Profile is what each step of a query did. The zero value is ready.
type Profile struct {
	steps   sync.Map // plan.Node to *step
	thinned sync.Map // the plan.Nodes that a later step let leave rows out
}

// StepProfile is what one step did.
type StepProfile struct {
	Rows                    int64
	Time                    time.Duration // in the step itself, summed over workers
	PeakBytes, SpilledBytes int64
	Method                  string
	Chunks, SkippedChunks   int64
	// Whole says that Rows is all that the step has, whatever later steps wanted of it.
	Whole bool
}

// Step reports on n after the run, or gives false if it never started.
func (p *Profile) Step(n plan.Node) (StepProfile, bool) {
	found, ok := p.steps.Load(n)
	if !ok {
		return StepProfile{}, false
	}
	s := found.(*step)
	_, thinned := p.thinned.Load(n)
	return StepProfile{
		Rows: s.rows.Load(), Time: time.Duration(s.nanos.Load()), Method: s.method, Whole: s.ended && !thinned,
		PeakBytes: s.account.Peak() + s.paged.Peak(), SpilledBytes: s.store.SpilledBytes(),
		Chunks: s.counters.Chunks.Load(), SkippedChunks: s.counters.Skipped.Load(),
	}, true
}

// Time is that of all the steps together.
func (p *Profile) Time() (total time.Duration) {
	for _, s := range p.steps.Range {
		total += time.Duration(s.(*step).nanos.Load())
	}
	return total
}

// Finished is how many chunks of n are behind the query. It may be asked at any
// time.
func (p *Profile) Finished(n *plan.Scan) int64 {
	if found, ok := p.steps.Load(plan.Node(n)); ok {
		return found.(*step).counters.Finished.Load()
	}
	return 0
}

// clock charges a worker's time to the step that it is in.
type clock struct {
	step  *step
	since time.Time
}

func (c *clock) enter(s *step) (previous *step) {
	now := time.Now()
	if c.step != nil {
		c.step.nanos.Add(int64(now.Sub(c.since)))
	}
	previous, c.step, c.since = c.step, s, now
	return previous
}

// measure frees the step's memory when run ends, and profiles it if asked.
func (q *query) measure(s *step, run stream) stream {
	return func(out sink) error {
		defer s.release()
		if q.Profile == nil {
			return run(out)
		}
		consumer := q.running
		q.running = s
		defer func() { q.running = consumer }()
		err := run(func(w *worker, b *vector.Batch) error {
			s.rows.Add(int64(b.Len))
			defer w.clock.enter(w.clock.enter(consumer))
			return out(w, b)
		})
		s.ended = err == nil
		return err
	}
}

func (s *step) release() {
	s.store.Close()
	s.paged.Close()
	s.account.Close()
}
