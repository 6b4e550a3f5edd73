// Package exec runs an optimized plan.
//
// Each step becomes a stream, and running a stream pushes its batches into a
// sink. A step that keeps no rows (filter, project, join probe) wraps the sink
// that it is given and runs its input, so a whole pipeline is one call chain on
// each worker. A step that does keep rows runs its input to the end first, and
// then starts workers of its own over what it kept. Streams run one at a time,
// on the goroutine that called Run; only the scheduler starts others.
package exec

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/colpack/colpack/engine/eval"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/scan"
	"github.com/colpack/colpack/spill"
)

// Options is what a query may use.
type Options struct {
	Budget        *memory.Budget
	Workers       int
	SpillFolder   string
	MaxSpillBytes int64
	Settings      tuning.Settings
	// InLoop says that the rows go to a loop of the caller, which may run other queries.
	// It gets copies to keep, which no account counts.
	InLoop bool
	// Profile, if it is not nil, is filled in as the query runs.
	Profile *Profile
}

// LeastWorkerBytes is the memory set aside for each worker's batches.
const LeastWorkerBytes = 4 << 20

// stream is a step that is ready to run, once.
type stream func(out sink) error

// sink takes a stream's batches, from any worker, with at least one row each.
// A batch is valid until the sink returns, and the sink does not change it.
type sink func(w *worker, b *vector.Batch) error

// query is the state of one run.
type query struct {
	Options
	scheduler
	ticket   *memory.Ticket
	interned *memory.Account
	limits   eval.Limits
	analysis plan.Analysis
	pages    *spill.Pool
	seed     uint64
	progress *reporter
	steps    []*step
	live     map[*plan.Scan][]scan.Live
	commons  map[*plan.Common]*commonTable
	loops    map[*plan.Loop]*rounds
}

// Run runs root and passes its batches to emit, in the plan's order if it has
// one. Calls to emit never overlap but come from any goroutine, and a batch is
// valid until its call returns. An error from emit ends the run.
func Run(ctx context.Context, root plan.Node, o Options, emit func(*vector.Batch) error) error {
	q := &query{Options: o, progress: newReporter(ctx, root), commons: map[*plan.Common]*commonTable{}}
	if err := q.admit(ctx); err != nil {
		return err
	}
	defer q.ticket.Leave()
	return q.run(ctx, root, func(b *vector.Batch) error {
		q.ticket.Pause()
		defer q.ticket.Resume()
		return emit(b)
	})
}

// run is Run for a query that has been admitted.
func (q *query) run(ctx context.Context, root plan.Node, emit func(*vector.Batch) error) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	q.seed, q.live = rand.Uint64(), map[*plan.Scan][]scan.Live{}
	q.start(ctx, q.Workers)
	q.interned = q.newStep(nil, "the query").account
	q.limits = q.newLimits()
	q.pages = spill.NewPool(q.Budget, spill.Options{Folder: q.SpillFolder, MaxBytes: q.MaxSpillBytes, Always: q.Settings.ForceSpill, Failed: cancel})
	defer func() {
		if cause := context.Cause(ctx); errors.Is(err, fault.OutOfMemory) && errors.Is(cause, fault.SpillFailed) {
			err = cause
		}
		err = cmp.Or(err, q.close())
	}()
	defer fault.Recover(&err)

	result, out := q.newStep(nil, "the result"), func(_ *worker, b *vector.Batch) error { return emit(b) }
	if q.InLoop {
		return q.serialCopies(result, root, out)
	}
	return q.serial(result, root, math.MaxInt64, out)
}

// nested makes a query that runs within q and under its ticket, and reads the common
// tables that q has so far. It leaves no profile.
func (q *query) nested(loops map[*plan.Loop]*rounds) *query {
	inner := &query{Options: q.Options, ticket: q.ticket, loops: loops, commons: maps.Clone(q.commons)}
	inner.InLoop, inner.Profile = false, nil
	return inner
}

