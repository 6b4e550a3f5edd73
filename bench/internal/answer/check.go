package answer

import (
	"fmt"
	"os"
	"slices"

	"github.com/colpack/colpack/bench/internal/duck"
)

// maxReorderedBytes bounds the results that are loaded to allow for another
// order. Larger ones must agree row by row.
const maxReorderedBytes = 1 << 30

// Mismatch is the error for a wrong answer.
type Mismatch string

func (m Mismatch) Error() string { return "wrong answer: " + string(m) }

// Check compares our CSV result for a query with DuckDB's, allowing for the
// order that the query leaves open. It asks DuckDB again only if there are ties.
func Check(db *duck.DB, query, oursPath, duckPath string) error {
	t, err := db.Tolerances(query)
	if err != nil {
		return err
	}
	mismatch := CheckInOrder(t, oursPath, duckPath)
	if info, err := os.Stat(duckPath); mismatch == nil || err != nil || info.Size() > maxReorderedBytes {
		return mismatch
	}
	got, err := Read(oursPath)
	if err != nil {
		return err
	}
	want, err := Read(duckPath)
	if err != nil {
		return err
	}
	tail := parseTail(query)
	if !tail.ordered && !tail.limited {
		return tolerances(t).sameRows(got, want)
	}
	if len(got) != len(want) {
		return Mismatch(fmt.Sprintf("%d rows, want %d", len(got), len(want)))
	}
	groups, err := tail.tieGroups(db, t, oursPath+".ties")
	if err != nil {
		return err
	}
	if !tolerances(t).drawnFrom(got, groups, tail.offset) {
		return mismatch
	}
	return nil
}

// CheckInOrder compares two CSV files row by row, in constant memory.
func CheckInOrder(t []float64, oursPath, duckPath string) error {
	ours, err := openRows(oursPath)
	if err != nil {
		return err
	}
	defer ours.Close()
	theirs, err := openRows(duckPath)
	if err != nil {
		return err
	}
	defer theirs.Close()
	for n := 1; ; n++ {
		got, err := ours.next()
		if err != nil {
			return err
		}
		want, err := theirs.next()
		if err != nil || got == nil && want == nil {
			return err
		}
		if tolerances(t).compare(got, want) != 0 {
			return Mismatch(fmt.Sprintf("row %d is (%.400s), want (%.400s)", n, got, want))
		}
	}
}

func (t tolerances) sameRows(got, want []Row) error {
	extra, missing := t.surplus(got, want), t.surplus(want, got)
	if len(extra)+len(missing) == 0 {
		return nil
	}
	text := fmt.Sprintf("%d rows, want %d", len(got), len(want))
	if len(extra) > 0 {
		text += fmt.Sprintf("; %d extra, such as (%.400s)", len(extra), extra[0])
	}
	if len(missing) > 0 {
		text += fmt.Sprintf("; %d missing, such as (%.400s)", len(missing), missing[0])
	}
	return Mismatch(text)
}

// surplus returns the rows of a that have no partner in b. It sorts both.
func (t tolerances) surplus(a, b []Row) []Row {
	slices.SortFunc(a, t.compare)
	slices.SortFunc(b, t.compare)
	var rows []Row
	for _, row := range a {
		for len(b) > 0 && t.compare(b[0], row) < 0 {
			b = b[1:]
		}
		if len(b) > 0 && t.compare(b[0], row) == 0 {
			b = b[1:]
		} else {
			rows = append(rows, row)
		}
	}
	return rows
}

// drawnFrom reports whether rows can be the slice at offset of the groups laid
// end to end, each in some order.
func (t tolerances) drawnFrom(rows []Row, groups [][]Row, offset int) bool {
	for _, group := range groups {
		skipped := min(offset, len(group))
		offset -= skipped
		n := min(len(group)-skipped, len(rows))
		if n > 0 && len(t.surplus(rows[:n], group)) > 0 {
			return false
		}
		rows = rows[n:]
	}
	return len(rows) == 0
}
