package display

import "slices"

const (
	gap      = "  "
	ellipsis = "…"
	// leastTextWidth is how far a text, name or type is cut before columns are left out.
	leastTextWidth = 14
)

// column is how one column of the result is laid out.
type column struct {
	index                   int // in the result, or leftOut
	isNumber, mayCut        bool
	headerWidth, valueWidth int
	width                   int
}

// leftOut is the index of the column that stands for those that do not fit.
const leftOut = -1

func (c column) fullWidth() int { return max(c.headerWidth, c.valueWidth) }

func (c column) leastWidth() int {
	if least := min(c.fullWidth(), leastTextWidth); c.mayCut || least > c.valueWidth {
		return least
	}
	return c.valueWidth
}

// fit chooses the columns that a screen of some width has room for, and sets their widths.
func fit(columns []column, screenWidth int) []column {
	room := screenWidth + len(gap)
	for i := range columns {
		columns[i].width = columns[i].leastWidth()
		room -= columns[i].width + len(gap)
	}
	if room < 0 && len(columns) > 1 {
		columns, room = outermost(columns, screenWidth)
	}
	for grew := true; grew; {
		grew = false
		for i := range columns {
			if c := &columns[i]; room > 0 && c.width < c.fullWidth() {
				c.width, room, grew = c.width+1, room-1, true
			}
		}
	}
	return columns
}

// outermost takes columns from both ends in turn while they fit, and gives the room that is left.
func outermost(columns []column, screenWidth int) (kept []column, room int) {
	marker := column{index: leftOut, width: 1}
	room = screenWidth - marker.width - columns[0].width - len(gap)
	left, right := 1, len(columns)
	for {
		needs := func(i int) int { return columns[i].width + len(gap) }
		leftFits, rightFits := needs(left) <= room, needs(right-1) <= room
		switch {
		case rightFits && (len(columns)-right < left || !leftFits):
			room -= needs(right - 1)
			right--
		case leftFits:
			room -= needs(left)
			left++
		default:
			return slices.Concat(columns[:left], []column{marker}, columns[right:]), room
		}
	}
}
