package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/colpack/colpack"
	"github.com/mattn/go-runewidth"
)

const (
	maxBars = 200
	// Up to fewPoints, numbers and times read better as the labels of bars than as an axis.
	fewPoints    = 24
	maxPoints    = 50_000
	maxLabelSize = 200
)

// datum is a value as it is spelled and as it is placed. It is NaN where it has no place.
type datum struct {
	text string
	at   float64
}

func datumOf(row colpack.Row, column int) datum {
	text, ok := row.Text(column)
	if !ok {
		return datum{"NULL", math.NaN()}
	}
	d := datum{runewidth.Truncate(colpack.Printable(text), maxLabelSize, "…"), math.NaN()}
	switch v := row.Value(column).(type) {
	case time.Time:
		d.at = float64(v.Unix()) + float64(v.Nanosecond())/1e9
	case time.Duration:
		d.at = v.Seconds()
	case string:
	default:
		if at, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(at, 0) {
			d.at = at
		}
	}
	return d
}

func (d datum) isPlaced() bool { return !math.IsNaN(d.at) }

type point struct{ x, y datum }

// chart draws a result of two columns.
func (a *app) chart(ctx context.Context, frame *colpack.Frame) error {
	var columns []colpack.Column
	var points []point
	for row, err := range frame.Rows(ctx) {
		if err != nil {
			return err
		}
		if columns == nil {
			if columns = row.Columns(); len(columns) != 2 || !kindOf(columns[1]).isNumber() {
				return fmt.Errorf("a chart takes a label and then a number, but the result has %s", listColumns(columns))
			}
		}
		points = append(points, point{datumOf(row, 0), datumOf(row, 1)})
		if len(points) > maxPoints || len(points) > maxBars && !kindOf(columns[0]).hasAxis() {
			return fmt.Errorf("a chart takes up to %d labels, or %d numbers or times; group the rows, or add a LIMIT", maxBars, maxPoints)
		}
	}
	if len(points) == 0 {
		return errors.New("the result has no rows to chart")
	}
	placed := slices.DeleteFunc(slices.Clone(points), func(p point) bool { return !p.x.isPlaced() || !p.y.isPlaced() })
	byX := func(p, q point) int { return cmp.Compare(p.x.at, q.x.at) }
	// Numbers in another order are more likely a ranking of identifiers than an axis.
	isSeries := kindOf(columns[0]) == moment || slices.IsSortedFunc(placed, byX) || len(points) > maxBars

	lines := []string{a.stdout.paint(bold, colpack.Printable(columns[1].Name+" by "+columns[0].Name))}
	if len(points) > fewPoints && isSeries && len(placed) > 0 {
		slices.SortStableFunc(placed, byX)
		lines = append(lines, drawLine(a.stdout, placed)...)
		if missing := len(points) - len(placed); missing > 0 {
			lines = append(lines, "not drawn: "+counted(int64(missing), "row")+" with NULL, NaN or infinity")
		}
	} else {
		lines = append(lines, drawBars(a.stdout, points)...)
	}
	_, err := fmt.Fprintln(a.stdout, strings.Join(lines, "\n"))
	return err
}

// scale places numbers between two ends. It halves them, so that no difference overflows.
type scale struct{ low, high float64 }

// share is 0 at the low end and 1 at the high one.
func (s scale) share(x float64) float64 {
	if s.low/2 == s.high/2 {
		return 0
	}
	return (x/2 - s.low/2) / (s.high/2 - s.low/2)
}

// drawBars draws a bar for each point, from zero to the right or to the left.
func drawBars(s *screen, points []point) (lines []string) {
	var values scale
	labelWidth, valueWidth := 0, 0
	for _, p := range points {
		labelWidth, valueWidth = max(labelWidth, runewidth.StringWidth(p.x.text)), max(valueWidth, len(p.y.text))
		if p.y.isPlaced() {
			values = scale{min(values.low, p.y.at), max(values.high, p.y.at)}
		}
	}
	labelWidth = min(labelWidth, s.width()/3)
	room := float64(max(s.width()-labelWidth-valueWidth-5, 1))
	zero := int(math.Round(values.share(0) * room))
	for _, p := range points {
		bar := ""
		switch length := math.Abs(values.share(p.y.at)-values.share(0)) * room; {
		case p.y.at > 0:
			eighths := max(int(math.Round(length*8)), 1)
			bar = strings.Repeat(" ", zero) + strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
		case p.y.at < 0:
			cells := min(max(int(math.Round(length)), 1), zero)
			bar = strings.Repeat(" ", zero-cells) + strings.Repeat("█", cells)
		}
		label := runewidth.FillRight(runewidth.Truncate(p.x.text, labelWidth, "…"), labelWidth)
		lines = append(lines, strings.TrimRight(fmt.Sprintf("%s  %*s  %s", label, valueWidth, p.y.text, s.paint(cyan, bar)), " "))
	}
	return lines
}
