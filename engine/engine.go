// Package engine runs queries: it binds them against a catalog, optimizes them, executes them, and
// sends their rows to a caller, a file or a dataset. The packages below it are those stages.
package engine

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/internal/vfs"
)

// Options is what an Engine may use.
type Options struct {
	MemoryBytes   int64
	Workers       int
	SpillFolder   string
	MaxSpillBytes int64
	// TrustSQL lets SQL read files by path, write, and change the catalog.
	TrustSQL bool
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Objects serves the paths that start with s3://, unless it is nil.
	Objects  vfs.Objects
	Settings tuning.Settings
}

// Engine is a memory budget, a catalog of names and the open datasets. It is safe for many
// goroutines.
type Engine struct {
	Options
	Budget *memory.Budget
	store  *dataset.Store

	open    context.Context // ends with Close
	close   context.CancelFunc
	running sync.WaitGroup

	stdinTaken atomic.Bool

	shelf *shelf

	mu        sync.Mutex
	tables    map[string]Query
	functions []*function.Call
	folder    string      // where CREATE TABLE puts datasets, or empty
	scratch   vfs.Scratch // made for the first temporary table
}

// errClosed is the error of whatever runs during or after Close.
var errClosed = fault.New(fault.UnknownDataset, "the DB is closed")

// New makes an engine.
func New(o Options) *Engine {
	e := &Engine{Options: o, Budget: memory.NewBudget(o.MemoryBytes), tables: map[string]Query{}}
	e.store = dataset.NewStore(e.Budget)
	e.shelf = newShelf(e.Budget)
	e.open, e.close = context.WithCancel(context.Background())
	return e
}

// Close stops the queries that are running, and frees everything.
func (e *Engine) Close() error {
	e.mu.Lock()
	wasClosed := e.open.Err() != nil
	e.close()
	e.mu.Unlock()
	if wasClosed {
		return nil
	}
	e.running.Wait()
	err := errors.Join(e.store.Close(), e.scratch.Close(), e.shelf.close())
	e.Budget.Close()
	return err
}

// Err is nil until Close.
func (e *Engine) Err() error {
	if e.open.Err() != nil {
		return errClosed
	}
	return nil
}

// FS is the storage that the engine can reach until ctx ends.
func (e *Engine) FS(ctx context.Context) vfs.FS {
	return vfs.FS{Context: ctx, Objects: e.Objects, TempDir: e.SpillFolder}
}

// Register gives q a name, in place of whatever had it.
func (e *Engine) Register(name string, q Query) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.tables[name] = q
}

func (e *Engine) unregister(name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.tables, name)
}

// names lists the registered names in order.
func (e *Engine) names() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Sorted(maps.Keys(e.tables))
}

func (e *Engine) lookUp(name string) Query {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.tables[name]
}

// SetFolder says where CREATE TABLE puts its datasets. Without one, they last until Close.
func (e *Engine) SetFolder(path string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.folder = path
}

// WithSnapshot calls use with the latest version of a dataset.
func (e *Engine) WithSnapshot(ctx context.Context, path string, use func(context.Context, *dataset.Snapshot) error) error {
	return e.do(ctx, func(r *Run) error {
		snapshot, err := r.snapshot(path)
		if err != nil {
			return err
		}
		return use(r.ctx, snapshot)
	})
}
