package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// How long cleaning up may take before the process ends anyway, as it must if it is stuck on a pipe.
const (
	graceAfterTerm   = 5 * time.Second
	graceAfterRepeat = 200 * time.Millisecond
)

var errTerminated = errors.New("terminated")

// signals turns Ctrl-C and SIGTERM into cancellation.
type signals struct {
	// statement is what the next Ctrl-C cancels in place of the whole command, if anything.
	statement atomic.Pointer[context.CancelFunc]
	// pending says that what a signal cancelled has not ended yet.
	pending atomic.Bool
}

// listen gives the context of the whole command.
func (s *signals) listen() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	received := make(chan os.Signal, 2)
	signal.Notify(received, os.Interrupt, syscall.SIGTERM)
	end := func(cause error, grace time.Duration) {
		cancel(cause)
		time.AfterFunc(grace, func() { os.Exit(statusAfter(cause)) })
	}
	go func() {
		for sig := range received {
			cause := context.Canceled
			if sig == syscall.SIGTERM {
				cause = errTerminated
			}
			switch statement := s.statement.Load(); {
			case s.pending.Swap(true):
				end(cause, graceAfterRepeat)
			case sig == syscall.SIGTERM:
				end(cause, graceAfterTerm)
			case statement != nil:
				(*statement)()
			default:
				cancel(cause)
			}
		}
	}()
	return ctx
}

// catching runs work under a context that Ctrl-C cancels, leaving ctx alone. So does a Ctrl-C that
// comes just too late.
func (s *signals) catching(ctx context.Context, work func(context.Context) error) error {
	inner, cancel := context.WithCancel(ctx)
	defer cancel()
	s.statement.Store(&cancel)
	s.pending.Store(false)
	defer s.pending.Store(false)
	return work(inner)
}

func statusAfter(cause error) int {
	if errors.Is(cause, errTerminated) {
		return exitTerminated
	}
	return exitInterrupted
}
