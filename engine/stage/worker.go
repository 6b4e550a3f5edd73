package stage

import (
	"cmp"
	"context"
	"iter"

	"golang.org/x/sync/semaphore"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/exec"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vfs"
)

// Resources is what one process may use.
type Resources struct {
	MemoryBytes int64
	Threads     int
	SpillFolder string
	Objects     vfs.Objects // serves s3://, unless it is nil
	Settings    tuning.Settings
}

// leastTaskBytes is the memory without which one more task at a time is not worth having.
const leastTaskBytes = 256 << 20

// Worker runs all the tasks of one process, within one budget. It is safe for many goroutines.
type Worker struct {
	Resources
	Budget *memory.Budget

	store     *dataset.Store
	turns     *semaphore.Weighted
	taskBytes int64
}

// NewWorker makes a worker.
func NewWorker(r Resources) *Worker {
	budget, tasks := memory.NewBudget(r.MemoryBytes), max(min(r.MemoryBytes/leastTaskBytes, int64(r.Threads)), 1)
	return &Worker{r, budget, dataset.NewStore(budget), semaphore.NewWeighted(tasks), r.MemoryBytes / tasks}
}

// Close follows the last task.
func (w *Worker) Close() error {
	defer w.Budget.Close()
	return w.store.Close()
}

// FS is the storage that w can reach until ctx ends.
func (w *Worker) FS(ctx context.Context) vfs.FS {
	return vfs.FS{Context: ctx, Objects: w.Objects, TempDir: w.SpillFolder}
}

// inTurn runs work once few enough other tasks are running.
func (w *Worker) inTurn(ctx context.Context, work func() error) (err error) {
	if err := w.turns.Acquire(ctx, 1); err != nil {
		return err
	}
	defer w.turns.Release(1)
	defer fault.Recover(&err)
	return work()
}

func (w *Worker) execute(ctx context.Context, root plan.Node, emit func(*vector.Batch) error) error {
	return exec.Run(ctx, root, exec.Options{Budget: w.Budget, Workers: w.Threads, SpillFolder: w.SpillFolder, Settings: w.Settings}, emit)
}

// Task is one of the tasks of a stage.
type Task struct {
	Stage  *Stage
	Number int
	// Packets yields those that the stage's Inputs give the task, in any order.
	Packets iter.Seq[Packet]
}

// run takes in all of a task's packets before it waits for its turn, since whatever brings them
// may also be bringing those of the tasks that it waits for.
func (w *Worker) run(ctx context.Context, t Task, work func(context.Context, plan.Node) error) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	in := w.newInbox(cancel)
	defer func() { err = cmp.Or(context.Cause(ctx), err, in.close()) }()
	defer fault.Recover(&err)
	for p := range t.Packets {
		if err := in.add(p); err != nil {
			return err
		}
	}
	return w.inTurn(ctx, func() error { return work(ctx, t.Stage.share(t.Stage.root, t.Number, in)) })
}

// Send runs a task of any stage but the last. Calls of send never overlap, but come from any
// goroutine, and may keep the packet.
func (w *Worker) Send(ctx context.Context, t Task, send func(Packet) error) error {
	return w.run(ctx, t, func(ctx context.Context, root plan.Node) error {
		account := w.Budget.NewAccount("rows to shuffle")
		defer account.Close()
		out := newOutbox(t.Stage, t.Number, account, w.taskBytes, send)
		if err := w.execute(ctx, root, out.add); err != nil {
			return err
		}
		return out.flushAll()
	})
}

// Emit runs a task of the last stage. Calls of emit never overlap, but come from any goroutine,
// and a batch is valid until its call returns.
func (w *Worker) Emit(ctx context.Context, t Task, emit func(*vector.Batch) error) error {
	return w.run(ctx, t, func(ctx context.Context, root plan.Node) error { return w.execute(ctx, root, emit) })
}
