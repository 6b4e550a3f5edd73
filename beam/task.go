package colpackbeam

import (
	"context"
	"iter"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/colpack/colpack/engine/stage"
)

// elements is how Beam gives a group or a side input.
type elements = func(*[]byte) bool

func init() {
	register.DoFn2x0[[]byte, func(int64, []byte)](&seedFn{})
	register.DoFn1x2[[]byte, int64, []byte](&addressFn{})
	register.DoFn5x1[context.Context, int64, elements, func([]byte), func(Batch), error](&taskFn{})
	register.DoFn6x1[context.Context, int64, elements, elements, func([]byte), func(Batch), error](&broadcastTaskFn{})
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

// taskFn runs the tasks of one stage. They give packets, but for those of the last stage, which
// give parts of the target or, if there is none, batches.
type taskFn struct {
	Options Options
	Job     []byte
	Stage   int
	Target  stage.Target
}

func (f *taskFn) ProcessElement(ctx context.Context, task int64, own elements, emit func([]byte), emitBatch func(Batch)) error {
	return f.run(ctx, task, each[stage.Packet](own), emit, emitBatch)
}

// broadcastTaskFn is taskFn with a side input. Only the stages that need one have it, since Prism
// keeps a core busy for as long as such a bundle runs.
type broadcastTaskFn struct{ Task taskFn }

func (f *broadcastTaskFn) ProcessElement(ctx context.Context, task int64, own, broadcast elements, emit func([]byte), emitBatch func(Batch)) error {
	return f.Task.run(ctx, task, each[stage.Packet](own, broadcast), emit, emitBatch)
}

func (f *taskFn) run(ctx context.Context, number int64, packets iter.Seq[stage.Packet], emit func([]byte), emitBatch func(Batch)) error {
	w := f.Options.worker()
	p, err := w.Resume(ctx, f.Job)
	if err != nil {
		return err
	}
	defer p.Close()
	if f.Options.RunTwice {
		packets = slices.Values(slices.Collect(packets))
	}
	t := stage.Task{Stage: p.Stages[f.Stage], Number: int(number), Packets: packets}
	switch {
	case f.Stage < len(p.Stages)-1:
		counted := func(packet stage.Packet) {
			shuffledBytes.Inc(ctx, int64(len(packet)))
			emit(packet)
		}
		return relay(ctx, f.Options, counted, func(ctx context.Context, send func(stage.Packet) error) error { return w.Send(ctx, t, send) })
	case f.Target.Path == "":
		return relay(ctx, f.Options, emitBatch, func(ctx context.Context, send func(Batch) error) error {
			return w.Emit(ctx, t, exportTo(send, p.Schema))
		})
	}
	part, err := attempt(f.Options, func(bool) (stage.Part, error) { return w.Write(ctx, t, f.Target, p.Schema) })
	if err == nil {
		emit(part)
	}
	return err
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
func attempt[T any](o Options, work func(isLost bool) (T, error)) (T, error) {
	if o.RunTwice {
		if lost, err := work(true); err != nil {
			return lost, err
		}
	}
	return work(false)
}

// relay attempts produce, which sends from any goroutine. It calls emit on the bundle's own, since
// that runs later transforms and reports their failures by a panic.
func relay[T any](ctx context.Context, o Options, emit func(T), produce func(context.Context, func(T) error) error) error {
	ctx, cancel := context.WithCancel(ctx)
	items, failure := make(chan T), error(nil)
	go func() {
		defer close(items)
		_, failure = attempt(o, func(isLost bool) (none struct{}, err error) {
			return none, produce(ctx, func(item T) error {
				if !isLost {
					items <- item
				}
				return ctx.Err()
			})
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
