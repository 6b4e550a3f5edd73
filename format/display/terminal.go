package display

import (
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Screen is the room that a table has. A limit of zero is none.
type Screen struct {
	Width, MaxRows int
	Color          bool
}

// Terminal is a writer that people read. It escapes all control characters but tabs and line
// feeds, and a Writer that is given one fits its Screen.
type Terminal struct {
	Out io.Writer
	Screen
	partial string // the start of a character that the next write completes
}

func (t *Terminal) Write(p []byte) (int, error) {
	text := t.partial + string(p)
	whole := len(text)
	for at := max(whole-utf8.UTFMax, 0); at < len(text); at++ {
		if !utf8.FullRuneInString(text[at:]) {
			whole = at
			break
		}
	}
	t.partial = text[whole:]
	_, err := io.WriteString(t.Out, escape(text[:whole], func(r rune) bool { return r != '\n' && r != '\t' && isControl(r) }))
	return len(p), err
}

// Escape spells out the characters that a terminal would obey rather than show.
func Escape(text string) string { return escape(text, isControl) }

func isControl(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }

func escape(text string, unsafe func(rune) bool) string {
	if !strings.ContainsFunc(text, unsafe) && utf8.ValidString(text) {
		return text
	}
	var shown strings.Builder
	for _, r := range text {
		if unsafe(r) {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}
