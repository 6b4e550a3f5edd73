package window

import (
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/unwind"
	"github.com/colpack/colpack/internal/vector"
)

// maxCollectedBytes ends a batch of results that grow with their frames.
const maxCollectedBytes = 512 << 10

func checkSize(name string, bytes int) {
	if bytes > types.MaxValueBytes {
		unwind.Raise(fault.New(fault.OverLimit, "a result of %s is larger than %d MiB, the limit for one value", name, types.MaxValueBytes>>20))
	}
}

// joiner is string_agg.
type joiner struct {
	account   *memory.Account
	args      *arguments
	separator types.Value
	reader    vector.Reader
	texts     []string // of the loaded rows

	bytes []byte
	used  int
	ends  []int // of each result, or noRow for NULL
	out   *vector.Vector
}

func (s *source) newJoiner(call *Call) *joiner {
	j := &joiner{account: s.account, args: s.newArguments(call, true), separator: types.TextOf(types.String, ","), out: vector.New(call.Result)}
	if len(call.Args) > 1 {
		j.separator = *call.Args[1].Constant
	}
	return j
}

func (j *joiner) reduce(starts, ends []int) *vector.Vector {
	if j.used, j.ends = 0, j.ends[:0]; len(j.bytes) > 4*maxCollectedBytes {
		memory.Free(j.account, j.bytes)
		j.bytes = nil
	}
	for i := 0; i < len(starts) && j.used < maxCollectedBytes; i++ {
		if j.separator.Valid && j.join(starts[i], ends[i]) {
			j.ends = append(j.ends, j.used)
		} else {
			j.ends = append(j.ends, noRow)
		}
	}
	texts, start := j.out.MakeStrings(len(j.ends)), 0
	for i, end := range j.ends {
		if texts[i] = ""; end == noRow {
			j.out.SetNull(i)
		} else {
			texts[i], start = vector.AsString(j.bytes[start:end]), end
		}
	}
	return j.out
}

func (j *joiner) join(start, end int) (found bool) {
	a, from, separator := j.args, j.used, ""
	for row := start; row < end; row++ {
		if !a.has(row) {
			a.loadFrom(row)
			j.texts = j.reader.Strings(a.values[0])
		}
		if !a.taken.Has(row - a.start) {
			continue
		}
		text := j.texts[row-a.start]
		if need := j.used + len(separator) + len(text); need > len(j.bytes) {
			checkSize("string_agg", need-from)
			larger := unwind.Must(memory.Alloc[byte](j.account, min(2*need, from+types.MaxValueBytes)))
			copy(larger, j.bytes[:j.used])
			memory.Free(j.account, j.bytes)
			j.bytes = larger
		}
		j.used += copy(j.bytes[j.used:], separator)
		j.used += copy(j.bytes[j.used:], text)
		separator, found = j.separator.Text, true
	}
	return found
}

// lister is list.
type lister struct {
	account *memory.Account
	args    *arguments
	// waiting is loaded rows that are still to be added to the elements.
	waiting       []uint32
	waitingBytes  int
	constantBytes int // of an argument that the rows do not hold
	reader        vector.Reader
	part          *vector.Vector
	elements      *vector.Builder
	bytes         int
	reserved      int
	ends          []int
	out           *vector.Vector
}

// builderSlack is how many times its contents a Builder may hold as it grows.
const builderSlack = 2

func (s *source) newLister(call *Call) *lister {
	t := call.Args[0].Type
	l := &lister{account: s.account, args: s.newArguments(call, false), part: vector.New(t), elements: vector.NewBuilder(t), out: vector.New(call.Result)}
	if constant := call.Args[0].Constant; constant != nil {
		l.constantBytes = vector.Of(t, *constant).Bytes()
	}
	return l
}

func (l *lister) reduce(starts, ends []int) *vector.Vector {
	if l.reserved > 4*builderSlack*maxCollectedBytes {
		l.account.Release(int64(l.reserved))
		l.elements, l.reserved = vector.NewBuilder(l.part.Type), 0
	}
	l.elements.Reset()
	l.bytes, l.ends = 0, l.ends[:0]
	for i := 0; i < len(starts) && l.bytes < maxCollectedBytes; i++ {
		l.collect(starts[i], ends[i])
		l.ends = append(l.ends, l.elements.Len+len(l.waiting))
	}
	l.flush()
	ranges, elements := l.out.MakeList(len(l.ends))
	elements.Alias(&l.elements.Vector)
	start := 0
	for i, end := range l.ends {
		if ranges[i] = vector.Range(start, end); start == end {
			l.out.SetNull(i)
		}
		start = end
	}
	return l.out
}

func (l *lister) collect(start, end int) {
	a, from := l.args, l.bytes
	for row := start; row < end; row++ {
		if !a.has(row) || l.waitingBytes >= maxCollectedBytes {
			l.flush()
			checkSize("list", l.bytes-from)
		}
		if !a.has(row) {
			a.loadFrom(row)
		}
		if a.taken.Has(row - a.start) {
			l.waiting = append(l.waiting, uint32(row-a.start))
			l.waitingBytes += l.constantBytes + a.source.layout.Shape.SizeOf(a.rows[row-a.start])
		}
	}
	if l.bytes > from {
		l.flush()
		checkSize("list", l.bytes-from)
	}
}

func (l *lister) flush() {
	if len(l.waiting) == 0 {
		return
	}
	l.part.Take(l.reader.Flat(l.args.values[0]), l.waiting)
	// A Builder widens narrow lanes.
	l.bytes += max(l.part.Bytes(), 8*l.part.Len)
	if more := builderSlack*l.bytes - l.reserved; more > 0 {
		unwind.Raise(l.account.Reserve(int64(more)))
		l.reserved += more
	}
	l.elements.Append(l.part)
	l.waiting, l.waitingBytes = l.waiting[:0], 0
}
