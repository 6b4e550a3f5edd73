package colpackbeam

import (
	"context"
	"math"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/rtrackers/offsetrange"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/engine/stage"
	arrowformat "github.com/colpack/colpack/format/arrow"
	"github.com/colpack/colpack/internal/fault"
)

// ReadOptions says what to read of a dataset. The zero value is all of it.
type ReadOptions struct {
	// Columns are the only ones that are given, in this order.
	Columns []string
	// Where is a SQL predicate. The chunks that it rules out are not read.
	Where string
	// Params gives values to the parameters of Where.
	Params colpack.Params
}

// claimsPerTask is how many pieces of a task's size a runner can move between workers.
const claimsPerTask = 4

// Read reads the latest version of a dataset, as a source that the runner can split while it runs.
func (db *DB) Read(ctx context.Context, s beam.Scope, path string, o ReadOptions) (Rows, error) {
	text, err := o.sql()
	if err == nil {
		path, err = absolute(path)
	}
	if err != nil {
		return Rows{}, err
	}
	taskRows := db.options.grain().Settled().TaskRows
	grain := stage.Grain{TaskRows: max(taskRows/claimsPerTask, 1), MaxTasks: math.MaxInt32}
	p, job, err := db.plan(ctx, stage.Query{SQL: text, Tables: map[string]string{"dataset": path}, Grain: grain}, o.Params)
	if err != nil {
		return Rows{}, err
	}
	if len(p.Stages) > 1 {
		return Rows{}, fault.New(fault.Unsupported, "Where must test each row by itself; use SQL for a subquery")
	}
	s = s.Scope("colpack.Read")
	fn := &readFn{taskFn{Options: db.options, Job: job}, int64(p.Stages[0].Tasks)}
	return Rows{beam.ParDo(s, fn, beam.Impulse(s)), arrowformat.ExportSchema(p.Schema)}, nil
}

func (o ReadOptions) sql() (string, error) {
	columns := []string{"*"}
	for i, name := range o.Columns {
		columns = append(columns[:i], `"`+strings.ReplaceAll(name, `"`, `""`)+`"`)
	}
	text := "SELECT " + strings.Join(columns, ", ") + " FROM dataset"
	if o.Where == "" {
		return text, nil
	}
	_, err := sql.ParseExpr(o.Where, sql.SQL) // so that it is one expression, and no more
	return text + " WHERE " + o.Where, err
}

func init() {
	register.DoFn4x1[context.Context, *sdf.LockRTracker, []byte, func(Batch), error](&readFn{})
}

// readFn is a splittable DoFn over the numbers of a scan's tasks, each of which is a few chunks.
type readFn struct {
	Task  taskFn
	Tasks int64
}

func (f *readFn) CreateInitialRestriction([]byte) offsetrange.Restriction {
	return offsetrange.Restriction{End: f.Tasks}
}

func (f *readFn) SplitRestriction(_ []byte, r offsetrange.Restriction) []offsetrange.Restriction {
	return r.EvenSplits(min((f.Tasks+claimsPerTask-1)/claimsPerTask, int64(f.Task.Options.grain().Settled().MaxTasks)))
}

func (*readFn) RestrictionSize(_ []byte, r offsetrange.Restriction) float64 { return r.Size() }

func (*readFn) CreateTracker(r offsetrange.Restriction) *sdf.LockRTracker {
	return sdf.NewLockRTracker(offsetrange.NewTracker(r))
}

func (f *readFn) ProcessElement(ctx context.Context, tracker *sdf.LockRTracker, _ []byte, emit func(Batch)) error {
	for task := tracker.GetRestriction().(offsetrange.Restriction).Start; tracker.TryClaim(task); task++ {
		if err := f.Task.run(ctx, task, each[stage.Packet](), nil, emit); err != nil {
			return err
		}
	}
	return tracker.GetError()
}
