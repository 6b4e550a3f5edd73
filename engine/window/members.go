package window

import (
	"math/bits"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/unwind"
)

// members is which of some sorted rows are in a frame.
//
// A row that can come and go has a slot, and the slots are in the rows' order.
// Where rows count by value, all with one value share a slot. A row without a
// slot is always a member.
type members struct {
	account    *memory.Account
	distinct   bool // each value is a member once
	tracksMode bool

	count   int
	leaves  int
	sums    []int32 // a Fenwick tree of the slots that are members
	repeats []int64 // for each slot, its rows; for a mode, a tree of maxima above those
	// rows is the row of each slot. It is nil where slot i is row i.
	rows []int
	// The most frequent of the values without a slot.
	fixedMode    int
	fixedRepeats int64
}

// slotBytes is the most memory that one leaf takes, with the entry that leads to it.
const slotBytes = 32

func leavesFor(slots int) int { return 1 << bits.Len(uint(slots)) }

func (s *members) byValue() bool { return s.distinct || s.tracksMode }

func (s *members) free() {
	memory.Free(s.account, s.sums)
	memory.Free(s.account, s.repeats)
	memory.Free(s.account, s.rows)
	*s = members{account: s.account, distinct: s.distinct, tracksMode: s.tracksMode}
}

// allocate makes empty slots, after free. If they are sparse, the caller gives each its row.
func (s *members) allocate(slots int, sparse bool) {
	s.leaves = leavesFor(slots)
	if !s.tracksMode {
		s.sums = unwind.Must(memory.AllocZero[int32](s.account, s.leaves))
	}
	if s.byValue() {
		s.repeats = unwind.Must(memory.AllocZero[int64](s.account, 2*s.leaves))
	}
	if sparse {
		s.rows = unwind.Must(memory.Alloc[int](s.account, s.leaves))
		for i := range s.rows {
			s.rows[i] = farthest
		}
	}
}

// fix adds a row without a slot, which stands for so many with its value.
func (s *members) fix(row int, repeats int64) {
	if s.count++; repeats > s.fixedRepeats {
		s.fixedMode, s.fixedRepeats = row, repeats
	}
}

// change adds rows to a slot, or takes them away.
func (s *members) change(slot int, by int64) {
	if s.byValue() {
		node := s.leaves + slot
		before := s.repeats[node]
		s.repeats[node] += by
		if s.tracksMode {
			for node /= 2; node > 0; node /= 2 {
				s.repeats[node] = max(s.repeats[2*node], s.repeats[2*node+1])
			}
			return
		}
		by = min(before+by, 1) - min(before, 1)
	}
	s.count += int(by)
	for at := slot + 1; by != 0 && at < len(s.sums); at += at & -at {
		s.sums[at] += int32(by)
	}
}

// nth is the member that has k below it.
func (s *members) nth(k int) int {
	if s.rows != nil {
		return s.nthSparse(k)
	}
	slot, left := 0, int32(k)
	for step := s.leaves / 2; step > 0; step /= 2 {
		below := s.sums[slot+step]
		passes := (below - left - 1) >> 31 // all ones if below <= left
		slot, left = slot+step&int(passes), left-below&passes
	}
	return slot
}

// nthSparse is k plus the empty slots that come before the answer.
func (s *members) nthSparse(k int) int {
	passed, empty := 0, 0
	for step := s.leaves / 2; step > 0; step /= 2 {
		if more := empty + step - int(s.sums[passed+step]); s.rows[passed+step-1]+1-more <= k {
			passed, empty = passed+step, more
		}
	}
	return k + empty
}

// mode is the least of the most frequent values, or noRow.
func (s *members) mode() int {
	most := s.repeats[1]
	if most == 0 && s.fixedRepeats == 0 {
		return noRow
	}
	node := 1
	for node < s.leaves {
		if node *= 2; s.repeats[node] < s.repeats[node+1] {
			node++
		}
	}
	row := node - s.leaves
	if s.rows != nil {
		row = s.rows[row]
	}
	if s.fixedRepeats > most || s.fixedRepeats == most && s.fixedMode < row {
		return s.fixedMode
	}
	return row
}
