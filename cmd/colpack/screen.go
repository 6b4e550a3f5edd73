package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/colpack/colpack"
	"golang.org/x/term"
)

// screen is standard output or error, which may be a terminal.
type screen struct {
	io.Writer
	terminal *os.File // or nil
	escapes  bool     // the terminal obeys escape sequences
}

func newScreen(w io.Writer) *screen {
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return &screen{w, file, os.Getenv("TERM") != "dumb" && enableEscapes(file)}
	}
	return &screen{Writer: w}
}

func (s *screen) isTerminal() bool { return s.terminal != nil }

func (s *screen) isPipe() bool {
	file, ok := s.Writer.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
}

func (s *screen) hasColor() bool { return s.escapes && os.Getenv("NO_COLOR") == "" }

// width is the terminal's columns at the moment, or the customary 80.
func (s *screen) width() int {
	if s.isTerminal() {
		if width, _, err := term.GetSize(int(s.terminal.Fd())); err == nil && width > 0 {
			return width
		}
	}
	return 80
}

// forData escapes control characters on a terminal, and leaves the bytes alone elsewhere.
func (s *screen) forData() io.Writer {
	if s.isTerminal() {
		return colpack.Terminal(s, colpack.TerminalOptions{})
	}
	return s
}

// style is a terminal's code for a colour or brightness.
type style string

const (
	bold  style = "1"
	faint style = "2"
	red   style = "1;31"
	cyan  style = "36"
)

// paint styles text that is printable already.
func (s *screen) paint(style style, text string) string {
	if !s.hasColor() || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// say prints text, which may hold users' data, with its control characters escaped.
func say(w io.Writer, format string, args ...any) {
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		fmt.Fprintln(w, colpack.Printable(line))
	}
}
