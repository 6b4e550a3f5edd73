package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"strings"
	"time"
)

// report prints a Markdown table a row at a time, and counts failures.
type report struct {
	timings  []timing
	remarks  []string
	failures int
}

type timing struct {
	name       string
	duck, ours time.Duration
}

// ratio is how many times as fast as DuckDB we are.
func (t timing) ratio() float64 { return float64(t.duck) / float64(t.ours) }

func (r *report) header(more ...string) {
	printCells("", append([]string{"DuckDB ms", "colpack ms", "ratio"}, more...))
	fmt.Println("| " + strings.Repeat("-", 22) + " |" + strings.Repeat(" -------------: |", 3+len(more)))
}

// row takes zero for DuckDB's time where it did not finish.
func (r *report) row(name string, duck, ours time.Duration, more ...string) {
	cells := []string{"-", milliseconds(ours), ""}
	if t := (timing{name, duck, ours}); duck > 0 {
		r.timings = append(r.timings, t)
		cells[0], cells[2] = milliseconds(duck), fmt.Sprintf("%.2f", t.ratio())
	}
	printCells(name, append(cells, more...))
}

func printCells(name string, cells []string) {
	fmt.Printf("| %-22s |", name)
	for _, cell := range cells {
		fmt.Printf(" %14s |", cell)
	}
	fmt.Println()
}

// note reports err, if there is one.
func (r *report) note(name string, err error) {
	if err != nil {
		r.failures++
		fmt.Printf("FAIL %s: %v\n", name, err)
	}
}

func (r *report) err() error {
	if r.failures > 0 {
		return fmt.Errorf("%d failed", r.failures)
	}
	return nil
}

func (r *report) geometricMean() float64 {
	var logs float64
	for _, t := range r.timings {
		logs += math.Log(t.ratio())
	}
	return math.Exp(logs / float64(len(r.timings)))
}

func (r *report) summary() {
	if len(r.timings) == 0 {
		return
	}
	var total timing
	worst := r.timings[0]
	for _, t := range r.timings {
		total.duck += t.duck
		total.ours += t.ours
		if t.ratio() < worst.ratio() {
			worst = t
		}
	}
	fmt.Printf("\ngeometric mean of %d: %.2fx; worst: %.2fx (%s); in total: DuckDB %s ms, colpack %s ms\n",
		len(r.timings), r.geometricMean(), worst.ratio(), worst.name, milliseconds(total.duck), milliseconds(total.ours))
	for _, remark := range r.remarks {
		fmt.Println(remark)
	}
}

// chart draws each ratio as a bar from 1x, on a logarithmic scale.
func (r *report) chart(title string) []byte {
	const width, top, rowHeight, level, doubling = 760, 56, 18, 330, 80
	x := func(ratio float64) float64 { return level + doubling*min(max(math.Log2(ratio), -2), 4.5) }
	bottom := top + rowHeight*len(r.timings)
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="white"/>
<text x="10" y="20" font-size="14">Times as fast as DuckDB: %s (geometric mean %.2fx)</text>
`, width, bottom+10, html.EscapeString(title), r.geometricMean())
	for ratio := 0.25; ratio <= 16; ratio *= 2 {
		fmt.Fprintf(&svg, `<path d="M%.0f %dV%d" stroke="#ccc"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle">%gx</text>`+"\n",
			x(ratio), top, bottom, top-8, ratio)
	}
	for i, t := range r.timings {
		y, end, colour := top+rowHeight*i+rowHeight/2, x(t.ratio()), "#2b6cb0"
		if t.ratio() < 1 {
			colour = "#c05621"
		}
		fmt.Fprintf(&svg, `<text x="10" y="%d">%s</text><path d="M%d %dH%.1f" stroke="%s" stroke-width="12"/><text x="%.1f" y="%[1]d">%.2[8]f</text>`+"\n",
			y+4, html.EscapeString(t.name), level, y, end, colour, max(end, level)+5, t.ratio())
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}

func milliseconds(d time.Duration) string {
	return fmt.Sprintf("%.1f", d.Seconds()*1000)
}

func megabytes(bytes int64) string {
	return fmt.Sprintf("%.1f", float64(bytes)/1e6)
}
