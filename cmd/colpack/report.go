package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/colpack/colpack"
	"github.com/mattn/go-runewidth"
)

// say prints text, which may hold users' data, with its control characters escaped.
func say(w io.Writer, format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		fmt.Fprintln(w, colpack.Printable(line))
	}
}

// report prints an error and, if it has a place in the SQL, that line with a mark under the place.
func report(w io.Writer, err error) {
	say(w, "colpack: %v", err)
	e, ok := errors.AsType[*colpack.QueryError](err)
	if !ok || e.Line == 0 {
		return
	}
	const contextWidth = 50
	shown := func(text string) string { return colpack.Printable(strings.ReplaceAll(text, "\t", " ")) }
	before := shown(e.SQL[strings.LastIndexByte(e.SQL[:e.Offset], '\n')+1 : e.Offset])
	if excess := runewidth.StringWidth(before) - contextWidth; excess > 0 {
		before = runewidth.TruncateLeft(before, excess, "...")
	}
	after, _, _ := strings.Cut(e.SQL[e.Offset:], "\n")
	after = runewidth.Truncate(shown(strings.TrimSuffix(after, "\r")), contextWidth, "...")
	fmt.Fprintf(w, "  %s%s\n  %*s^\n", before, after, runewidth.StringWidth(before), "")
}

// terminal escapes the control characters in data that is written in a format for programs.
type terminal struct{ io.Writer }

func (t terminal) Write(p []byte) (int, error) {
	var shown strings.Builder
	for text := string(p); text != ""; {
		end := strings.IndexAny(text, "\n\t")
		if end < 0 {
			shown.WriteString(colpack.Printable(text))
			break
		}
		shown.WriteString(colpack.Printable(text[:end]) + text[end:end+1])
		text = text[end+1:]
	}
	_, err := io.WriteString(t.Writer, shown.String())
	return len(p), err
}
