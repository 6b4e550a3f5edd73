package types

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
)

// AppendExact spells the value of the exact type t that n stands for.
func AppendExact(dst []byte, t Type, n Int128) []byte {
	switch t.Kind {
	case KindBool:
		return strconv.AppendBool(dst, n.Lo != 0)
	case KindDate:
		return AppendDate(dst, n.Int64())
	case KindTime:
		return AppendTime(dst, n.Int64())
	case KindTimestamp:
		return AppendTimestamp(dst, n.Int64(), t.Unit, t.Zoned)
	case KindInterval:
		return AppendSpan(dst, UnpackSpan(n))
	case KindUUID:
		return AppendUUID(dst, n)
	case KindCategorical:
		return append(dst, t.Labels()[n.Lo]...)
	}
	return AppendDecimal(dst, n, int(t.Scale))
}

// AppendDecimal spells n/10^scale with scale places. A scale of 0 spells an integer.
func AppendDecimal(dst []byte, n Int128, scale int) []byte {
	if n.Hi < 0 {
		dst = append(dst, '-')
	}
	if size := n.Abs(); size.Hi == 0 {
		dst = appendPadded(dst, size.Lo, scale+1)
	} else {
		high, low := n.QuoRem(Pow10(19))
		dst = appendPadded(appendPadded(dst, high.Abs().Lo, scale+1-19), low.Abs().Lo, 19)
	}
	if scale == 0 {
		return dst
	}
	dst = append(dst, 0)
	at := len(dst) - 1
	for ; scale > 0; scale, at = scale-1, at-1 {
		dst[at] = dst[at-1]
	}
	dst[at] = '.'
	return dst
}

// appendPadded spells n with at least width digits.
func appendPadded(dst []byte, n uint64, width int) []byte {
	for ; width > 1 && n < Pow10(min(width-1, 19)).Lo || width > 20; width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendUint(dst, n, 10)
}

func appendPair(dst []byte, before byte, n int) []byte {
	return append(dst, before, byte('0'+uint(n)/10), byte('0'+uint(n)%10))
}

// AppendFloat spells the shortest number that reads back as f, a float of 32 or 64 bits.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	least := 1e-4
	if bits == 32 {
		least = float64(float32(least))
	}
	switch size := math.Abs(f); {
	case f != f:
		return append(dst, "nan"...)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case size != 0 && (size < least || size >= 1e16):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(dst, f, 'f', -1, bits), ".0"...)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

