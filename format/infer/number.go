package infer

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

const (
	eachByte = 0x0101010101010101
	// floatDigits is how many digits survive in any float.
	floatDigits = 15
	// intDigits is how many digits fit any int64.
	intDigits = 18
)

var powersOf10 = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// plainNumber reads the usual kind of number: a minus, digits that fit an int64
// and have no leading zero, and a point among them. whole is 0 for any other
// text. Up to eight characters are read at once, without a branch on their number.
func plainNumber(text []byte, c Cell) (mantissa int64, whole, places int) {
	start, sign := int(c.Start), int64(1)
	if text[start] == '-' {
		start, sign = start+1, -1
	}
	n := int(c.End) - start
	word := binary.LittleEndian.Uint64(text[start : start+8])
	if uint(n-1) >= 8 {
		mantissa, whole, places = longNumber(text[min(start, int(c.End)):c.End])
	} else {
		digits := (word ^ '0'*eachByte) << (uint(64-8*n) & 63)
		whole = n
		if others := (digits + 0x76*eachByte | digits) & (0x80 * eachByte); others != 0 {
			at := uint(bits.TrailingZeros64(others)) & 56
			if others&(others-1) != 0 || byte(digits>>at) != '.'^'0' || at == 56 {
				return 0, 0, 0
			}
			before := uint64(1)<<at - 1
			digits = digits&before<<8 | digits&^(before<<8|0xff)
			places = int(7 - at/8)
			whole = n - 1 - places
		}
		digits = digits * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
		digits = digits * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
		mantissa = int64(digits * (10000<<32 + 1) >> 32)
	}
	// One comparison, because zeros and single digits come unpredictably.
	if uint64(byte(word)^'0')<<8|uint64(byte(1-whole)>>7^1) == 0 {
		return 0, 0, 0
	}
	return mantissa * sign, whole, places
}

func longNumber(s []byte) (mantissa int64, whole, places int) {
	if whole = len(s); len(s) > intDigits+1 {
		return 0, 0, 0
	}
	for i, c := range s {
		if c-'0' <= 9 {
			mantissa = mantissa*10 + int64(c-'0')
		} else if c == '.' && places == 0 && i+1 < len(s) {
			whole, places = i, len(s)-1-i
		} else {
			return 0, 0, 0
		}
	}
	if mantissa < 0 { // 19 digits can pass the sign bit, but not wrap
		return 0, 0, 0
	}
	return mantissa, whole, places
}

// number is a number in any spelling.
type number struct {
	plain         []byte // as types.ParseDecimal reads it
	whole, places int    // digits on each side of the mark
	floating      bool   // has an exponent, or is not finite
	marked        bool   // has a point or a comma
	padded        bool   // has a leading zero, or the plus of a telephone number
}

// groupMarks may stand between thousands whatever the decimal mark is.
var groupMarks = [...]string{" ", "\u00a0", "\u202f", "'", "’"}

// scan reads s with the given decimal mark.
func (n *number) scan(s string, mark byte) bool {
	*n = number{plain: n.plain[:0]}
	s, plus := strings.CutPrefix(s, "+")
	for _, minus := range [...]string{"-", "−"} {
		if rest, ok := strings.CutPrefix(s, minus); ok && !plus {
			s, n.plain = rest, append(n.plain, '-')
			break
		}
	}
	switch s {
	case "nan", "NaN", "NAN", "inf", "Inf", "INF", "infinity", "Infinity":
		n.plain, n.floating = append(n.plain, s...), true
		return true
	}
	zeroFirst := strings.HasPrefix(s, "0")
	n.whole, s = n.digits(s)
	if group := groupMark(s, mark); group != "" && n.whole >= 1 && n.whole <= 3 && !zeroFirst {
		for n.marked = group[0] == '.'+','-mark; strings.HasPrefix(s, group); n.whole += 3 {
			var count int
			if count, s = n.digits(s[len(group):]); count != 3 {
				return false
			}
		}
	}
	if s != "" && s[0] == mark {
		n.plain, n.marked = append(n.plain, '.'), true
		if n.places, s = n.digits(s[1:]); n.places == 0 {
			return false
		}
	}
	const longestSigned = 6
	if n.padded = zeroFirst && n.whole > 1 || plus && n.places == 0 && n.whole > longestSigned; s != "" {
		_, err := strconv.ParseInt(s[1:], 10, 16)
		if n.plain, n.floating = append(n.plain, s...), true; s[0]|0x20 != 'e' || err != nil {
			return false
		}
	}
	return n.whole+n.places > 0
}

