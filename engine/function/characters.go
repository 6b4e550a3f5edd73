package function

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unicode"
	"unicode/utf8"

	"github.com/colpack/colpack/internal/vector"
)

const highBits = 0x8080808080808080

func word(s string, at int) uint64 { return binary.LittleEndian.Uint64(vector.AsBytes(s)[at:]) }

// characters counts the bytes that begin a character, eight at a time.
func characters(s string) int64 {
	continuations := func(w uint64) int { return bits.OnesCount64(w &^ (w << 1) & highBits) }
	n, i := len(s), 0
	if len(s) >= 8 {
		for ; i+8 < len(s); i += 8 {
			n -= continuations(word(s, i))
		}
		return int64(n - continuations(word(s, len(s)-8)>>(8*(i+8-len(s))&63)))
	}
	for ; i < len(s); i++ {
		if !utf8.RuneStart(s[i]) {
			n--
		}
	}
	return int64(n)
}

// skip gives the offset that follows n characters, or the end.
func skip(s string, n int64) int {
	i := 0
	for ; n >= 8 && i+8 <= len(s) && word(s, i)&highBits == 0; n -= 8 {
		i += 8
	}
	for ; n > 0 && i < len(s); n-- {
		for i++; i < len(s) && !utf8.RuneStart(s[i]); {
			i++
		}
	}
	return i
}

// between gives the characters from start up to end, counted from 0.
func between(s string, start, end int64) string {
	start = max(start, 0)
	s = s[skip(s, start):]
	if end-start >= int64(len(s)) {
		return s
	}
	return s[:skip(s, end-start)]
}

// clampIndex brings an index to where sums of a few cannot overflow, and which
// is still beyond any value's length.
func clampIndex(n int64) int64 { return min(max(n, -math.MaxInt64/4), math.MaxInt64/4) }

// substring counts from 1, or from the end if start is negative. A negative
// length takes the characters before the start.
func substring(s string, start, length int64) string {
	start, length = clampIndex(start), clampIndex(length)
	if start < 0 {
		start += characters(s) + 1
	}
	return between(s, start-1+min(length, 0), start-1+max(length, 0))
}

// appendCase appends s in upper or lower case.
func appendCase(dst []byte, s string, upper bool) []byte {
	const ones = highBits >> 7
	first, convert := uint64('A'), unicode.ToLower
	if upper {
		first, convert = 'a', toUpper
	}
	for i := 0; i < len(s); {
		// The last word may overlap ASCII that is done.
		at := min(i, len(s)-8)
		if at >= 0 && word(s, at)&highBits == 0 {
			// The high bit of a byte flips on reaching the letters, and again after them.
			w := word(s, at)
			letters := ((w + (0x80-first)*ones) ^ (w + (0x80-first-26)*ones)) & highBits
			dst, i = binary.LittleEndian.AppendUint64(dst[:len(dst)-(i-at)], w^letters>>2), at+8
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		switch i += size; {
		case r >= utf8.RuneSelf:
			dst = utf8.AppendRune(dst, convert(r))
		case uint64(r)-first < 26:
			dst = append(dst, byte(r)^0x20)
		default:
			dst = append(dst, byte(r))
		}
	}
	return dst
}

func toUpper(r rune) rune {
	if r == 'ß' {
		return 'ẞ' // as in DuckDB
	}
	return unicode.ToUpper(r)
}
