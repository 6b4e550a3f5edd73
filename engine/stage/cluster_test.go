package stage

import (
	"context"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/internal/vector"
)

// cluster runs the tasks of a query one by one, beside an engine that gives the answers of one machine.
type cluster struct {
	*Worker
	local  *engine.Engine
	dir    string
	tables map[string]string
}

func newCluster(t *testing.T, memoryBytes int64, settings tuning.Settings) *cluster {
	c := &cluster{
		Worker: NewWorker(Resources{MemoryBytes: memoryBytes, Threads: 2, SpillFolder: t.TempDir(), Settings: settings}),
		local:  engine.New(engine.Options{MemoryBytes: 1 << 28, Workers: 2, SpillFolder: t.TempDir(), TrustSQL: true}),
		dir:    t.TempDir(), tables: map[string]string{},
	}
	t.Cleanup(func() {
		check(t, c.local.Close())
		check(t, c.store.Close())
		if held := c.Budget.Held(); held != 0 {
			t.Errorf("%d bytes are still held", held)
		}
		c.Budget.Close()
	})
	return c
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, text string) engine.Query {
	t.Helper()
	query, err := sql.ParseQuery(text)
	check(t, err)
	return engine.SQL{Query: query}
}

// addTable stores a query's rows in about six chunks.
func (c *cluster) addTable(t *testing.T, name, query string) {
	t.Helper()
	rows, err := c.local.Collect(t.Context(), parse(t, query), nil)
	check(t, err)
	defer rows.Close()
	path, account := filepath.Join(c.dir, name+engine.DatasetExtension), c.local.Budget.NewAccount("a table")
	defer account.Close()
	w, err := dataset.Create(t.Context(), path, rows.Schema, dataset.WriteOptions{Mode: dataset.Overwrite, Workers: 1, Account: account, ChunkRows: 1 + int(rows.Rows/6)})
	check(t, err)
	defer w.Close()
	for b, err := range c.local.Batches(t.Context(), rows) {
		check(t, err)
		check(t, w.Write(b.Batch))
	}
	check(t, w.Commit())
	c.tables[name] = path
	c.local.Register(name, engine.Dataset{Path: path})
}

// runStages runs every stage but the last, and passes each task of that to last. Each stage is
// planned anew, and packets arrive in any order.
func (c *cluster) runStages(ctx context.Context, launched *Plan, last func(Task) error) error {
	job, err := launched.Job()
	if err != nil {
		return err
	}
	p, err := c.Resume(ctx, job)
	if err != nil {
		return err
	}
	defer p.Close()
	sent, random := make([][]Packet, len(p.Stages)), rand.New(rand.NewPCG(1, 2))
	for i, s := range p.Stages {
		for number := range s.Tasks {
			var packets []Packet
			for _, in := range s.Inputs {
				for _, packet := range sent[in.Stage] {
					if in.Broadcast || in.FirstTask+packet.Partition() == number {
						packets = append(packets, packet)
					}
				}
			}
			random.Shuffle(len(packets), func(i, j int) { packets[i], packets[j] = packets[j], packets[i] })
			if task := (Task{s, number, slices.Values(packets)}); i == len(p.Stages)-1 {
				err = last(task)
			} else {
				err = c.Send(ctx, task, func(packet Packet) error {
					sent[i] = append(sent[i], packet)
					return nil
				})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// answer gives the rows of a plan as CSV.
func (c *cluster) answer(ctx context.Context, p *Plan) (string, error) {
	rows, err := c.local.NewTable(ctx, p.Schema, func(emit func(*vector.Batch) error) error {
		return c.runStages(ctx, p, func(t Task) error { return c.Emit(ctx, t, emit) })
	})
	if err != nil {
		return "", err
	}
	defer rows.Close()
	return c.csv(ctx, rows)
}

func (c *cluster) query(ctx context.Context, text string, grain Grain) (rows, stages string, err error) {
	p, err := c.Plan(ctx, Query{SQL: text, Tables: c.tables, Grain: grain})
	if err != nil {
		return "", "", err
	}
	defer p.Close()
	rows, err = c.answer(ctx, p)
	return rows, p.Explain(), err
}

func (c *cluster) csv(ctx context.Context, q engine.Query) (string, error) {
	var text strings.Builder
	_, err := c.local.WriteTo(ctx, q, &text, engine.WriteOptions{Format: "csv", NoHeader: true})
	return text.String(), err
}

func sortLines(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

// These divide even a few rows among tasks. The second shuffles both sides of every join with keys.
var (
	fine     = Grain{TaskRows: 1, MaxTasks: 3}
	shuffled = Grain{TaskRows: 1, MaxTasks: 4, BroadcastBytes: 1}
)
