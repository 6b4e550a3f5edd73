package colpack_test

import (
	"bufio"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/colpack/colpack"
)

var kills = flag.Int("kills", 9, "how many processes TestKills kills")

// lane is the rows of a dataset that one process at a time changes, in numbered steps.
type lane struct {
	db     *colpack.DB
	folder string
	id     int
}

func (l lane) path() string   { return filepath.Join(l.folder, "t.colpack") }
func (l lane) export() string { return filepath.Join(l.folder, fmt.Sprint(l.id, ".parquet")) }

func (l lane) rows(step int) *colpack.Frame {
	return l.db.SQL("select $1::bigint as lane, $2::bigint as step, i from range(1000) t(i)", l.id, step)
}

// take does one step of a cycle: replace, append, append, delete. Between them it compacts and exports.
func (l lane) take(t *testing.T, step int) {
	d, err := l.db.Dataset(l.path())
	succeed(t, err)
	switch mine := fmt.Sprint("lane = ", l.id); step % 4 {
	case 0:
		_, err = l.rows(step).Write(t.Context(), l.path(), colpack.WriteOptions{ReplaceWhere: mine})
	case 1, 2:
		_, err = l.rows(step).Write(t.Context(), l.path(), colpack.WriteOptions{Append: true})
	case 3:
		_, err = d.Compact(t.Context())
		succeed(t, err)
		_, err = l.rows(0).Write(t.Context(), l.export(), colpack.WriteOptions{Overwrite: true})
		succeed(t, err)
		_, err = d.Delete(t.Context(), mine+" and step < ?", step-1)
	}
	succeed(t, err)
}

// reached gives the last step taken, or an error if the rows are not exactly those after some step.
func (l lane) reached(t *testing.T, path string) (int, error) {
	got, err := answerOf(t, l.db.SQL("select step, count(*), sum(i) from '"+path+"' where lane = ? group by step order by step", l.id))
	var first int
	_, _ = fmt.Sscan(got, &first)
	want := ""
	for step := first; err == nil && step <= first|2; step++ {
		if want += fmt.Sprintln(step, "| 1000 | 499500"); got == want && first%2 == 0 {
			return step + first%4/2, nil // a delete leaves only the step before it
		}
	}
	return 0, fmt.Errorf("lane %d of %s has the rows %q: %w", l.id, path, got, err)
}

const laneVariable = "COLPACK_TEST_LANE"

// TestKills kills writers at random moments, while others write and read. Each must have made its
// last change wholly or not at all, and lost none that it reported. The next ones clean up.
func TestKills(t *testing.T) {
	if testing.Short() {
		t.Skip("starts processes")
	}
	db := openDB(t, colpack.Options{TrustSQL: true, Threads: 2})
	if task := os.Getenv(laneVariable); task != "" {
		l, step := lane{db: db}, 0
		_, err := fmt.Sscanf(task, "%q %d %d", &l.folder, &l.id, &step)
		for succeed(t, err); ; l.take(t, step) {
			fmt.Println(step) // which ends the process if its parent has gone
			step++
		}
	}
	var lanes [3]lane
	var reported [len(lanes)]atomic.Int64
	folder := t.TempDir()
	for id := range lanes {
		lanes[id] = lane{db, folder, id}
		_, err := lanes[id].rows(0).Write(t.Context(), lanes[id].path(), colpack.WriteOptions{Append: true})
		succeed(t, err)
	}
	var writers sync.WaitGroup
	var killed, unreported, reads atomic.Int64
	for id, l := range lanes {
		writers.Go(func() {
			rng, span := rand.New(rand.NewPCG(1, uint64(id))), 20*time.Millisecond
			for !t.Failed() && killed.Add(1) <= int64(*kills) {
				first := int(reported[id].Load())
				err := l.runUntilKilled(&reported[id], time.Duration(rng.Int64N(int64(span))))
				step, readErr := l.reached(t, l.path())
				done := int(reported[id].Swap(int64(step)))
				if unreported.Add(int64(step - done)); err != nil || readErr != nil || step != done && step != done+1 {
					t.Errorf("lane %d reported step %d and reached %d: %v, %v", id, done, step, err, readErr)
				}
				if _, err := l.reached(t, l.export()); err != nil && step >= 3 {
					t.Error(err)
				}
				// On any machine, about half of the processes get through a step.
				if span = span * 4 / 5; step == first {
					span = min(span*25/16, time.Second)
				}
			}
		})
	}
	finished := make(chan struct{})
	go func() { writers.Wait(); close(finished) }()
	for reading := true; reading; {
		id := int(reads.Add(1)) % len(lanes)
		done := int(reported[id].Load())
		if step, err := lanes[id].reached(t, lanes[id].path()); err != nil || step < done {
			t.Errorf("a reader saw step %d after %d: %v", step, done, err)
		}
		select {
		case <-finished:
			reading = false
		case <-time.After(3 * time.Millisecond):
		}
	}
	t.Logf("%d kills, %d of them between a commit and its report; %d changes; %d reads meanwhile",
		*kills, unreported.Load(), reported[0].Load()+reported[1].Load()+reported[2].Load(), reads.Load())

	d, err := db.Dataset(lanes[0].path())
	succeed(t, err, d.Verify(t.Context()))
	for _, l := range lanes {
		_, err := l.rows(0).Write(t.Context(), l.export(), colpack.WriteOptions{Overwrite: true})
		succeed(t, err, os.Remove(l.export()))
	}
	wantNoLeavings(t, db, folder)
}

// runUntilKilled has a process take the steps after the reported one.
func (l lane) runUntilKilled(reported *atomic.Int64, lifetime time.Duration) error {
	process := exec.Command(os.Args[0], "-test.run=^TestKills$")
	process.Env = append(os.Environ(), fmt.Sprintf("%s=%q %d %d", laneVariable, l.folder, l.id, reported.Load()))
	process.Stderr = os.Stderr
	out, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return err
	}
	var complaints []string
	var timer *time.Timer
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var step int64
		if _, err := fmt.Sscan(lines.Text(), &step); err != nil {
			complaints = append(complaints, lines.Text())
		} else if reported.Store(step); timer == nil {
			timer = time.AfterFunc(lifetime, func() { _ = process.Process.Kill() })
		}
	}
	if err := process.Wait(); complaints != nil || timer == nil || timer.Stop() {
		return fmt.Errorf("the writer ended by itself with %w: %s", err, strings.Join(complaints, "\n"))
	}
	return nil
}
