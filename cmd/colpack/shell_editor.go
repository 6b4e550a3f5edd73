package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/colpack/colpack"
	"github.com/reeflective/readline"
	"github.com/reeflective/readline/inputrc"
	"golang.org/x/term"
)

// completionPatience bounds the wait for the columns of a view, which may read a whole text file.
const completionPatience = 2 * time.Second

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
		ctx, cancel := context.WithTimeout(ctx, completionPatience)
		defer cancel()
		typed, candidates := s.complete(ctx, string(entry), string(entry[:cursor]))
		// Given no prefix, the library takes all back to a space for one, such as "sum(".
		lead := ""
		if typed == "" {
			before := string(entry[:cursor])
			lead = before[strings.LastIndexAny(before, " \t\n")+1:]
		}
		offered := make([]readline.Completion, len(candidates))
		for i, c := range candidates {
			offered[i] = readline.Completion{Value: lead + c.text, Display: c.text}
			if s.stdout.hasColor() { // the library colours the headings
				offered[i].Tag = c.group
			}
		}
		completions := readline.CompleteRaw(offered)
		completions.PREFIX = lead + typed
		return completions
	}
	configureKeys(lines)
	history, err := openHistory()
	if err != nil {
		say(s.stderr, "The history will not be kept: %v", err)
	}
	lines.History.Add("history", history)
	return &editor{lines, terminal}
}

func configureKeys(lines *readline.Shell) {
	for name, value := range map[string]bool{
		"enable-bracketed-paste": true, "multiline-column": false, "completion-ignore-case": true, "menu-complete-display-prefix": true,
		"input-meta": true, "output-meta": true, "convert-meta": false, // together, these take UTF-8 as text
	} {
		lines.Config.Vars[name] = value
	}
	// Tab shows its choices, and the arrows move within an entry before they leave it.
	better := map[string]string{"complete": "menu-complete", "previous-history": "up-line-or-history", "next-history": "down-line-or-history"}
	binds := lines.Config.Binds["emacs"]
	for keys, bind := range binds {
		if action, ok := better[bind.Action]; ok {
			binds[keys] = inputrc.Bind{Action: action}
		}
	}
	// The library's own moves the cursor by a character's width, so two places after a wide one.
	lines.Keymap.Register(map[string]func(){"self-insert": func() {
		lines.History.SkipSave()
		lines.Cursor().InsertAt([]rune(editable(string(lines.Keys.Caller()[:1])))...)
	}})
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
