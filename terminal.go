package colpack

import (
	"io"

	"github.com/colpack/colpack/format/display"
)

// TerminalOptions describes a screen. The zero value cuts and colours nothing.
type TerminalOptions struct {
	// Width is the columns of the screen. A wider table has its texts cut, and then its middle
	// columns left out. Numbers are never cut.
	Width int
	// MaxRows is the most rows that a table shows. Those in the middle are left out.
	MaxRows int
	// Color sets names, types and NULLs apart by their brightness.
	Color bool
}

// Terminal wraps a writer that people read, for [Frame.WriteTo]. The format "table" then fits the
// screen, and in any text format the control characters in the data are spelled out.
func Terminal(out io.Writer, o TerminalOptions) io.Writer {
	return &display.Terminal{Out: out, Screen: display.Screen(o)}
}

// Printable spells out the characters in text that a terminal would obey rather than show.
func Printable(text string) string { return display.Escape(text) }
