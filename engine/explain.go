package engine

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/exec"
	"github.com/colpack/colpack/engine/plan"
	"github.com/dustin/go-humanize"
)

// Explain gives the optimized plan of q, a step a line. With analyze, it executes the plan and
// adds what each step did.
func (e *Engine) Explain(ctx context.Context, q Query, analyze bool) (text string, err error) {
	err = e.do(ctx, func(r *Run) error {
		text, err = r.explain(q, analyze)
		return err
	})
	return text, err
}

func (r *Run) explain(q Query, analyze bool) (text string, err error) {
	if analyze {
		err = r.attempt(q, restarts, func(p prepared) (err error) {
			text, err = r.analyze(p.root)
			return err
		})
		return text, err
	}
	err = r.attempt(q, explains, func(p prepared) (err error) {
		text = plan.Explain(p.root, func(n plan.Node) string {
			s, ok := n.(*plan.Scan)
			if !ok {
				return ""
			}
			chunks, skipped, countErr := exec.CountChunks(r.ctx, s, r.options(nil))
			err = cmp.Or(err, countErr)
			return chunksNote(chunks, skipped)
		})
		return err
	})
	return text, err
}

func (r *Run) analyze(root plan.Node) (string, error) {
	profile, start := &exec.Profile{}, time.Now()
	if err := exec.Run(r.ctx, root, r.options(profile), discard); err != nil {
		return "", err
	}
	elapsed := time.Since(start)
	text := plan.ExplainBeside(root, shareOfTime(profile), func(n plan.Node) string {
		step, ran := profile.Step(n)
		if !ran {
			return "not run"
		}
		note := fmt.Sprintf("rows=%d time=%s memory=%s spilled=%s", step.Rows, milliseconds(step.Time), size(step.PeakBytes), size(step.SpilledBytes))
		if step.Method != "" {
			note += fmt.Sprintf(" method=%q", step.Method)
		}
		return strings.TrimSpace(chunksNote(step.Chunks, step.SkippedChunks) + " " + note)
	})
	return text + "total: " + milliseconds(elapsed) + "\n", nil
}

// shareOfTime makes a margin that shows each step's part of the workers' time, as a number and a bar.
func shareOfTime(profile *exec.Profile) func(plan.Node) string {
	const barWidth = 5
	total := max(profile.Time(), 1)
	return func(n plan.Node) string {
		step, _ := profile.Step(n)
		share, percent := float64(step.Time)/float64(total), ""
		if share >= 0.005 {
			percent = fmt.Sprintf("%.0f%%", 100*share)
		}
		return fmt.Sprintf("%4s %-*s ", percent, barWidth, strings.Repeat("█", int(share*barWidth+0.5)))
	}
}

func chunksNote(chunks, skipped int64) string {
	if chunks == 0 {
		return ""
	}
	return fmt.Sprintf("chunks=%d skipped=%d", chunks, skipped)
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1fms", d.Seconds()*1000) }

func size(bytes int64) string { return strings.ReplaceAll(humanize.Bytes(uint64(bytes)), " ", "") }

// explanation has a row for each line of a plan.
type explanation struct {
	of      Query
	analyze bool
}

func (x explanation) Bind(r *Run) (bind.Relation, error) {
	text, err := r.explain(x.of, x.analyze)
	var rows [][]string
	for line := range strings.Lines(text) {
		rows = append(rows, []string{strings.TrimSuffix(line, "\n")})
	}
	return textRows([]string{"plan"}, rows), err
}
