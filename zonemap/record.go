package zonemap

import (
	"encoding/binary"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Layout stores the statistics of one column as records of a fixed size, which
// are read in place. Numbers are little-endian.
//
//	key      8 or 16 bytes of a number, or a length byte and TextBytes of text
//	extent   min key | max key | nulls u32
//	summary  extent | sum i128 | bytes u64 | longest u32 | flags u8
//
// The number of rows is kept elsewhere, and is below 2^32.
type Layout struct{ keyBytes int }

const (
	textKeyBytes = 1 + TextBytes
	summaryExtra = 16 + 8 + 4 + 1

	flagHasSum    = 1
	flagAscending = 2
	flagRising    = 4
)

var le = binary.LittleEndian

// LayoutOf gives the layout for a column of type t.
func LayoutOf(t types.Type) Layout {
	switch {
	case !IsOrdered(t):
		return Layout{0}
	case t.Class() == types.Text:
		return Layout{textKeyBytes}
	case t.IsWide():
		return Layout{16}
	}
	return Layout{8}
}

// ExtentBytes is the size of an extent's record.
func (l Layout) ExtentBytes() int { return 2*l.keyBytes + 4 }

// SummaryBytes is the size of a summary's record.
func (l Layout) SummaryBytes() int { return l.ExtentBytes() + summaryExtra }

func (l Layout) appendKey(dst []byte, k Key) []byte {
	var key [textKeyBytes]byte
	if l.keyBytes == textKeyBytes {
		key[0] = byte(copy(key[1:], k.Text))
	} else {
		le.PutUint64(key[:], k.Number.Lo)
		le.PutUint64(key[8:], uint64(k.Number.Hi))
	}
	return append(dst, key[:l.keyBytes]...)
}

func (l Layout) key(src []byte) (k Key) {
	switch l.keyBytes {
	case 8:
		k.Number = types.Wide(int64(le.Uint64(src)))
	case 16:
		k.Number = readWide(src)
	case textKeyBytes:
		k.Text = vector.AsString(src[1 : 1+min(src[0], TextBytes)])
	}
	return k
}

func readWide(src []byte) types.Int128 {
	return types.Int128{Lo: le.Uint64(src), Hi: int64(le.Uint64(src[8:]))}
}

// AppendExtent adds the record of e to dst.
func (l Layout) AppendExtent(dst []byte, e *Extent) []byte {
	return le.AppendUint32(l.appendKey(l.appendKey(dst, e.Min), e.Max), uint32(e.Nulls))
}

// Extent reads the record at the start of src. Its texts show src.
func (l Layout) Extent(src []byte, rows int64) Extent {
	return Extent{Rows: rows, Nulls: int64(le.Uint32(src[2*l.keyBytes:])), Min: l.key(src), Max: l.key(src[l.keyBytes:])}
}

// AppendSummary adds the record of s to dst.
func (l Layout) AppendSummary(dst []byte, s *Summary) []byte {
	dst = l.AppendExtent(dst, &s.Extent)
	dst = le.AppendUint64(le.AppendUint64(dst, s.Sum.Lo), uint64(s.Sum.Hi))
	dst = le.AppendUint32(le.AppendUint64(dst, uint64(s.Bytes)), uint32(s.MaxBytes))
	var flags byte
	if s.HasSum {
		flags |= flagHasSum
	}
	if s.Ascending {
		flags |= flagAscending
	}
	if s.Rising {
		flags |= flagRising
	}
	return append(dst, flags)
}

// Summary reads the record at the start of src. Its texts show src.
func (l Layout) Summary(src []byte, rows int64) Summary {
	extra := src[l.ExtentBytes():l.SummaryBytes()]
	flags := extra[summaryExtra-1]
	return Summary{
		Extent: l.Extent(src, rows),
		Sum:    readWide(extra), HasSum: flags&flagHasSum != 0,
		Bytes: int64(le.Uint64(extra[16:])), MaxBytes: int64(le.Uint32(extra[24:])),
		Ascending: flags&flagAscending != 0, Rising: flags&flagRising != 0,
	}
}
