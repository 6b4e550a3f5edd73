package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"regexp"
	"strings"
	"sync"

	colpackbeam "github.com/colpack/colpack/beam"
)

// failedTask is how Beam introduces the error of a DoFn, after a dump of its bundle.
var failedTask = regexp.MustCompile(`(?s)DoFn\[[^\n]*\] failed:\n(.*)`)

// cause is the error of the task that made a job fail, or else err.
func cause(err error) error {
	if err != nil {
		if match := failedTask.FindStringSubmatch(err.Error()); match != nil {
			return errors.New(match[1])
		}
	}
	return err
}

// notes is a log that prints only the choices made in reading files, each once.
type notes struct {
	slog.Handler
	out  io.Writer
	seen sync.Map
}

func (*notes) Enabled(_ context.Context, level slog.Level) bool { return level == slog.LevelWarn }

func (n *notes) WithAttrs([]slog.Attr) slog.Handler { return n }

func (n *notes) Handle(_ context.Context, r slog.Record) (err error) {
	if _, note, ok := strings.Cut(r.Message, colpackbeam.NotePrefix); ok {
		if _, repeated := n.seen.LoadOrStore(note, true); !repeated {
			_, err = fmt.Fprintln(n.out, note)
		}
	}
	return err
}