func groupMark(s string, decimalMark byte) string {
	if s == "" || s[0] == decimalMark {
		return ""
	}
	if s[0] == '.' || s[0] == ',' {
		return s[:1]
	}
	for _, group := range groupMarks {
		if strings.HasPrefix(s, group) {
			return group
		}
	}
	return ""
}

// digits moves the digits at the start of s to n.plain.
func (n *number) digits(s string) (count int, rest string) {
	for count < len(s) && s[count]-'0' <= 9 {
		count++
	}
	n.plain = append(n.plain, s[:count]...)
	return count, s[count:]
}

// float gives the nearest float, and whether it spells the same digits again.
func (n *number) float() (f float64, survives bool) {
	f, ok := types.ParseFloat(vector.AsString(n.plain), 64)
	if n.whole+n.places == 0 || !ok {
		return f, ok
	}
	var written, spelled [48]byte
	digits := significant(written[:0], n.plain)
	if len(digits) == 0 || len(digits) <= floatDigits && math.Abs(f) >= 0x1p-1022 {
		return f, true
	}
	for _, precision := range [...]int{len(digits) - 1, -1} {
		if text := strconv.AppendFloat(spelled[:0], f, 'e', precision, 64); bytes.Equal(significant(text[:0], text), digits) {
			return f, true
		}
	}
	return f, false
}

// significant appends the digits of a number, less the zeros at either end.
func significant(dst, text []byte) []byte {
	for _, c := range text {
		if c|0x20 == 'e' {
			break
		}
		if c-'1' <= 8 || c == '0' && len(dst) > 0 {
			dst = append(dst, c)
		}
	}
	for len(dst) > 0 && dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// scaled gives the number times 10^scale, if that is a whole number.
func (n *number) scaled(scale int) (types.Int128, bool) {
	plain := vector.AsString(n.plain)
	value, ok := types.ParseDecimal(plain, scale)
	if ok && (n.places > scale || n.floating) {
		var written, spelled [48]byte
		text := types.AppendDecimal(spelled[:0], value, 0)
		ok = bytes.Equal(significant(text[:0], text), significant(written[:0], n.plain))
	}
	return value, ok
}

// digitRange is what the numbers of a column need of its type.
type digitRange struct {
	whole, places int
	floating      bool
	pastInt64     bool
	pastFloat     bool
	negative      bool
}

func (d *digitRange) add(n *number) {
	seen := digitRange{whole: n.whole, places: n.places, floating: n.floating, negative: len(n.plain) > 0 && n.plain[0] == '-'}
	if n.whole > intDigits {
		value, ok := n.scaled(0)
		seen.pastInt64 = !ok || !value.IsInt64()
	}
	if !d.pastFloat && (n.floating || n.whole+n.places > floatDigits) {
		_, survives := n.float()
		seen.pastFloat = !survives
	}
	d.merge(seen)
}

func (d *digitRange) merge(e digitRange) {
	*d = digitRange{max(d.whole, e.whole), max(d.places, e.places), d.floating || e.floating, d.pastInt64 || e.pastInt64, d.pastFloat || e.pastFloat, d.negative || e.negative}
}

func (d *digitRange) narrowestType() types.Type {
	const mostPlaces = 6 // beyond them, numbers are likely measurements and not amounts
	fits := !d.floating && d.whole+d.places <= types.MaxPrecision
	switch {
	case fits && d.places == 0 && !d.pastInt64:
		return types.Int64
	case fits && d.places <= mostPlaces && d.whole+d.places <= intDigits:
		return types.Decimal(intDigits, d.places)
	case fits && (d.places <= mostPlaces || d.pastFloat):
		return types.Decimal(types.MaxPrecision, d.places)
	case !d.pastFloat && (d.floating || d.places > 0):
		return types.Float64
	}
	return types.String
}
