package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/colpack/colpack"
	"github.com/reeflective/readline"
	"golang.org/x/term"
)

// editor lets the user write an entry of several lines on a terminal.
type editor struct {
	lines    *readline.Shell
	terminal *os.File
}

func (s *shell) newEditor(ctx context.Context, terminal *os.File) *editor {
	lines := readline.NewShell()
	lines.Prompt.Primary(func() string { return s.stdout.paint(bold, "colpack> ") })
	lines.Prompt.Secondary(func() string { return "" })
	lines.AcceptMultiline = func(entry []rune) bool { return isWholeEntry(string(entry)) }
	lines.PasteTransformer = editable
	lines.Completer = func(entry []rune, cursor int) readline.Completions {
		typed, candidates := s.complete(ctx, string(entry), string(entry[:cursor]))
		offered := make([]readline.Completion, len(candidates))
		for i, c := range candidates {
			offered[i] = readline.Completion{Value: c.text, Display: c.text, Tag: c.group}
		}
		completions := readline.CompleteRaw(offered).NoSpace()
		completions.PREFIX = typed
		return completions
	}
	for name, value := range map[string]bool{
		"enable-bracketed-paste": true, "completion-ignore-case": true, "multiline-column": false,
		// Together, these take UTF-8 as text.
		"input-meta": true, "output-meta": true, "convert-meta": false,
	} {
		lines.Config.Vars[name] = value
	}
	history, err := openHistory()
	if err != nil {
		say(s.stderr, "The history will not be kept: %v", err)
	}
	lines.History.Add("history", history)
	return &editor{lines, terminal}
}

// read gives the next entry, or errQuit after Ctrl-D. Ctrl-C starts the entry afresh.
func (e *editor) read(ctx context.Context) (string, error) {
	descriptor := int(e.terminal.Fd())
	state, err := term.GetState(descriptor)
	if err != nil {
		return "", err
	}
	for {
		switch entry, err := unlessCancelled(ctx, e.lines.Readline); {
		case ctx.Err() != nil: // the abandoned read has left the terminal in its own modes
			const endBracketedPaste = "\x1b[?2004l"
			fmt.Print(endBracketedPaste + "\r\n")
			return "", errors.Join(ctx.Err(), term.Restore(descriptor, state))
		case errors.Is(err, io.EOF):
			return "", errQuit
		case !errors.Is(err, readline.ErrInterrupt):
			return entry, err
		}
	}
}

// editable spells out the control characters of text that the editor is to show, but for tabs and
// line feeds.
func editable(text string) string {
	var shown strings.Builder
	_, _ = io.WriteString(colpack.Terminal(&shown, colpack.TerminalOptions{}), text) // a Builder does not fail
	return shown.String()
}
