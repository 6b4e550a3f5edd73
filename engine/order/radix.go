package order

import (
	"math"
	"math/bits"

	"github.com/colpack/colpack/internal/rows"
)

// A key is read as a series of 64-bit digits: its words, then its tail seven
// bytes at a time, then its position. Sorting takes the leading bits in which
// one digit varies, only as many as should tell the rows apart, packs them with
// each row's index, and sorts those entries. Rows that still tie go round again.

const (
	maxPassBits      = 11
	maxInsertionRows = 32
	// spareBits more than it takes to number the rows leave few ties.
	spareBits = 3

	tailDigitBytes = 7
	positionDigit  = math.MaxInt
)

// radixSorter holds the counts of a pass.
type radixSorter struct {
	layout *Layout
	counts []uint32
}

// sort orders rows that are equal before the given digit. It uses entries and
// spare, which are as long as at.
func (s *radixSorter) sort(at []rows.Row, entries, spare []uint64, digit int) {
	var lo, hi uint64
	var ascends bool
	for ; ; digit = s.after(digit, lo) {
		if digit >= s.layout.keyWords && !s.layout.hasTail() {
			digit = positionDigit
		}
		s.load(entries, at, digit)
		if lo, hi, ascends = survey(entries); ascends && digit == positionDigit {
			return
		}
		if lo != hi {
			break
		}
	}
	indexBits, dropped := 0, 0
	if !ascends {
		indexBits, dropped = s.sortEntries(at, entries, spare, lo, hi)
	} else {
		lo = 0
	}
	for end := 1; end < len(at); end++ {
		if (entries[end]^entries[end-1])>>(indexBits&63) != 0 {
			continue
		}
		start, tied := end-1, entries[end]>>indexBits
		for end < len(at) && entries[end]>>(indexBits&63) == tied {
			end++
		}
		next := digit
		if dropped == 0 {
			next = s.after(digit, tied+lo)
		}
		s.sort(at[start:end], entries[start:end], spare[start:end], next)
	}
}

// after is the next digit of rows that have the given value in this one.
func (s *radixSorter) after(digit int, value uint64) int {
	if digit >= s.layout.keyWords && uint8(value) <= tailDigitBytes {
		return positionDigit
	}
	return digit + 1
}

func (s *radixSorter) load(digits []uint64, at []rows.Row, digit int) {
	l := s.layout
	digits = digits[:len(at)]
	if digit < l.keyWords || digit == positionDigit {
		word := min(digit, l.keyWords)
		for i, r := range at {
			digits[i] = uint64(*r.Word(word))
		}
		return
	}
	// The last byte of a digit is how many bytes are left, up to one too many.
	offset := (digit - l.keyWords) * tailDigitBytes
	for i, r := range at {
		rest := l.Shape.FirstText(r)[offset:]
		digits[i] = bigEndian(rest)&^0xff | uint64(min(len(rest), tailDigitBytes+1))
	}
}

func survey(digits []uint64) (lo, hi uint64, ascends bool) {
	lo, hi = digits[0], digits[0]
	var descents uint64
	for _, d := range digits[1:] {
		_, below := bits.Sub64(d, hi, 0)
		lo, hi, descents = min(lo, d), max(hi, d), descents|below
	}
	return lo, hi, descents == 0
}

// sortEntries orders the rows by the leading bits of their digits less lo, and
// leaves those bits in entries, above an index. It reports how many it dropped.
func (s *radixSorter) sortEntries(at []rows.Row, entries, spare []uint64, lo, hi uint64) (indexBits, dropped int) {
	indexBits = bits.Len(uint(len(at) - 1))
	spanBits := bits.Len64(hi - lo)
	keyBits, passes := min(spanBits, 64-indexBits), 0
	if len(at) > maxInsertionRows {
		passBits := min(indexBits+1, maxPassBits)
		passes = (min(keyBits, indexBits+spareBits) + passBits - 1) / passBits
		keyBits = min(keyBits, passes*passBits)
	}
	dropped = spanBits - keyBits
	// An odd number of passes starts in spare, so as to end in entries.
	from, to := entries, spare
	if passes%2 == 1 {
		from, to = spare, entries
	}
	for i, d := range entries {
		from[i] = (d-lo)>>(dropped&63)<<(indexBits&63) | uint64(i)
	}
	if passes == 0 {
		insertionSort(entries)
	}
	for shift := indexBits; passes > 0; passes-- {
		width := (indexBits + keyBits - shift) / passes
		s.pass(to, from, shift, width)
		from, to, shift = to, from, shift+width
	}
	indexMask := uint64(1)<<indexBits - 1
	for i, e := range entries {
		spare[i] = uint64(at[e&indexMask])
	}
	for i, r := range spare {
		at[i] = rows.Row(r)
	}
	return indexBits, dropped
}

// pass is a stable sort by width bits, from bit shift up.
func (s *radixSorter) pass(to, from []uint64, shift, width int) {
	if len(s.counts) < 1<<width {
		s.counts = make([]uint32, 1<<width)
	}
	counts, mask := s.counts[:1<<width], uint64(1)<<width-1
	clear(counts)
	for _, e := range from {
		counts[e>>(shift&63)&mask]++
	}
	var sum uint32
	for i, n := range counts {
		counts[i], sum = sum, sum+n
	}
	for _, e := range from {
		next := &counts[e>>(shift&63)&mask]
		to[*next] = e
		*next++
	}
}

func insertionSort(entries []uint64) {
	for i, e := range entries {
		for ; i > 0 && entries[i-1] > e; i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = e
	}
}
