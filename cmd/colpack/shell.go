package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/colpack/colpack"
	"github.com/spf13/cobra"
	"golang.org/x/term"
)

func (a *app) shell() *cobra.Command {
	s := &shell{app: a}
	command := &cobra.Command{
		Use:   "shell",
		Short: "Type SQL at a prompt, with history and completion",
		Example: `  colpack shell -d .
  colpack shell -t trips=trips.csv --timer`,
		Args:              takes(0, 0, "its tables from -d FOLDER and -t NAME=PATH"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			input := a.stdin
			a.stdin = nil // it holds the statements, so it cannot be a table too
			return a.withUnwatchedDB(func(ctx context.Context, db *colpack.DB, _ []string) (err error) {
				if s.results.isFile() {
					return usagef("the shell takes no -o; COPY writes a result to a file")
				}
				s.db = db
				if s.params, err = s.tables.apply(db); err != nil {
					return err
				}
				if file, ok := input.(*os.File); ok && term.IsTerminal(int(file.Fd())) && a.stdout.escapes {
					return s.converse(ctx, file)
				}
				return s.follow(ctx, input)
			})(command, args)
		},
	}
	s.tables.addTo(command)
	s.results.addTo(command)
	command.Flags().Lookup("output").Hidden = true
	return command
}

// shell runs entries: each is some statements up to a semicolon, or one line that starts with a dot.
type shell struct {
	*app
	db      *colpack.DB
	tables  tableFlags
	params  colpack.Params
	results resultFlags
}

var errQuit = errors.New("quit")

func isDotCommand(entry string) bool { return strings.HasPrefix(strings.TrimSpace(entry), ".") }

// isLeaving reports whether an entry is a word by which other programs are left.
func isLeaving(entry string) bool {
	word := strings.ToLower(strings.Trim(entry, "; \t\r\n"))
	return word == "exit" || word == "quit" || word == `\q`
}

func isWholeEntry(entry string) bool {
	return isDotCommand(entry) || isLeaving(entry) || colpack.IsComplete(entry)
}

func (s *shell) enter(ctx context.Context, entry string) error {
	return s.progress.during(ctx, func(ctx context.Context) error {
		switch {
		case isLeaving(entry):
			return errQuit
		case isDotCommand(entry):
			return s.dotCommand(ctx, strings.TrimSpace(entry))
		}
		return s.runSQL(ctx, entry, s.results)
	})
}

func (s *shell) runSQL(ctx context.Context, script string, results resultFlags) error {
	start := time.Now()
	statements, err := s.db.Parse(script, s.params)
	if err != nil {
		return err
	}
	return s.execute(ctx, statements, results, start)
}

// converse prompts for entries. Neither a failure nor Ctrl-C ends it.
func (s *shell) converse(ctx context.Context, terminal *os.File) error {
	editor := s.newEditor(ctx, terminal)
	say(s.stderr, "End a statement with a semicolon. Tab completes, .help helps, and Ctrl-D leaves.")
	for {
		entry, err := editor.read(ctx)
		if err != nil {
			return unlessQuit(err)
		}
		switch err := s.signals.catching(ctx, func(ctx context.Context) error { return s.enter(ctx, entry) }); {
		case errors.Is(err, errQuit) || ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, context.Canceled):
			say(s.stderr, " cancelled")
		case err != nil:
			s.report(err)
		}
	}
}

// follow runs each entry of a script as it arrives. It stops at a failure, because later entries
// may rely on the one that failed.
func (s *shell) follow(ctx context.Context, script io.Reader) error {
	lines := bufio.NewReader(script)
	for {
		entry, readErr := unlessCancelled(ctx, func() (string, error) { return readEntry(lines) })
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return readErr
		}
		if err := s.enter(ctx, entry); err != nil || readErr != nil {
			return unlessQuit(err)
		}
	}
}

func readEntry(lines *bufio.Reader) (string, error) {
	var entry strings.Builder
	for {
		line, err := lines.ReadString('\n')
		// Only a first line, or one with a semicolon, can end an entry; asking of all would be quadratic.
		mayEnd := entry.Len() == 0 || strings.Contains(line, ";")
		if entry.WriteString(line); err != nil || mayEnd && isWholeEntry(entry.String()) {
			return entry.String(), err
		}
	}
}

func unlessQuit(err error) error {
	if errors.Is(err, errQuit) {
		return nil
	}
	return err
}

// unlessCancelled waits for a read that cannot be interrupted, or abandons it when ctx ends.
func unlessCancelled[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("internal error: %v", p)
			}
			done <- err
		}()
		value, err = read()
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return *new(T), ctx.Err()
	}
}
