//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

const endless = "select count(distinct range % 7) from range(1000000000000000);"

// session is the command on a terminal of 40 columns.
type session struct {
	t        *testing.T
	command  *exec.Cmd
	terminal *os.File
	output   *bufio.Reader
}

func onTerminal(t *testing.T, args ...string) *session {
	if testing.Short() {
		t.Skip("starts a process")
	}
	// The editor asks a terminal where its cursor is, and this one would not answer.
	inputrc := filepath.Join(t.TempDir(), "inputrc")
	if err := os.WriteFile(inputrc, []byte("set cursor-position-probe off\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	command := exec.CommandContext(t.Context(), "colpack", append(args, "--threads", "1")...)
	command.Env = append(os.Environ(), "TERM=xterm", "NO_COLOR=1", "COLPACK_HISTORY=", "INPUTRC="+inputrc)
	terminal := must(pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 40}))(t)
	t.Cleanup(func() { terminal.Close() })
	return &session{t, command, terminal, bufio.NewReader(terminal)}
}

// await gives the output up to a text, or up to its end if the text is empty.
func (s *session) await(text string) string {
	s.t.Helper()
	var seen strings.Builder
	for text == "" || !strings.HasSuffix(seen.String(), text) {
		b, err := s.output.ReadByte()
		if err != nil && text == "" {
			break
		} else if err != nil {
			s.t.Fatalf("no %q in %q", text, seen.String())
		}
		seen.WriteByte(b)
	}
	return seen.String()
}

func (s *session) press(keys string) { must(io.WriteString(s.terminal, keys))(s.t) }

func (s *session) endsWith(status int) {
	s.t.Helper()
	rest := s.await("")
	if _ = s.command.Wait(); s.command.ProcessState.ExitCode() != status {
		s.t.Errorf("got %v after %q, want status %d", s.command.ProcessState, rest, status)
	}
}

func TestCtrlCCancelsTheQueryAndNotTheShell(t *testing.T) {
	s := onTerminal(t, "shell")
	s.await("colpack> ")
	s.press(endless + "\r")
	s.await("rows/s")
	s.press("\x03")
	s.await("cancelled")
	s.await("colpack> ")
	s.press("select 6000 *\r7;\r")
	s.await("42000")
	s.await("colpack> ")
	s.press("\x04")
	s.endsWith(0)
}

func TestSIGTERMEndsAnIdleShell(t *testing.T) {
	s := onTerminal(t, "shell")
	s.await("colpack> ")
	if err := s.command.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	s.endsWith(exitTerminated)
}

func TestATerminalGetsAFittedTableWithoutEscapes(t *testing.T) {
	s := onTerminal(t, "query", `select range as i, e'\x1b[2J' || repeat('x', 99) as text from range(1000)`)
	table := s.await("(1,000 rows, 40 shown)")
	// A slow start may have shown progress first.
	table = strings.ReplaceAll(table, clearLine, "\n")
	if strings.Contains(table, "\x1b") || !strings.Contains(table, "\n   999  \\x1b[2J"+strings.Repeat("x", 24)+"…\r\n") {
		t.Errorf("got\n%s", table)
	}
	s.endsWith(0)
}

func TestASecondSignalEndsACommandThatIsStuck(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a process")
	}
	command := exec.CommandContext(t.Context(), "colpack", "query", "select repeat('x', 5000000)")
	output := must(command.StdoutPipe())(t)
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	must(output.Read(make([]byte, 1)))(t) // and no more, so the pipe fills
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		_ = command.Process.Signal(signal) // the first may have been enough
	}
	if _ = command.Wait(); command.ProcessState.ExitCode() < exitInterrupted {
		t.Errorf("got %v", command.ProcessState)
	}
}
