package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

const lineChartRows = 12

// canvas is rows of Braille characters, each two dots wide and four high.
type canvas [lineChartRows][]rune

// set marks a dot, counted from the top left.
func (c *canvas) set(x, y int) {
	const blank = '⠀'
	c[y/4][x/2] = max(c[y/4][x/2], blank) | [2][4]rune{{0x01, 0x02, 0x04, 0x40}, {0x08, 0x10, 0x20, 0x80}}[x%2][y%4]
}

// drawLine joins points that ascend in x, and labels the ends of both axes.
func drawLine(s *screen, points []point) (lines []string) {
	byY := func(p, q point) int { return cmp.Compare(p.y.at, q.y.at) }
	first, last := points[0].x, points[len(points)-1].x
	bottom, top := slices.MinFunc(points, byY).y, slices.MaxFunc(points, byY).y
	margin := max(len(bottom.text), len(top.text))
	width := max(s.width()-margin-3, 10)

	var c canvas
	for i := range c {
		c[i] = slices.Repeat([]rune{' '}, width)
	}
	place := func(p point) (x, y float64) {
		return scale{first.at, last.at}.share(p.x.at) * float64(2*width-1), (1 - scale{bottom.at, top.at}.share(p.y.at)) * (4*lineChartRows - 1)
	}
	for i, p := range points {
		x0, y0 := place(points[max(i-1, 0)])
		x1, y1 := place(p)
		steps := math.Ceil(max(x1-x0, math.Abs(y1-y0), 1))
		for step := 0.0; step <= steps; step++ {
			c.set(int(math.Round(x0+(x1-x0)*step/steps)), int(math.Round(y0+(y1-y0)*step/steps)))
		}
	}

	for i, row := range c {
		label, axis := "", "│"
		switch i {
		case 0:
			label, axis = top.text, "┤"
		case lineChartRows - 1:
			label, axis = bottom.text, "┤"
		}
		lines = append(lines, fmt.Sprintf("%*s %s%s", margin, label, axis, s.paint(cyan, strings.TrimRight(string(row), " "))))
	}
	return append(lines,
		fmt.Sprintf("%*s └%s", margin, "", strings.Repeat("─", width)),
		fmt.Sprintf("%*s  %s %*s", margin, "", first.text, max(width-len(first.text)-1, 0), last.text))
}
