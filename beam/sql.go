package colpackbeam

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/engine/stage"
	arrowformat "github.com/colpack/colpack/format/arrow"
)

// Explain gives the stages of a query: their tasks and steps, where their rows go, and which steps
// cannot be split.
func (db *DB) Explain(ctx context.Context, sql string, params colpack.Params) (string, error) {
	p, _, err := db.plan(ctx, db.query(sql), params)
	if err != nil {
		return "", err
	}
	return p.Explain(), nil
}

// SQL runs a query over the registered tables. As in any collection, its batches have no order.
func (db *DB) SQL(ctx context.Context, s beam.Scope, sql string, params colpack.Params) (Rows, error) {
	p, job, err := db.plan(ctx, db.query(sql), params)
	if err != nil {
		return Rows{}, err
	}
	_, batches := addStages(s.Scope("colpack.SQL"), p, taskFn{Options: db.options, Job: job})
	return Rows{batches, arrowformat.ExportSchema(p.Schema)}, nil
}

// WriteSQL writes the result of a query to a dataset, in its order. It gives what [DB.Write] does.
func (db *DB) WriteSQL(ctx context.Context, s beam.Scope, sql string, params colpack.Params, path string, o WriteOptions) (beam.PCollection, error) {
	p, job, err := db.plan(ctx, db.query(sql), params)
	if err != nil {
		return beam.PCollection{}, err
	}
	target, err := o.target(path)
	if err == nil {
		err = db.options.worker().Check(ctx, target, p.Schema)
	}
	if err != nil {
		return beam.PCollection{}, err
	}
	s = s.Scope("colpack.WriteSQL")
	parts, _ := addStages(s, p, taskFn{Options: db.options, Job: job, Target: target})
	return db.commit(s, target, parts), nil
}

// addStages makes each stage one grouping of packets by task, and one DoFn that runs a task. It
// gives the outputs of the last.
func addStages(s beam.Scope, p *stage.Plan, job taskFn) (parts, batches beam.PCollection) {
	start := beam.Impulse(s)
	outputs := make([]beam.PCollection, len(p.Stages))
	for i, st := range p.Stages {
		s := s.Scope(fmt.Sprint("Stage", i+1))
		addressed := []beam.PCollection{beam.ParDo(s, &seedFn{st.Tasks}, start)}
		var broadcasts []beam.PCollection
		for _, in := range st.Inputs {
			if in.Broadcast {
				broadcasts = append(broadcasts, outputs[in.Stage])
			} else {
				addressed = append(addressed, beam.ParDo(s, &addressFn{in.FirstTask}, outputs[in.Stage]))
			}
		}
		fn, tasks := job, beam.GroupByKey(s, beam.Flatten(s, addressed...))
		if fn.Stage = i; broadcasts == nil {
			outputs[i], batches = beam.ParDo2(s, &fn, tasks)
		} else {
			outputs[i], batches = beam.ParDo2(s, &broadcastTaskFn{fn}, tasks, beam.SideInput{Input: beam.Flatten(s, broadcasts...)})
		}
	}
	return outputs[len(outputs)-1], batches
}