// admit waits for the query's turn. Where memory is short then, it has fewer workers.
func (q *query) admit(ctx context.Context) (err error) {
	wanted := min(int64(q.Workers)*LeastWorkerBytes, q.Budget.Limit()/8)
	if q.ticket, err = q.Budget.Admit(ctx, min(LeastWorkerBytes, wanted), wanted); err != nil {
		return err
	}
	q.Workers = max(int(int64(q.Workers)*q.ticket.GrantedBytes/wanted), 1)
	if q.InLoop {
		q.ticket.SpareSome()
	}
	return nil
}

func (q *query) close() error {
	for _, s := range q.steps {
		s.release()
	}
	return q.pages.Close()
}

// stream prepares n to run.
func (q *query) stream(n plan.Node) stream {
	s := q.newStep(n, stepName(n))
	return q.measure(s, blaming(plan.SiteOf(n), func(out sink) error {
		switch n := n.(type) {
		case *plan.Scan:
			return q.scan(s, n, out)
		case *plan.Values:
			return q.values(n, out)
		case *plan.Filter:
			return q.filter(n, out)
		case *plan.Project:
			return q.project(n, q.inPieces(n, out))
		case *plan.Limit:
			return q.limit(s, n, out)
		case *plan.Union:
			return q.union(n, out)
		case *plan.Unnest:
			return q.unnest(n, q.inPieces(n, out))
		case *plan.Sort:
			return q.sort(s, n, out)
		case *plan.Window:
			return q.window(s, n, out)
		case *plan.Aggregate:
			if slices.ContainsFunc(n.Calls, needsSortedRows) {
				return q.sortedAggregate(s, n, out)
			}
			return q.aggregate(s, n, out)
		case *plan.Join:
			return q.join(s, n, q.inPieces(n, out))
		case *plan.Ordinal:
			return q.ordinal(n, out)
		case *plan.Check:
			return q.checked(n, out)
		case *plan.Recursion:
			return q.recursion(s, n, out)
		case *plan.Earlier:
			return q.earlier(n, out)
		case *plan.Shared:
			return q.shared(n, out)
		}
		return fault.New(fault.Internal, "internal error: the optimizer left a %T in the plan", n)
	}))
}

func stepName(n plan.Node) string {
	switch n.(type) {
	case *plan.Scan:
		return "a scan"
	case *plan.Aggregate:
		return "a grouping"
	case *plan.Join:
		return "a join"
	case *plan.Sort:
		return "a sort"
	case *plan.Window:
		return "a window"
	}
	return "the query"
}

// describe gives the types and bounds of expressions over the output of n.
func (q *query) describe(n plan.Node, exprs []*expr.Expr) []rows.Column {
	facts := q.analysis.Facts(n)
	columns := make([]rows.Column, len(exprs))
	for i, e := range exprs {
		columns[i] = q.column(e.Type, facts.Of(e), facts.MaxRows)
	}
	return columns
}

// column describes up to maxRows values for packing. Texts that repeat much are
// interned, as far as the query has memory set aside for that.
func (q *query) column(t types.Type, b types.Bounds, maxRows float64) rows.Column {
	const maxDistinct, minRepeats = 1 << 11, 16
	c := rows.Column{Type: t, Bounds: b}
	if t.Class() == types.Text && b.MaxBytes > 0 && b.Distinct > 0 && b.Distinct <= maxDistinct && float64(minRepeats*b.Distinct) <= maxRows {
		bytes := rows.InternedBytes(b) * int64(1+len(q.workers))
		c.Intern = q.interned.Peak()+bytes <= q.Budget.Limit()/32 && q.interned.Reserve(bytes) == nil
	}
	return c
}

// allowance is the memory that a step starting now may keep pinned, over all
// its workers.
func (q *query) allowance() int64 {
	if q.Settings.ForceSpill {
		return forcedAllowance
	}
	return q.ticket.Allowance()
}

// claim is allowance for a step that will grow into it bit by bit, so that the
// steps which start meanwhile must leave it alone. It replaces s's earlier plan.
func (q *query) claim(s *step) int64 {
	s.account.Promise(0)
	bytes := q.allowance()
	s.account.Promise(bytes)
	return bytes
}

// forcedAllowance is so little that a few hundred rows exceed it.
const forcedAllowance = 16 << 10
