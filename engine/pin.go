package engine

import (
	"context"
	"fmt"
	"sync"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/scan"
)

// Pin is a Query of one version of a dataset, whose files stay until it or its engine is closed.
type Pin struct {
	Path    string
	Version int64

	mu       sync.Mutex
	snapshot *dataset.Snapshot // nil once closed
	detach   func() bool       // from the end of the engine
	running  *sync.WaitGroup   // the engine's, so that its Close waits for this one
}

// Pin holds the latest version of a dataset.
func (e *Engine) Pin(ctx context.Context, path string) (p *Pin, err error) {
	err = e.do(ctx, func(r *Run) error {
		snapshot, err := e.store.Open(r.fs(), path)
		if err != nil {
			return err
		}
		p = &Pin{Path: path, Version: snapshot.Version, snapshot: snapshot, running: &e.running}
		p.mu.Lock()
		defer p.mu.Unlock()
		e.running.Add(1)
		p.detach = context.AfterFunc(e.open, func() { _ = p.Close() }) // only a lock, which ends anyway
		return nil
	})
	return p, err
}

// Bind implements Query. The run takes a lock of its own, and so may outlast the pin.
func (p *Pin) Bind(r *Run) (bind.Relation, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.snapshot == nil {
		return bind.Relation{}, fault.New(fault.UnknownDataset, "the snapshot of %s is closed", p.Path)
	}
	key := fmt.Sprint(p.Path, "\x00", p.Version) // which no path equals
	if r.snapshots[key] == nil {
		same, err := p.snapshot.Reopen(r.fs())
		if err != nil {
			return bind.Relation{}, err
		}
		r.snapshots[key] = same
	}
	return bind.Scan(tableNameOf(p.Path), scan.Dataset(r.snapshots[key])), nil
}

// Close lets later commits remove the version's files. Closing twice does nothing.
func (p *Pin) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.snapshot == nil {
		return nil
	}
	err := p.snapshot.Close()
	p.snapshot = nil
	p.detach()
	p.running.Done()
	return err
}
