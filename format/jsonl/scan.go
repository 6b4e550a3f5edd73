package jsonl

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/colpack/colpack/format/infer"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// scanner checks the syntax of JSON and finds where values lie. It converts
// nothing: that is left to the columns that are wanted.
type scanner struct {
	text    []byte // has a block's padding beyond its length
	at      int
	problem string // why it stopped at at
	heap    vector.Heap
}

func (s *scanner) reset(text []byte, c infer.Cell) {
	s.text, s.at, s.problem = text[:c.End], int(c.Start), ""
}

func (s *scanner) fail(problem string) bool {
	if s.problem == "" {
		s.problem = problem
	}
	return false
}

// peek passes spaces, and gives the next byte or 0.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

// value passes a value, and gives it with any quotes. Null is an empty cell.
func (s *scanner) value(depth int) (c infer.Cell, ok bool) {
	first := s.peek()
	start := s.at
	switch first {
	case '"':
		_, ok = s.string()
	case '{', '[':
		if depth >= types.MaxDepth {
			return c, s.fail("values are nested more than " + strconv.Itoa(types.MaxDepth) + " deep")
		}
		for n := 0; s.more(first, n); n++ {
			if first == '{' {
				if _, ok := s.key(); !ok {
					return c, false
				}
			}
			if _, ok := s.value(depth + 1); !ok {
				return c, false
			}
		}
		ok = s.problem == ""
	default:
		if ok = s.literal(); first == 'n' {
			start = s.at
		}
	}
	return infer.Cell{Start: uint32(start), End: uint32(s.at)}, ok
}

// more passes the punctuation before item n of the list or object that open
// starts, and reports whether there is such an item.
func (s *scanner) more(open byte, n int) bool {
	closing := open + 2 // in ASCII
	if c := s.peek(); n > 0 && c != ',' {
		if c != closing {
			return s.fail("a comma or " + string(closing) + " is missing")
		}
	} else if s.at++; s.peek() != closing {
		return true
	}
	s.at++
	return false
}

// key passes a member's name and colon. The name is valid until the heap is reset.
func (s *scanner) key() (name string, ok bool) {
	if s.peek() != '"' {
		return "", s.fail("a name in double quotes is missing")
	}
	start := s.at
	escaped, ok := s.string()
	if !ok {
		return "", false
	}
	if name = vector.AsString(s.text[start+1 : s.at-1]); escaped {
		if name, ok = unescape(name, &s.heap); !ok {
			return "", s.fail("a name has an escape that stands for no character")
		}
	}
	if s.peek() != ':' {
		return "", s.fail("a colon is missing")
	}
	s.at++
	return name, true
}

// string passes a string, eight bytes at a time.
func (s *scanner) string() (escaped, ok bool) {
	const eachByte = 0x0101010101010101
	padded := s.text[:cap(s.text)]
	for at := s.at + 1; at < len(s.text); {
		word := binary.LittleEndian.Uint64(padded[at:])
		quotes, slashes := word^'"'*eachByte, word^'\\'*eachByte
		found := ((quotes-eachByte)&^quotes | (slashes-eachByte)&^slashes) & (0x80 * eachByte)
		if at += bits.TrailingZeros64(found) / 8; found == 0 || at >= len(s.text) {
			continue
		}
		if padded[at] == '"' {
			s.at = at + 1
			return escaped, true
		}
		at, escaped = at+2, true
	}
	return false, s.fail("a quote never closes")
}

// literal passes a number or a word. Python writes the words for floats that
// are not finite.
func (s *scanner) literal() bool {
	start := s.at
	s.take('-', '-')
	if first := s.at; s.digits() {
		ok := (s.text[first] != '0' || s.at == first+1) && (!s.take('.', '.') || s.digits())
		if ok && s.take('e', 'E') {
			s.take('+', '-')
			ok = s.digits()
		}
		return ok || s.fail("a number is malformed")
	}
	for _, word := range [...]string{"null", "true", "false", "NaN", "Infinity", "-Infinity"} {
		if s.at = start + len(word); s.at <= len(s.text) && string(s.text[start:s.at]) == word {
			return true
		}
	}
	s.at = start
	return s.fail("a value is missing")
}

func (s *scanner) take(a, b byte) bool {
	found := s.at < len(s.text) && (s.text[s.at] == a || s.text[s.at] == b)
	if found {
		s.at++
	}
	return found
}

func (s *scanner) digits() bool {
	text, start := s.text, s.at
	at := start
	for at < len(text) && text[at]-'0' <= 9 {
		at++
	}
	s.at = at
	return at > start
}

// unescape gives the text of a string that stood between quotes.
func unescape(s string, heap *vector.Heap) (string, bool) {
	rest := vector.AsBytes(s)
	at := bytes.IndexByte(rest, '\\')
	if at < 0 {
		return s, true
	}
	out := heap.Alloc(len(s))[:0]
	for ; at >= 0; at = bytes.IndexByte(rest, '\\') {
		out, rest = append(out, rest[:at]...), rest[at:]
		if short := bytes.IndexByte([]byte(`"\/bfnrt`), rest[1]); short >= 0 {
			out, rest = append(out, "\"\\/\b\f\n\r\t"[short]), rest[2:]
			continue
		}
		var r rune
		if r, rest = cutCodeUnit(rest); utf16.IsSurrogate(r) {
			var low rune
			low, rest = cutCodeUnit(rest)
			if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
				return "", false
			}
		}
		if r < 0 {
			return "", false
		}
		out = utf8.AppendRune(out, r)
	}
	return vector.AsString(append(out, rest...)), true
}

// cutCodeUnit reads \u and four hexadecimal digits, or gives -1.
func cutCodeUnit(s []byte) (unit rune, rest []byte) {
	if len(s) >= 6 && s[0] == '\\' && s[1] == 'u' {
		if n, err := strconv.ParseUint(vector.AsString(s[2:6]), 16, 16); err == nil {
			return rune(n), s[6:]
		}
	}
	return -1, s
}

// items visits what is in a list or object whose syntax has been checked. key
// is the name with its quotes. visit may use the scanner.
func (s *scanner) items(text []byte, c infer.Cell, visit func(name string, key, item infer.Cell)) {
	open := text[c.Start]
	s.reset(text, c)
	for n := 0; s.more(open, n); n++ {
		var name string
		var key infer.Cell
		if open == '{' {
			key, _ = s.value(0)
			s.at = int(key.Start)
			name, _ = s.key()
		}
		item, _ := s.value(0)
		visit(name, key, item)
		s.reset(text, infer.Cell{Start: item.End, End: c.End})
	}
}
