package exec

import (
	"context"
	"sync"
	"time"

	"github.com/colpack/colpack/scan"
)

// Progress is how far a query has read. Total covers the scans that have begun,
// so it can grow. It equals Done for a file whose size in chunks is unknown.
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
	scans  []*scan.Counters
	next   time.Time
}

func newReporter(ctx context.Context) *reporter {
	if report, _ := ctx.Value(progressKey{}).(func(Progress)); report != nil {
		return &reporter{report: report}
	}
	return nil
}

// watch adds a scan, between parallel phases.
func (r *reporter) watch(c *scan.Counters) {
	if r != nil {
		r.scans = append(r.scans, c)
	}
}

// tell reports if it is time to, or if a scan has ended.
func (r *reporter) tell(ended bool) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if now := time.Now(); ended || now.After(r.next) {
		var p Progress
		for _, c := range r.scans {
			done := c.Finished.Load()
			p.Done, p.Total = p.Done+done, p.Total+max(done, c.Chunks.Load())
		}
		r.next = now.Add(progressInterval)
		r.report(p)
	}
}
