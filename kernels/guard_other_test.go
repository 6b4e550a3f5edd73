//go:build !unix

package kernels

import "testing"

// guardedPages lends plain memory where there is no mprotect.
type guardedPages struct{}

func newGuardedPages(*testing.T) *guardedPages { return nil }

func (*guardedPages) reset() {}

func (*guardedPages) take(bytes int) []byte { return make([]byte, bytes) }