func appendInfinity(dst []byte, sign int64) []byte {
	if sign < 0 {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

// AppendDate spells days as 2026-03-01.
func AppendDate(dst []byte, days int64) []byte {
	if days == InfiniteDate || days == -InfiniteDate {
		return appendInfinity(dst, days)
	}
	year, month, day := CivilOf(days)
	if year < 1 {
		dst = appendPadded(dst, uint64(1-year), 4)
		return append(appendPair(appendPair(dst, '-', month), '-', day), " (BC)"...)
	}
	if year > 9999 {
		dst = strconv.AppendInt(dst, int64(year/10000), 10)
	}
	y := uint(year) % 10000
	dst = appendPair(append(dst, byte('0'+y/1000)), byte('0'+y/100%10), int(y%100))
	return appendPair(appendPair(dst, '-', month), '-', day)
}

// AppendTime spells a time of day as 12:00:00.25.
func AppendTime(dst []byte, micros int64) []byte {
	return appendClock(dst, uint64(micros), Microseconds)
}

func appendClock(dst []byte, n uint64, unit Unit) []byte {
	perSecond := uint64(unit.PerSecond())
	seconds, fraction := n/perSecond, n%perSecond
	dst = appendPadded(dst, seconds/3600, 2)
	dst = appendPair(appendPair(dst, ':', int(seconds/60%60)), ':', int(seconds%60))
	if fraction != 0 {
		dst = appendPadded(append(dst, '.'), fraction, int(unit))
		for dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
	}
	return dst
}

// AppendTimestamp spells n as 2026-03-01 12:00:00.25, and then +00 if it is zoned.
func AppendTimestamp(dst []byte, n int64, unit Unit, zoned bool) []byte {
	if n == InfiniteTimestamp || n == -InfiniteTimestamp {
		return appendInfinity(dst, n)
	}
	days, rest := SplitTimestamp(n, unit)
	dst = appendClock(append(AppendDate(dst, days), ' '), uint64(rest), unit)
	if zoned {
		dst = append(dst, "+00"...)
	}
	return dst
}

// AppendSpan spells s as 1 year 2 months 3 days 04:05:06.
func AppendSpan(dst []byte, s Span) []byte {
	start := len(dst)
	for i, n := range [...]int32{s.Months / 12, s.Months % 12, s.Days} {
		if n == 0 {
			continue
		}
		dst = append(strconv.AppendInt(dst, int64(n), 10), [...]string{" year", " month", " day"}[i]...)
		if n != 1 && n != -1 {
			dst = append(dst, 's')
		}
		dst = append(dst, ' ')
	}
	if s.Micros == 0 && len(dst) > start {
		return dst[:len(dst)-1]
	}
	if s.Micros < 0 {
		dst = append(dst, '-')
	}
	return appendClock(dst, Wide(s.Micros).Abs().Lo, Microseconds)
}

// UUIDBytes gives the 16 bytes of the UUID that n stands for.
func UUIDBytes(n Int128) (b [16]byte) {
	binary.BigEndian.PutUint64(b[:], uint64(n.Hi)^1<<63)
	binary.BigEndian.PutUint64(b[8:], n.Lo)
	return b
}

// UUIDOf undoes UUIDBytes.
func UUIDOf(b []byte) Int128 {
	return Int128{Hi: int64(binary.BigEndian.Uint64(b) ^ 1<<63), Lo: binary.BigEndian.Uint64(b[8:])}
}

// AppendUUID spells the UUID that n stands for.
func AppendUUID(dst []byte, n Int128) []byte {
	b := UUIDBytes(n)
	for _, group := range [...][]byte{b[:4], b[4:6], b[6:8], b[8:10]} {
		dst = append(hex.AppendEncode(dst, group), '-')
	}
	return hex.AppendEncode(dst, b[10:])
}

// AppendBinary spells bytes, as \x00 where they are not plain ASCII.
func AppendBinary(dst []byte, s string) []byte {
	const digits = "0123456789ABCDEF"
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '\\' || c == '\'' || c == '"' {
			dst = append(dst, '\\', 'x', digits[c>>4], digits[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

// String spells v as a cast to VARCHAR does, and NULL as NULL.
func (v Value) String() string { return string(v.Append(nil)) }

// Append is String into dst.
func (v Value) Append(dst []byte) []byte {
	switch kind := v.Type.Kind; {
	case !v.Valid:
		return append(dst, "NULL"...)
	case kind == KindString:
		return append(dst, v.Text...)
	case kind == KindBinary:
		return AppendBinary(dst, v.Text)
	case kind == KindFloat32:
		return AppendFloat(dst, v.Float, 32)
	case kind == KindFloat64:
		return AppendFloat(dst, v.Float, 64)
	case kind == KindList:
		return append(v.appendItems(append(dst, '[')), ']')
	case kind == KindStruct || kind == KindMap:
		return append(v.appendItems(append(dst, '{')), '}')
	}
	return AppendExact(dst, v.Type, v.Int)
}

func (v Value) appendItems(dst []byte) []byte {
	for i, item := range v.Items {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		switch v.Type.Kind {
		case KindStruct:
			dst = append(appendQuoted(dst, v.Type.Fields()[i].Name), ": "...)
		case KindMap:
			dst, item = append(item.Items[0].appendItem(dst), '='), item.Items[1]
		}
		dst = item.appendItem(dst)
	}
	return dst
}

// appendItem quotes what would not read back as one item of a nested value.
func (v Value) appendItem(dst []byte) []byte {
	start := len(dst)
	if dst = v.Append(dst); !v.Valid || v.Type.IsNested() || v.Type.IsNumber() {
		return dst
	}
	s := string(dst[start:])
	if s == "" || s != trimSpace(s) || strings.EqualFold(s, "null") || strings.ContainsAny(s, `"'(),:=[\]{}`) {
		return appendQuoted(dst[:start], s)
	}
	return dst
}

func appendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '\'')
	for i := range len(s) {
		if s[i] == '\'' || s[i] == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, s[i])
	}
	return append(dst, '\'')
}
