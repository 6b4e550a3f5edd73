package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/colpack/colpack"
	"github.com/mattn/go-runewidth"
)

// hinted is an error of the library with the flags that settle it.
type hinted struct {
	error
	hint string
}

func (h hinted) Unwrap() error { return h.error }

// report prints an error and, if it has a place in the SQL or in a file, that line with a caret.
func (a *app) report(err error) {
	fmt.Fprint(a.stderr, a.stderr.paint(red, "colpack:"), " ")
	say(a.stderr, "%s", strings.ReplaceAll(strings.TrimSpace(err.Error()), "\t", "  "))
	e, ok := errors.AsType[*colpack.QueryError](err)
	switch {
	case !ok:
	case e.Input != "":
		a.stderr.quote(e.Input, e.InputOffset)
	case e.Line > 0:
		a.stderr.quote(e.SQL, e.Offset)
	}
	if h, ok := errors.AsType[hinted](err); ok {
		say(a.stderr, "hint: %s", h.hint)
	} else if errors.Is(err, colpack.ErrUnknownDataset) && e != nil && e.Line > 0 {
		say(a.stderr, "hint: -d FOLDER and -t NAME=PATH name tables, and from 'PATH' reads a file")
	}
}

// quote prints as much of the line around an offset in text as fits, and a caret under that place.
func (s *screen) quote(text string, offset int) {
	const indent, ellipsis = "  ", "…"
	shown := func(text string) string { return colpack.Printable(strings.ReplaceAll(text, "\t", " ")) }
	before := shown(text[strings.LastIndexByte(text[:offset], '\n')+1 : offset])
	after, _, _ := strings.Cut(text[offset:], "\n")
	after = shown(strings.TrimSuffix(after, "\r"))

	room := max(s.width()-len(indent)-1, 20)
	if excess := runewidth.StringWidth(before) - (room - min(runewidth.StringWidth(after), room/3)); excess > 0 {
		before = runewidth.TruncateLeft(before, excess+1, ellipsis)
	}
	column := runewidth.StringWidth(before)
	fmt.Fprintln(s, indent+before+runewidth.Truncate(after, room-column, ellipsis))
	fmt.Fprintln(s, indent+strings.Repeat(" ", column)+s.paint(red, "^"))
}
