package types

import (
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The parsers take what a cast from VARCHAR takes, spaces around it included,
// and report whether the text is a value that the type can hold.

// Parse reads a value of a scalar type.
func Parse(t Type, s string) (Value, bool) {
	switch t.Kind {
	case KindString:
		return TextOf(t, s), true
	case KindBinary:
		b, ok := ParseBinary(nil, s)
		return TextOf(t, string(b)), ok
	case KindFloat32:
		f, ok := ParseFloat(s, 32)
		return FloatOf(t, f), ok
	case KindFloat64:
		f, ok := ParseFloat(s, 64)
		return FloatOf(t, f), ok
	}
	n, ok := ParseExact(t, s)
	return WideOf(t, n), ok
}

// ParseExact gives the number that stands for s in the exact type t. It rounds
// what has more places than t.
func ParseExact(t Type, s string) (n Int128, ok bool) {
	var narrow int64
	switch t.Kind {
	case KindNull, KindList, KindStruct, KindMap:
	case KindBool:
		var b bool
		b, ok = ParseBool(s)
		return BoolOf(b).Int, ok
	case KindDate:
		narrow, ok = ParseDate(s)
	case KindTime:
		narrow, ok = ParseTime(s)
	case KindTimestamp:
		narrow, ok = ParseTimestamp(s, t.Unit, t.Zoned)
	case KindInterval:
		span, ok := ParseSpan(s)
		return span.Pack(), ok
	case KindUUID:
		return ParseUUID(s)
	case KindCategorical:
		narrow = int64(slices.Index(t.Labels(), s))
		ok = narrow >= 0
	default:
		if n, ok = ParseDecimal(s, int(t.Scale)); !ok && t.IsInteger() {
			n, ok = parseRadix(trimSpace(s))
		}
		lo, hi := t.Limits()
		return n, ok && !n.Less(lo) && !hi.Less(n)
	}
	return Wide(narrow), ok
}

func isSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }
func isDigit(c byte) bool { return c-'0' <= 9 }

func trimSpace(s string) string {
	for s != "" && isSpace(s[0]) {
		s = s[1:]
	}
	for s != "" && isSpace(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

func cutSign(s string) (rest string, negative bool) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[1:], s[0] == '-'
	}
	return s, false
}

// ParseBool reads true, t, yes, y or 1, or their opposites, in any case.
func ParseBool(s string) (value, ok bool) {
	s = trimSpace(s)
	for i, word := range [...]string{"true", "false", "t", "f", "1", "0", "yes", "no", "y", "n"} {
		if len(s) == len(word) && strings.EqualFold(s, word) {
			return i%2 == 0, true
		}
	}
	return false, false
}

// parseRadix reads 0x1f and 0b101.
func parseRadix(s string) (Int128, bool) {
	if len(s) < 3 || s[0] != '0' || s[1]|0x20 != 'x' && s[1]|0x20 != 'b' {
		return Int128{}, false
	}
	n, err := strconv.ParseUint(s, 0, 64)
	return Int128{Lo: n}, err == nil
}

// ParseDecimal reads a number such as -1_000.5e3 and gives it times 10^scale,
// rounded half away from zero. A scale of 0 reads an integer.
func ParseDecimal(s string, scale int) (Int128, bool) {
	s, negative := cutSign(trimSpace(s))
	var small int64
	digits, whole, end := 0, -1, 0
	for ; end < len(s) && s[end]|0x20 != 'e'; end++ {
		switch c := s[end]; {
		case isDigit(c):
			small = small*10 + int64(c-'0')
			digits++
		case c == '.' && whole < 0:
			whole = digits
		case c != '_' || end == 0 || end+1 == len(s) || !isDigit(s[end-1]) || !isDigit(s[end+1]):
			return Int128{}, false
		}
	}
	if whole < 0 {
		whole = digits
	}
	kept := whole + scale // digits before the point of the result
	if end < len(s) {
		exponent, err := strconv.ParseInt(s[end+1:], 10, 16)
		if err != nil {
			return Int128{}, false
		}
		kept += int(exponent)
	}
	if kept < digits || kept > 18 {
		n, ok := leadingDigits(s[:end], kept, negative)
		return n, ok && digits > 0
	}
	if negative {
		small = -small
	}
	return Wide(small * Pow10(kept-digits).Int64()), digits > 0
}

// leadingDigits is the number that the first count digits of s spell, with
// zeros where they run out, and rounded by the next.
func leadingDigits(s string, count int, negative bool) (n Int128, ok bool) {
	sign := int64(1)
	if negative {
		sign = -1
	}
	for ok = true; count >= 0 && ok; count-- {
		var digit int64
		for s != "" && !isDigit(s[0]) {
			s = s[1:]
		}
		if s != "" {
			digit, s = int64(s[0]-'0'), s[1:]
		}
		if count == 0 {
			return n.CheckedAdd(Wide(digit / 5 * sign))
		}
		if n, ok = n.CheckedMul(Wide(10)); ok {
			n, ok = n.CheckedAdd(Wide(digit * sign))
		}
	}
	return n, ok
}

// ParseFloat reads a float of 32 or 64 bits, or inf or nan.
func ParseFloat(s string, bits int) (float64, bool) {
	s = trimSpace(s)
	f, err := strconv.ParseFloat(s, bits)
	if err == nil {
		return f, strings.IndexByte(s, 'x') < 0 && strings.IndexByte(s, 'X') < 0
	}
	if unsigned, _ := cutSign(s); strings.EqualFold(unsigned, "nan") {
		return math.NaN(), true
	}
	if _, ok := ParseDecimal(s, -math.MaxInt32); ok && strings.Contains(s, "_") {
		return ParseFloat(strings.ReplaceAll(s, "_", ""), bits)
	}
	return 0, false
}

// ParseUUID reads 32 hexadecimal digits, with any hyphens, perhaps in braces.
func ParseUUID(s string) (Int128, bool) {
	if s = trimSpace(s); len(s) > 2 && s[0] == '{' && s[len(s)-1] == '}' {
		s = s[1 : len(s)-1]
	}
	var digits [32]byte
	n := 0
	for i := range len(s) {
		if s[i] != '-' {
			digits[n%len(digits)] = s[i]
			n++
		}
	}
	var b [16]byte
	_, err := hex.Decode(b[:], digits[:])
	return UUIDOf(b[:]), err == nil && n == len(digits)
}

// ParseBinary undoes AppendBinary, and appends the bytes to dst.
func ParseBinary(dst []byte, s string) ([]byte, bool) {
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '\\' {
			if i+4 > len(s) || s[i+1] != 'x' {
				return dst, false
			}
			n, err := strconv.ParseUint(s[i+2:i+4], 16, 8)
			if err != nil {
				return dst, false
			}
			c, i = byte(n), i+3
		} else if c > 0x7f {
			return dst, false
		}
		dst = append(dst, c)
	}
	return dst, true
}
