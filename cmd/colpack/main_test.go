package main

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	// Under the race detector, each command would otherwise wait a second before it exits.
	os.Setenv("GORACE", "atexit_sleep_ms=0 "+os.Getenv("GORACE"))
	testscript.Main(m, map[string]func(){"colpack": main})
}

func TestScripts(t *testing.T) {
	if testing.Short() {
		t.Skip("starts processes")
	}
	testscript.Run(t, testscript.Params{Dir: "testdata"})
}

func TestExitStatus(t *testing.T) {
	t.Chdir(t.TempDir())
	status := func(ctx context.Context, args ...string) int {
		return newApp(os.Stdin, io.Discard, io.Discard).run(ctx, args)
	}
	for line, want := range map[string]int{
		"query|select 1":                       0,
		"query|-- a=b\nselect 1":               0,
		"--help":                               0,
		"query|selec 1":                        exitFailure,
		"query|from 'none.csv'":                exitFailure,
		"verify|none.colpack":                  exitFailure,
		"frobnicate":                           exitUsage,
		"query":                                exitUsage,
		"query|--format|xml|select 1":          exitUsage,
		"query|--memory|10MB|select 1":         exitUsage,
		"query|-t|nameless|select 1":           exitUsage,
		"query|-o|a.csv|select 1; select 2":    exitUsage,
		"convert|a.csv":                        exitUsage,
		"convert|--separator|ab|a.csv|b.jsonl": exitUsage,
	} {
		if got := status(t.Context(), strings.Split(line, "|")...); got != want {
			t.Errorf("%s: got status %d, want %d", line, got, want)
		}
	}
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if got := status(interrupted, "query", "select 1"); got != exitInterrupted {
		t.Errorf("after an interrupt: got status %d", got)
	}
}
