package rows

import (
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

// prefetchRows is how many scattered rows are asked for at a time.
const prefetchRows = 32

// Copy writes the rows at the given addresses end to end in dst.
func (s Shape) Copy(dst []byte, at []Row) {
	for len(at) > 0 {
		now := at[:min(len(at), prefetchRows)]
		at = at[len(now):]
		kernels.Prefetch(vector.Cast[uintptr](at[:min(len(at), prefetchRows)]))
		if s.Texts > 0 {
			for _, r := range now {
				dst = dst[copy(dst, r.Bytes(s.SizeOf(r))):]
			}
			continue
		}
		to := RowAt(dst, 0)
		dst = dst[8*s.Words*len(now):]
		for _, r := range now {
			for w := range s.Words {
				*to.Word(w) = *r.Word(w)
			}
			to += Row(8 * s.Words)
		}
	}
}

// Fit gives how many of the rows, from the first on, take at most maxBytes, and
// their size. The first row always fits.
func (s Shape) Fit(at []Row, maxBytes int) (n, bytes int) {
	if s.Texts == 0 {
		n = min(len(at), max(maxBytes/s.FixedBytes(), 1))
		return n, n * s.FixedBytes()
	}
	for i, r := range at {
		if i%prefetchRows == 0 {
			kernels.Prefetch(vector.Cast[uintptr](at[i:min(len(at), i+2*prefetchRows)]))
		}
		size := s.SizeOf(r)
		if i > 0 && bytes+size > maxBytes {
			return i, bytes
		}
		bytes += size
	}
	return len(at), bytes
}

// FirstText is the first text of a row.
func (s Shape) FirstText(r Row) string {
	r += Row(8 * s.Words)
	return vector.AsString(r.Bytes(lengthBytes + r.length())[lengthBytes:])
}

// Select gives a format that unpacks only the given columns from f's rows.
func (f *Format) Select(columns []int) *Format {
	some := &Format{Shape: f.Shape, isKey: f.isKey}
	for _, c := range columns {
		some.fields = append(some.fields, f.fields[c])
	}
	return some
}
