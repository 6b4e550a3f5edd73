package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/colpack/colpack"
	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	"github.com/schollz/progressbar/v3"
)

const (
	progressDelay    = 500 * time.Millisecond // a shorter job shows nothing
	progressInterval = 200 * time.Millisecond
	clearLine        = "\r\x1b[K"
)

// progress keeps a line at the foot of a terminal that tells how far a job is.
type progress struct {
	out   io.Writer
	width func() int

	mu        sync.Mutex
	drawn     bool
	lastWrite time.Time // of anything else on the terminal
	blocked   bool      // that write did not end its line, or went to another program
	latest    colpack.Progress
	started   time.Time // the pass that latest is of
	bar       *progressbar.ProgressBar
}

// newProgress draws on stderr, and makes way for whatever either screen writes to the terminal.
func newProgress(stdout, stderr *screen) *progress {
	p := &progress{out: stderr.Writer, width: stderr.width}
	for _, s := range []*screen{stdout, stderr} {
		if s.isTerminal() || s.isPipe() {
			s.Writer = aboveProgress{p, s.Writer, s.isPipe()}
		}
	}
	return p
}

// during shows the progress of the queries that work runs under its context. p may be nil.
func (p *progress) during(ctx context.Context, work func(context.Context) error) error {
	if p == nil {
		return work(ctx)
	}
	start, done := time.Now(), make(chan struct{})
	p.restart()
	var drawing sync.WaitGroup
	defer drawing.Wait()
	defer close(done)
	drawing.Go(func() {
		for wait := progressDelay; ; wait = progressInterval {
			select {
			case <-time.After(wait):
				p.draw(time.Since(start))
			case <-done:
				p.mu.Lock()
				defer p.mu.Unlock()
				p.clear()
				return
			}
		}
	})
	return work(colpack.WithProgress(ctx, p.update))
}

func (p *progress) restart() { p.latest, p.started, p.bar = colpack.Progress{}, time.Now(), nil }

func (p *progress) update(now colpack.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.Done < p.latest.Done || p.latest.Total == 0 {
		p.restart()
	}
	p.latest = now
}

func (p *progress) draw(elapsed time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.blocked && time.Since(p.lastWrite) >= progressDelay {
		fmt.Fprint(p.out, clearLine, runewidth.Truncate(p.line(elapsed), p.width()-1, ""))
		p.drawn = true
	}
}

func (p *progress) line(elapsed time.Duration) string {
	done, total := p.latest.Done, p.latest.Total
	switch elapsed = elapsed.Round(time.Second); done {
	case 0:
		return fmt.Sprint("working, ", elapsed)
	case total:
		return fmt.Sprintf("read %s rows; working, %s", brief(float64(done)), elapsed)
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(io.Discard), progressbar.OptionSetWidth(20),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false))
	}
	p.bar.ChangeMax64(total)
	_ = p.bar.Set64(done) // it fails only past the total
	rate := float64(done) / time.Since(p.started).Seconds()
	left := time.Duration(float64(total-done)/rate+1) * time.Second
	return fmt.Sprintf("%s  %s rows, %s rows/s, %s left", strings.TrimSpace(p.bar.String()), brief(float64(done)), brief(rate), left)
}

// brief is a number such as 1.2M.
func brief(n float64) string { return strings.ReplaceAll(humanize.SIWithDigits(n, 1, ""), " ", "") }

func (p *progress) clear() {
	if p.drawn {
		fmt.Fprint(p.out, clearLine)
		p.drawn = false
	}
}

// aboveProgress takes the line of progress away before it writes.
type aboveProgress struct {
	progress *progress
	out      io.Writer
	isPipe   bool // to a program that may use the terminal itself, as a pager does
}

func (w aboveProgress) Write(text []byte) (int, error) {
	p := w.progress
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(text) > 0 {
		p.clear()
		p.lastWrite, p.blocked = time.Now(), w.isPipe || text[len(text)-1] != '\n'
	}
	return w.out.Write(text)
}
