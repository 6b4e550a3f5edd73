package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
)

// programs runs either engine in a new process, under the shared flags.
type programs struct {
	peakPath, colpackPath, selfPath string
	flags                           []string
	scratchDir                      string
}

// usage is what the operating system says of a finished process.
type usage struct {
	elapsed   time.Duration
	busy      time.Duration // of the CPU, in the program and in the system
	peakBytes int64
}

// buildPrograms builds the command as users do, and the launcher.
func (b *bench) buildPrograms() (*programs, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &programs{
		peakPath: b.scratch("peak"), colpackPath: b.scratch("colpack"), selfPath: self,
		flags: []string{"--threads", strconv.Itoa(b.threads)}, scratchDir: b.scratchDir,
	}
	if b.memoryBytes > 0 {
		p.flags = append(p.flags, "--memory", fmt.Sprint(b.memoryBytes, "B"))
	}
	if err := build("-o", p.peakPath, "./peak"); err != nil {
		return nil, err
	}
	return p, build("-C", "..", "-o", p.colpackPath, "./cmd/colpack")
}

func build(args ...string) error {
	cmd := exec.Command("go", append([]string{"build"}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s (run the benchmark in its own folder): %w\n%s", cmd, err, out)
	}
	return nil
}

// colpack runs the command; args start with the subcommand.
func (p *programs) colpack(args ...string) (usage, error) {
	return p.measure(slices.Concat([]string{p.colpackPath, args[0], "--temp-dir", p.scratchDir}, p.flags, args[1:]))
}

func (p *programs) duck(sql string) (usage, error) {
	return p.measure(slices.Concat([]string{p.selfPath, "duck", "--data", p.scratchDir}, p.flags, []string{"--", sql}))
}

func (p *programs) measure(argv []string) (usage, error) {
	var u usage
	var messages bytes.Buffer
	cmd := exec.Command(p.peakPath, argv...)
	cmd.Stderr = &messages
	out, err := cmd.Output()
	_, unreadable := fmt.Sscan(string(out), &u.elapsed, &u.busy, &u.peakBytes)
	if err != nil {
		return u, fmt.Errorf("%w: %s", err, bytes.TrimSpace(messages.Bytes()))
	}
	return u, unreadable
}

// duckCommand is the process in which DuckDB is measured.
func (b *bench) duckCommand() *cobra.Command {
	return &cobra.Command{
		Use: "duck SQL", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			db, err := b.openDuck(b.memoryBytes)
			if err != nil {
				return err
			}
			defer db.Close()
			return db.Exec(args[0])
		},
	}
}
