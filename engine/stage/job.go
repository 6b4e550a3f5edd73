// Package stage runs a query on many machines. It cuts the optimized plan into stages, runs one
// task of one stage, and writes a dataset in parts. Scheduling the tasks and carrying packets
// between them is the caller's work.
//
// No plan travels. A Job holds all that planning depends on, each task plans it again, and a
// fingerprint shows that it came to the same plan. A task has no effect but its packets, so it may
// run any number of times, as long as the packets of only one run are passed on.
package stage

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/expr"
	"github.com/colpack/colpack/engine/optimize"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vfs"
	"github.com/colpack/colpack/scan"
)

// Query is a SELECT over datasets.
type Query struct {
	SQL    string
	Tables map[string]string // paths by name, which mean the same on every machine
	Params map[string]types.Value
	Grain  Grain
}

// Grain says how finely work is divided. A zero field takes its default.
type Grain struct {
	TaskRows       int64 // what a task should read, unless that makes too many
	MaxTasks       int   // of one scan or exchange
	BroadcastBytes int64 // the largest side of a join that each task gets whole, given a choice
}

// The defaults of Grain.
const (
	defaultTaskRows       = 2 << 20
	defaultMaxTasks       = 1000
	defaultBroadcastBytes = 64 << 20
)

// Settled fills in the defaults.
func (g Grain) Settled() Grain {
	return Grain{cmp.Or(g.TaskRows, defaultTaskRows), cmp.Or(g.MaxTasks, defaultMaxTasks), cmp.Or(g.BroadcastBytes, defaultBroadcastBytes)}
}

// job is a query, with all else that its plan depends on.
type job struct {
	Query
	Now         time.Time
	Versions    map[string]int64 // by path
	Fingerprint uint64
}

// Plan is the stages of a query. The versions of the datasets that it reads stay until Close.
type Plan struct {
	// Stages has each stage after those that it reads. The last gives the result: that of its
	// first task, then that of its second, and so on.
	Stages []*Stage
	Schema types.Schema

	job       job
	snapshots map[string]*dataset.Snapshot // by path
}

// Plan plans q over the latest version of each dataset.
func (w *Worker) Plan(ctx context.Context, q Query) (*Plan, error) {
	p := &Plan{job: job{Query: q, Now: time.Now(), Versions: map[string]int64{}}}
	var err error
	p.job.Fingerprint, err = w.build(ctx, p)
	return p, err
}

// Job gives what Resume needs.
func (p *Plan) Job() ([]byte, error) { return encode(p.job) }

// Resume makes the plan of a job again, in any process.
func (w *Worker) Resume(ctx context.Context, job []byte) (*Plan, error) {
	p := &Plan{}
	if err := decode(job, &p.job); err != nil {
		return nil, err
	}
	fingerprint, err := w.build(ctx, p)
	if err == nil && fingerprint != p.job.Fingerprint {
		err = errors.Join(fault.New(fault.Conflict, "a worker came to another plan than the launcher: it sees other datasets at the same paths, or is another build of the program"), p.Close())
	}
	return p, err
}

// build fills in p from its job, and gives its fingerprint. If it fails, p holds nothing.
func (w *Worker) build(ctx context.Context, p *Plan) (fingerprint uint64, err error) {
	p.snapshots = map[string]*dataset.Snapshot{}
	defer func() {
		if err != nil {
			err = errors.Join(err, p.Close())
		}
	}()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // planning reads mapped statistics
	defer fault.Recover(&err)

	query, err := sql.ParseQuery(p.job.SQL)
	if err != nil {
		return 0, err
	}
	tables := &catalog{Plan: p, store: w.store, fsys: w.FS(ctx), datasets: map[scan.Table]*dataset.Snapshot{}}
	bound, err := bind.Query(query, bind.Env{Catalog: tables, Params: p.job.Params, Now: p.job.Now})
	if err != nil {
		return 0, err
	}
	root, err := optimize.Plan(bound.Plan, w.Settings)
	if err != nil {
		return 0, err
	}
	bound.Names = bind.UniqueNames(bound.Names)
	p.Schema, p.Stages = bound.Schema(), cut(root, tables.datasets, p.job.Grain.Settled())
	return p.fingerprint(), nil
}

// Close lets later commits remove the versions that p reads.
func (p *Plan) Close() (err error) {
	for _, snapshot := range p.snapshots {
		err = errors.Join(err, snapshot.Close())
	}
	clear(p.snapshots)
	return err
}

// fingerprint covers the stages and the files that they read.
func (p *Plan) fingerprint() uint64 {
	numbered := map[*expr.Column]*expr.Column{} // names alone need not tell columns apart
	number := func(c *expr.Column) *expr.Column {
		if numbered[c] == nil {
			numbered[c] = &expr.Column{Name: fmt.Sprint(c.Name, len(numbered)), Type: c.Type}
		}
		return numbered[c]
	}
	var renamed func(plan.Node) plan.Node
	renamed = func(n plan.Node) plan.Node { return plan.MapColumns(plan.MapInputs(n, renamed), number) }
	h := xxh3.New()
	for _, s := range p.Stages {
		fmt.Fprintln(h, s.Tasks, s.Inputs, s.exchange.partitions, plan.Explain(renamed(s.root), nil))
	}
	for _, path := range slices.Sorted(maps.Keys(p.snapshots)) {
		for _, f := range p.snapshots[path].Files {
			fmt.Fprintln(h, f.Name, f.Deleted)
		}
	}
	return h.Sum64()
}

// catalog opens the tables of a job: at the versions that it names, or else at the latest, which
// it then names.
type catalog struct {
	*Plan
	store    *dataset.Store
	fsys     vfs.FS
	datasets map[scan.Table]*dataset.Snapshot
}

func (c *catalog) Names() []string { return slices.Sorted(maps.Keys(c.job.Tables)) }

func (c *catalog) Table(name string) (_ bind.Source, err error) {
	path := c.job.Tables[name]
	snapshot := c.snapshots[path]
	if version, pinned := c.job.Versions[path]; snapshot == nil && pinned {
		snapshot, err = c.store.OpenVersion(c.fsys, path, version)
	} else if snapshot == nil {
		snapshot, err = c.store.Open(c.fsys, path)
	}
	if err != nil {
		return bind.Source{}, err
	}
	table := scan.Dataset(snapshot)
	c.snapshots[path], c.datasets[table], c.job.Versions[path] = snapshot, snapshot, snapshot.Version
	return bind.Source{Table: table}, nil
}

func (c *catalog) Files(request bind.Files) (scan.Table, error) {
	return nil, fault.New(fault.Unsupported, "a query on many machines reads only datasets that are given as tables, and not %q by its path", request.Paths[0])
}

func encode[T any](value T) ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(value)
	return data.Bytes(), err
}

func decode[T any](data []byte, value *T) error {
	return gob.NewDecoder(bytes.NewReader(data)).Decode(value)
}
