package exec

import (
	"context"
	"sync"
	"time"

	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/scan"
)

// Progress is how many rows of its tables a query has read or skipped.
type Progress struct{ Done, Total int64 }

type progressKey struct{}

// WithProgress makes the queries that run under the context call report as they read.
func WithProgress(ctx context.Context, report func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

const progressInterval = 100 * time.Millisecond

// reporter tells of one query's progress. A nil one does nothing.
type reporter struct {
	mu     sync.Mutex
	report func(Progress)
	scans  map[*plan.Scan]*scanProgress
	next   time.Time
}

type scanProgress struct {
	rows     int64          // in the table, or an estimate
	counters *scan.Counters // nil until the scan begins
	ended    bool
}

func newReporter(ctx context.Context, root plan.Node) *reporter {
	report, _ := ctx.Value(progressKey{}).(func(Progress))
	if report == nil {
		return nil
	}
	r := &reporter{report: report, scans: map[*plan.Scan]*scanProgress{}}
	expect := func(n plan.Node) {
		if s, ok := n.(*plan.Scan); ok {
			r.of(s)
		}
	}
	plan.Walk(root, expect)
	for _, common := range plan.Commons(root) {
		plan.Walk(common.Plan, expect)
	}
	return r
}

func (r *reporter) of(n *plan.Scan) *scanProgress {
	if r.scans[n] == nil {
		rows, _ := n.Table.Rows()
		r.scans[n] = &scanProgress{rows: max(rows, 0)}
	}
	return r.scans[n]
}

// watch follows a scan until end is called. Both happen between parallel phases.
func (r *reporter) watch(n *plan.Scan, c *scan.Counters) (end func()) {
	if r == nil {
		return func() {}
	}
	s := r.of(n)
	s.counters, s.ended = c, false
	return func() {
		s.ended, r.next = true, time.Time{}
		r.tell()
	}
}

// tell reports if it is time to.
func (r *reporter) tell() {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := time.Now(); now.After(r.next) {
		var all Progress
		for _, s := range r.scans {
			p := s.progress()
			all.Done, all.Total = all.Done+p.Done, all.Total+p.Total
		}
		r.next = now.Add(progressInterval)
		r.report(all)
	}
}

func (s *scanProgress) progress() Progress {
	if s.counters == nil {
		return Progress{0, s.rows}
	}
	done := s.counters.Sifted.Load()
	if chunks := s.counters.Chunks.Load(); chunks > 0 {
		done = int64(float64(s.rows) * min(float64(s.counters.Finished.Load())/float64(chunks), 1))
	}
	if s.ended {
		return Progress{done, done}
	}
	return Progress{done, max(done, s.rows)}
}
