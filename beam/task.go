package colpackbeam

import (
	"context"
	"iter"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/colpack/colpack/engine/stage"
	arrowformat "github.com/colpack/colpack/format/arrow"
	"github.com/colpack/colpack/internal/vector"
)

// elements is how Beam gives a group or a side input.
type elements = func(*[]byte) bool

func init() {
	register.DoFn2x0[[]byte, func(int64, []byte)](&seedFn{})
	register.DoFn1x2[[]byte, int64, []byte](&addressFn{})
	register.DoFn5x1[context.Context, int64, elements, elements, func([]byte), error](&sendFn{})
	register.DoFn5x1[context.Context, int64, elements, elements, func([]byte), error](&storeFn{})
	register.DoFn5x1[context.Context, int64, elements, elements, func(Batch), error](&emitFn{})
	register.Iter1[[]byte]()
	register.Emitter1[[]byte]()
	register.Emitter1[Batch]()
	register.Emitter2[int64, []byte]()
}

// seedFn gives each task an empty element, so that it runs even if no packet is for it.
type seedFn struct{ Tasks int }

func (f *seedFn) ProcessElement(_ []byte, emit func(int64, []byte)) {
	for task := range f.Tasks {
		emit(int64(task), nil)
	}
}

// addressFn keys a packet by the task that it is for.
type addressFn struct{ FirstTask int }

func (f *addressFn) ProcessElement(packet []byte) (int64, []byte) {
	return int64(f.FirstTask + stage.Packet(packet).Partition()), packet
}

// taskFn is what the DoFns that run tasks have in common.
type taskFn struct {
	Options Options
	Job     []byte
	Stage   int
}

// work is one run of a task. It may call send from any goroutine.
type work[T any] func(ctx context.Context, w *stage.Worker, p *stage.Plan, t stage.Task, send func(T) error) error

// runTask runs a task on its inputs, and passes what it makes to emit.
func runTask[T any](ctx context.Context, f taskFn, number int64, inputs []elements, emit func(T), run work[T]) error {
	w := f.Options.worker()
	p, err := w.Resume(ctx, f.Job)
	if err != nil {
		return err
	}
	defer p.Close()
	packets := each[stage.Packet](inputs...)
	if f.Options.RunTwice {
		packets = slices.Values(slices.Collect(packets))
	}
	t := stage.Task{Stage: p.Stages[f.Stage], Number: int(number), Packets: packets}
	return attempt(f.Options, emit, func(emit func(T)) error {
		return relay(ctx, emit, func(ctx context.Context, send func(T) error) error { return run(ctx, w, p, t, send) })
	})
}

// each yields the elements that are not empty.
func each[T ~[]byte](inputs ...elements) iter.Seq[T] {
	return func(yield func(T) bool) {
		for _, next := range inputs {
			for element := []byte(nil); next(&element); element = nil {
				if len(element) > 0 && !yield(element) {
					return
				}
			}
		}
	}
}

// attempt runs work: under RunTwice after a run whose output is lost, as a failed bundle's is.
func attempt[T any](o Options, emit func(T), work func(emit func(T)) error) error {
	if o.RunTwice {
		if err := work(func(T) {}); err != nil {
			return err
		}
	}
	return work(emit)
}

// relay calls emit on the bundle's own goroutine, since it runs later transforms and reports their
// failures by a panic.
func relay[T any](ctx context.Context, emit func(T), produce func(context.Context, func(T) error) error) error {
	ctx, cancel := context.WithCancel(ctx)
	items, failure := make(chan T), error(nil)
	go func() {
		defer close(items)
		failure = produce(ctx, func(item T) error {
			items <- item
			return ctx.Err()
		})
	}()
	defer func() {
		cancel()
		for range items {
		}
	}()
	for item := range items {
		emit(item)
	}
	return failure
}

// sendFn runs the tasks of any stage but the last.
type sendFn struct{ Task taskFn }

func (f *sendFn) ProcessElement(ctx context.Context, task int64, own, broadcast elements, emit func([]byte)) error {
	counted := func(p stage.Packet) {
		shuffledBytes.Inc(ctx, int64(len(p)))
		emit(p)
	}
	return runTask(ctx, f.Task, task, []elements{own, broadcast}, counted,
		func(ctx context.Context, w *stage.Worker, _ *stage.Plan, t stage.Task, send func(stage.Packet) error) error {
			return w.Send(ctx, t, send)
		})
}

// storeFn runs those of the last stage into parts of a dataset.
type storeFn struct {
	Task   taskFn
	Target stage.Target
}

func (f *storeFn) ProcessElement(ctx context.Context, task int64, own, broadcast elements, emit func([]byte)) error {
	return runTask(ctx, f.Task, task, []elements{own, broadcast}, emit,
		func(ctx context.Context, w *stage.Worker, p *stage.Plan, t stage.Task, send func([]byte) error) error {
			part, err := w.Write(ctx, t, f.Target, p.Schema)
			if err != nil {
				return err
			}
			return send(part)
		})
}

// emitFn runs those of the last stage into batches.
type emitFn struct{ Task taskFn }

func (f *emitFn) ProcessElement(ctx context.Context, task int64, own, broadcast elements, emit func(Batch)) error {
	return runTask(ctx, f.Task, task, []elements{own, broadcast}, emit, sendBatches)
}

func sendBatches(ctx context.Context, w *stage.Worker, p *stage.Plan, t stage.Task, send func(Batch) error) error {
	const maxBatchBytes = 4 << 20
	schema := arrowformat.ExportSchema(p.Schema)
	var piece vector.Batch
	return w.Emit(ctx, t, func(b *vector.Batch) error {
		for rows := range piece.Pieces(b, maxBatchBytes) {
			record, err := arrowformat.Export(schema, rows)
			if err != nil {
				return err
			}
			if err := send(Batch{record}); err != nil {
				return err
			}
		}
		return nil
	})
}
