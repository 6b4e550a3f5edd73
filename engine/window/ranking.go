package window

import (
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/unwind"
	"github.com/colpack/colpack/internal/vector"
)

func (s *source) newFunction(call *Call) function {
	out := vector.New(call.Result)
	integers := func(fill func(dst []int64, c *chunk)) function {
		return func(c *chunk) *vector.Vector {
			fill(vector.Make[int64](out, c.len), c)
			out.Tighten()
			return out
		}
	}
	fractions := func(fill func(dst []float64, c *chunk)) function {
		return func(c *chunk) *vector.Vector {
			fill(vector.Make[float64](out, c.len), c)
			return out
		}
	}
	switch call.Function {
	case "row_number":
		return integers(rowNumbers)
	case "rank":
		return integers(ranks)
	case "dense_rank":
		return integers(s.newDenseRanks())
	case "percent_rank":
		return fractions(percentRanks)
	case "cume_dist":
		return fractions(cumulativeShares)
	case "ntile":
		return s.newTiles(call)
	case "lag", "lead":
		return s.newShift(call).values
	}
	return s.newNthValue(call)
}

func rowNumbers(dst []int64, c *chunk) {
	starts, _ := c.partitions()
	for i, start := range starts {
		dst[i] = int64(c.start + i - start + 1)
	}
}

func ranks(dst []int64, c *chunk) {
	starts, _ := c.partitions()
	peers, _, _ := c.peerSets()
	for i, start := range starts {
		dst[i] = int64(peers[i] - start + 1)
	}
}

func (s *source) newDenseRanks() func([]int64, *chunk) {
	var known, first int // a partition's start, and the number of the peers there
	s.forget = append(s.forget, func() { known, first = 0, 0 })
	return func(dst []int64, c *chunk) {
		starts, _ := c.partitions()
		_, _, numbers := c.peerSets()
		for i, start := range starts {
			if start == c.start+i {
				known, first = start, numbers[i]
			} else if start != known {
				known, first = start, c.peers.marks.count(start)
			}
			dst[i] = int64(numbers[i] - first + 1)
		}
	}
}

func percentRanks(dst []float64, c *chunk) {
	starts, ends := c.partitions()
	peers, _, _ := c.peerSets()
	for i, start := range starts {
		dst[i] = float64(peers[i]-start) / float64(max(ends[i]-start-1, 1))
	}
}

func cumulativeShares(dst []float64, c *chunk) {
	starts, ends := c.partitions()
	_, peers, _ := c.peerSets()
	for i, start := range starts {
		dst[i] = float64(peers[i]-start) / float64(ends[i]-start)
	}
}

// newTiles deals each partition into tiles, of which the first are one row larger.
func (s *source) newTiles(call *Call) function {
	counts, out := s.newCounts(call.Args[0]), vector.New(call.Result)
	return func(c *chunk) *vector.Vector {
		tiles, valid := counts(c)
		dst := vector.Make[int64](out, c.len)
		starts, ends := c.partitions()
		for i, start := range starts {
			if dst[i] = 1; valid != nil && !valid.Has(i) {
				continue
			}
			if tiles[i] < 1 {
				unwind.Raise(fault.New(fault.BadValue, "ntile needs at least one tile, not %d", tiles[i]))
			}
			row, rows := int64(c.start+i-start), int64(ends[i]-start)
			if size, larger := rows/tiles[i], rows%tiles[i]; row < larger*(size+1) {
				dst[i] += row / (size + 1)
			} else {
				dst[i] += (row - larger) / size
			}
		}
		out.Tighten()
		out.KeepValid(valid)
		return out
	}
}

// newCounts reads an argument that counts rows.
func (s *source) newCounts(in Input) func(*chunk) ([]int64, vector.Mask) {
	column := s.newColumns(in)
	var reader vector.Reader
	return func(c *chunk) ([]int64, vector.Mask) {
		v := column.between(c.start, c.start+c.len)[0]
		return reader.Ints(v), reader.Valid(v)
	}
}
