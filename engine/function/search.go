package function

import (
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unsafe"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// searcher finds the rows whose text contains a needle. Most texts are too
// short for SIMD to gain on, so it lays them end to end and searches the lot:
// for places where three of the needle's bytes all match, and then for the rest.
type searcher struct {
	needle string
	folds  bool // the needle is lower-case ASCII, and matches in either case
	block  string
	buffer []byte
	ends   []int // of each text in block
	masks  [3]vector.Mask
}

const (
	searchBlockBytes = 16 << 10 // stays in the first-level cache
	leastAdjacent    = 16       // texts that make a block of their own
)

// keep filters rows in place.
func (s *searcher) keep(texts input[string], rows []uint32) []uint32 {
	kept := rows[:0]
	for len(rows) > 0 {
		if s.showAdjacent(texts, rows); len(s.ends) < leastAdjacent {
			s.copyTexts(texts, rows)
		}
		if len(s.ends) > 0 {
			kept, rows = s.searchBlock(kept, rows), rows[len(s.ends):]
			continue
		}
		if s.mayHold(texts.at(rows[0])) {
			kept = append(kept, rows[0])
		}
		rows = rows[1:]
	}
	return kept
}

// mayHold is the search of one text. Where case folds it leaves that to the caller's test.
func (s *searcher) mayHold(text string) bool { return s.folds || strings.Contains(text, s.needle) }

func (s *searcher) starts(text string) bool {
	if s.folds {
		return len(text) >= len(s.needle) && strings.EqualFold(text[:len(s.needle)], s.needle)
	}
	return strings.HasPrefix(text, s.needle)
}

// showAdjacent makes the block those first texts that already lie end to end,
// as a decoder leaves them. They may span allocations, which texts keeps alive.
//
//go:nocheckptr
func (s *searcher) showAdjacent(texts input[string], rows []uint32) {
	start, size, ends := unsafe.StringData(texts.at(rows[0])), 0, s.ends[:0]
	for _, row := range rows {
		text := texts.at(row)
		offset := uintptr(unsafe.Pointer(unsafe.StringData(text))) - uintptr(unsafe.Pointer(start))
		if text != "" && offset != uintptr(size) || size+len(text) > searchBlockBytes {
			break
		}
		size += len(text)
		ends = append(ends, size)
	}
	s.block, s.ends = unsafe.String(start, size), ends
}

func (s *searcher) copyTexts(texts input[string], rows []uint32) {
	buffer, ends := s.buffer[:0], s.ends[:0]
	for _, row := range rows {
		text := texts.at(row)
		if len(buffer)+len(text) > searchBlockBytes {
			break
		}
		buffer = append(buffer, text...)
		ends = append(ends, len(buffer))
	}
	s.block, s.buffer, s.ends = vector.AsString(buffer), buffer, ends
}

//go:nocheckptr
func (s *searcher) searchBlock(kept, rows []uint32) []uint32 {
	last := min(len(s.needle), 64) - 1
	middle, words := last/2, vector.MaskWords(len(s.block))
	for i, at := range [...]int{0, middle, last} {
		b, other := s.needle[at], s.needle[at]
		if s.folds {
			other = byte(unicode.ToUpper(rune(b)))
		}
		s.masks[i] = vector.Resize(s.masks[i], words+1)
		kernels.MatchBytes(s.masks[i], unsafe.Slice(unsafe.StringData(s.block), len(s.block)), b, b, other, other)
		s.masks[i][words] = 0
	}
	block, text, settled := s.block, 0, 0
	first, second, third := s.masks[0][:words], s.masks[1][:words+1], s.masks[2][:words+1]
	for i, w := range first {
		w &= second[i]>>(middle&63) | second[i+1]<<1<<(^middle&63)
		w &= third[i]>>(last&63) | third[i+1]<<1<<(^last&63)
		for ; w != 0; w &= w - 1 {
			at := i*64 + bits.TrailingZeros64(w)
			if at < settled {
				continue
			}
			for s.ends[text] <= at {
				text++
			}
			if s.starts(block[at:s.ends[text]]) {
				kept, settled = append(kept, rows[text]), s.ends[text]
			}
		}
	}
	return kept
}

// matching is a call that tests its first argument; the others are constants
// that the test has taken in. Every text that passes contains needle, and if
// newTest is nil that is all there is to it.
func matching(args int, needle string, newTest func() func(string) bool) *Call {
	return (&searcher{needle: needle}).call(args, newTest)
}

func (s *searcher) call(args int, newTest func() func(string) bool) *Call {
	hasSIMD := kernels.Level() != "none"
	return &Call{Params: repeated(types.String, args), Result: types.Bool, Costly: true, newKernel: func() kernel {
		search, test := *s, func(string) bool { return true }
		if newTest != nil {
			test = newTest()
		}
		return func(f *Frame) {
			texts, out, rows := read[string](f, 0), results[bool](f), f.rows()
			switch {
			case s.needle == "":
			case hasSIMD:
				rows = search.keep(texts, rows)
			default:
				rows = slices.DeleteFunc(rows, func(row uint32) bool { return !s.mayHold(texts.at(row)) })
			}
			for _, row := range rows {
				out[row] = test(texts.at(row))
			}
		}
	}}
}

func containsText(args []Argument) (*Call, error) {
	if !fits(args, types.String, types.String) {
		return nil, nil
	}
	if needle, ok := args[1].text(); ok {
		return matching(2, needle, nil), nil
	}
	return pure2(strings.Contains), nil
}
