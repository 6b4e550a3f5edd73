package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/reeflective/readline"
)

const keptEntries = 2000

// history is the entries of all shells so far, a quoted one on each line of a file that only its
// owner can read, as SQL holds data.
type history struct {
	readline.History
	path string // empty if the entries are not kept
}

// openHistory gives a history that works even if it fails, but then lasts only as long as the shell.
func openHistory() (*history, error) {
	h := &history{History: readline.NewInMemoryHistory()}
	path, named := os.LookupEnv("COLPACK_HISTORY")
	if !named {
		home, err := os.UserHomeDir()
		if err != nil {
			return h, err
		}
		path = filepath.Join(home, ".colpack_history")
	}
	if path == "" || path == os.DevNull {
		return h, nil
	}
	text, err := os.ReadFile(path)
	if err == nil {
		err = os.Chmod(path, 0o600)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return h, err
	}
	h.path = path
	lines := strings.SplitAfter(string(text), "\n")
	latest := lines[max(len(lines)-keptEntries, 0):]
	for _, line := range latest {
		if entry, err := strconv.Unquote(strings.TrimSpace(line)); err == nil {
			_, _ = h.History.Write(editable(entry)) // memory does not fail
		}
	}
	if len(lines) > 2*keptEntries {
		return h, os.WriteFile(path, []byte(strings.Join(latest, "")), 0o600)
	}
	return h, nil
}

// Write adds an entry. One that starts with a space stays out of the file.
func (h *history) Write(entry string) (int, error) {
	n, err := h.History.Write(entry)
	if h.path == "" || strings.HasPrefix(entry, " ") {
		return n, err
	}
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return n, err
	}
	_, err = fmt.Fprintln(file, strconv.Quote(entry))
	return n, cmp.Or(err, file.Close())
}
