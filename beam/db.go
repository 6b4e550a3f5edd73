// Package colpackbeam reads, queries and writes colpack datasets in Apache Beam pipelines.
//
// A [DB] adds transforms to a pipeline. It pins the version of each dataset that they read until it
// is closed, which is to follow the end of the pipeline. Every path must lead to the same place on
// every worker: an s3:// path, or a folder that all have mounted alike. All collections are bounded
// and in the global window.
package colpackbeam

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/engine/exec"
	"github.com/colpack/colpack/engine/stage"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/machine"
	"github.com/colpack/colpack/internal/vfs"
	"github.com/colpack/colpack/s3"
)

// Options configures the transforms of a [DB]. The zero value is a good start.
type Options struct {
	// Memory is the bytes that all tasks in one worker process may hold together. What does not fit
	// spills to disk. The default is a quarter of what the worker's machine or container allows.
	Memory int64
	// Threads is the threads of each task. The default is GOMAXPROCS, or fewer if memory is tight.
	Threads int
	// TempDir is where workers spill. The default is a usual temporary folder that is not in memory.
	TempDir string

	// TaskRows is the rows that one task should read. The default is about two million.
	TaskRows int64
	// MaxTasks bounds the tasks of one scan, shuffle or conversion. The default is 1,000.
	MaxTasks int
	// BroadcastBytes is the largest side of a join that every task gets whole, where shuffling both
	// sides is possible too. The default is 64 MiB.
	BroadcastBytes int64

	// RunTwice rehearses retries: every task and commit runs twice, and the first run's output is
	// dropped. It keeps each task's shuffled input on the Go heap, outside Memory.
	RunTwice bool
}

func (o Options) grain() stage.Grain {
	return stage.Grain{TaskRows: o.TaskRows, MaxTasks: o.MaxTasks, BroadcastBytes: o.BroadcastBytes}
}

// workers has one worker for each choice of resources. They last as long as the process, since
// Beam does not say when a job has left it.
var workers = struct {
	sync.Mutex
	all map[Options]*stage.Worker
}{all: map[Options]*stage.Worker{}}

// worker gives the worker that this process runs tasks on.
func (o Options) worker() *stage.Worker {
	workers.Lock()
	defer workers.Unlock()
	key := Options{Memory: o.Memory, Threads: o.Threads, TempDir: o.TempDir}
	if workers.all[key] == nil {
		memory := cmp.Or(o.Memory, max(colpack.MachineMemory()/4, colpack.MinMemory))
		threads := min(int64(runtime.GOMAXPROCS(0)), max(memory/(4*exec.LeastWorkerBytes), 1))
		workers.all[key] = stage.NewWorker(stage.Resources{
			MemoryBytes: memory, Threads: cmp.Or(o.Threads, int(threads)),
			SpillFolder: cmp.Or(o.TempDir, machine.SpillFolder()), Objects: s3.New(s3.Options{}),
		})
	}
	return workers.all[key]
}

// DB holds the tables that SQL can name, and the versions that a pipeline reads. Like a pipeline,
// it is built by one goroutine.
type DB struct {
	options Options
	tables  map[string]string
	plans   []*stage.Plan
}

// Open makes a DB.
func Open(o Options) (*DB, error) {
	switch {
	case o.Memory != 0 && o.Memory < colpack.MinMemory:
		return nil, fault.New(fault.InvalidArgument, "Memory is %d bytes, but must be at least %d", o.Memory, colpack.MinMemory)
	case o.Threads < 0 || o.TaskRows < 0 || o.MaxTasks < 0 || o.BroadcastBytes < 0:
		return nil, fault.New(fault.InvalidArgument, "Threads, TaskRows, MaxTasks and BroadcastBytes cannot be negative")
	}
	return &DB{options: o, tables: map[string]string{}}, nil
}

// Close lets later commits remove the versions that the DB's transforms read.
func (db *DB) Close() (err error) {
	for _, p := range db.plans {
		err = errors.Join(err, p.Close())
	}
	db.plans = nil
	return err
}

// Register gives the dataset at path a name for SQL to use.
func (db *DB) Register(name, path string) (err error) {
	db.tables[name], err = absolute(path)
	return err
}

// RegisterFolder registers each NAME.colpack in a folder as NAME.
func (db *DB) RegisterFolder(ctx context.Context, path string) error {
	entries, err := db.options.worker().FS(ctx).List(path)
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name, engine.DatasetExtension); ok && !strings.HasPrefix(name, ".") {
			err = cmp.Or(err, db.Register(name, vfs.Join(path, entry.Name)))
		}
	}
	return err
}

// absolute spells a path so that it does not depend on the working folder.
func absolute(path string) (string, error) {
	if vfs.IsRemote(path) {
		return vfs.Clean(path), nil
	}
	return filepath.Abs(path)
}

// plan plans q, and gives the job from which workers plan it again.
func (db *DB) plan(ctx context.Context, q stage.Query, params colpack.Params) (p *stage.Plan, job []byte, err error) {
	if q.Params, err = valuesOf(ctx, params); err != nil {
		return nil, nil, err
	}
	if p, err = db.options.worker().Plan(ctx, q); err != nil {
		return nil, nil, err
	}
	db.plans = append(db.plans, p)
	job, err = p.Job()
	return p, job, err
}

func (db *DB) query(sql string) stage.Query {
	return stage.Query{SQL: sql, Tables: maps.Clone(db.tables), Grain: db.options.grain()}
}
