package order

import (
	"slices"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

const (
	maxSieveTop    = 256
	firstSieveSize = 1 << 8
	sieveProbes    = 4
	// A sieve is judged after so many rows for each of its keys.
	sieveTrialRows = 4
)

// Sieve drops rows that cannot be among the top of their group, before they are
// sorted. It remembers the best few keys of as many groups as fit its memory,
// and lets through whatever it is unsure of. It is for one goroutine.
type Sieve struct {
	layout   *Layout
	account  *memory.Account
	top      int
	maxBytes int

	// A slot is the number of its keys and then the keys, the worst first.
	table       []uint64
	slots, used int
	seen, kept  int
	off         bool

	key       []uint64
	passed    []uint32
	addresses []uintptr
	rows      rows.Packed
}

// NewSieve makes a sieve for the rows whose rank is at most top.
func (l *Layout) NewSieve(account *memory.Account, top, maxBytes int64) *Sieve {
	off := top < 1 || top > maxSieveTop || l.groupSpelled > 0 || l.keyWords == 0
	return &Sieve{layout: l, account: account, top: int(top), maxBytes: int(maxBytes), off: off, key: make([]uint64, l.keyWords)}
}

func (s *Sieve) slotWords() int { return 1 + s.top*len(s.key) }

// Sift gives the rows that pass, and moves their hashes to the front.
func (s *Sieve) Sift(p *rows.Packed, hashes []uint64) (*rows.Packed, error) {
	if err := s.adapt(); err != nil || s.off {
		return p, err
	}
	const ahead = 64
	s.passed = s.passed[:0]
	for start := 0; start < p.Len; start += ahead {
		part := hashes[start:min(start+ahead, p.Len)]
		s.addresses = s.addresses[:0]
		for _, h := range part {
			s.addresses = append(s.addresses, uintptr(rows.RowAt(vector.Cast[byte](s.table), 8*s.slotWords()*(int(h)&(s.slots-1)))))
		}
		kernels.Prefetch(s.addresses)
		for i, h := range part {
			for w := range s.key {
				s.key[w] = uint64(p.Words[w][start+i])
			}
			if s.passes(h) {
				hashes[len(s.passed)], s.passed = h, append(s.passed, uint32(start+i))
			}
		}
	}
	s.seen, s.kept = s.seen+p.Len, s.kept+len(s.passed)
	return s.rows.Take(p, s.passed), nil
}

// adapt starts afresh with a larger table when this one is half full, and gives
// up if it cannot grow and drops too little.
func (s *Sieve) adapt() (err error) {
	slots := max(8*s.slots, firstSieveSize)
	for slots > s.slots && 8*slots*s.slotWords() > s.maxBytes {
		slots /= 2
	}
	switch {
	case s.off || 2*s.used < s.slots:
	case slots > s.slots:
		memory.Free(s.account, s.table)
		s.slots, s.used, s.seen, s.kept = slots, 0, 0, 0
		s.table, err = memory.AllocZero[uint64](s.account, slots*s.slotWords())
	case s.seen >= sieveTrialRows*s.slots*s.top && 4*s.kept >= 3*s.seen:
		s.Close()
	}
	return err
}

// Close frees the table. Every later row passes.
func (s *Sieve) Close() {
	memory.Free(s.account, s.table)
	s.table, s.off = nil, true
}

func (s *Sieve) passes(hash uint64) bool {
	words, key := len(s.key), rows.RowAt(vector.Cast[byte](s.key), 0)
	for probe := range sieveProbes {
		slot := s.table[((int(hash)+probe)&(s.slots-1))*s.slotWords():][:s.slotWords()]
		n, keys := int(slot[0]), slot[1:]
		switch {
		case n == 0:
			s.used++
		case !s.layout.SameGroup(key, rows.RowAt(vector.Cast[byte](keys), 0)):
			continue
		case n == s.top:
			if order := slices.Compare(s.key, keys[:words]); order >= 0 {
				return order == 0
			}
			copy(keys, keys[words:])
			n--
		}
		slot[0] = uint64(n + 1)
		for ; n > 0 && slices.Compare(s.key, keys[(n-1)*words:n*words]) > 0; n-- {
			copy(keys[n*words:], keys[(n-1)*words:n*words])
		}
		copy(keys[n*words:], s.key)
		break
	}
	return true
}
