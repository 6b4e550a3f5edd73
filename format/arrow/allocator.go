package arrow

import (
	"errors"
	"fmt"
	"sync"

	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/kernels"
)

// Allocator gives arrow-go's readers their buffers from an account, padded for
// kernels and not cleared. Where the account refuses, it panics with the error,
// because the interface has no other way to fail.
type Allocator struct {
	Account *memory.Account

	mu       sync.Mutex
	blocks   map[*byte][]byte
	reserved int64
}

// Allocate gives size bytes.
func (a *Allocator) Allocate(size int) []byte {
	block, err := memory.Alloc[byte](a.Account, size+2*kernels.Padding)
	if err != nil {
		panic(err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.blocks == nil {
		a.blocks = map[*byte][]byte{}
	}
	a.blocks[&block[0]] = block
	return block[:size]
}

// Reallocate moves old to size bytes.
func (a *Allocator) Reallocate(size int, old []byte) []byte {
	block := a.Allocate(size)
	copy(block, old)
	a.Free(old)
	return block
}

// Free undoes Allocate.
func (a *Allocator) Free(block []byte) {
	if cap(block) > 0 {
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.blocks, &block[:1][0])
		memory.Free(a.Account, block)
	}
}

// Reserve counts memory on the Go heap until Close.
func (a *Allocator) Reserve(bytes int64) error {
	err := a.Account.Reserve(bytes)
	if err == nil {
		a.reserved += bytes
	}
	return err
}

// Close frees all that is left. The allocator can be used again.
func (a *Allocator) Close() {
	for _, block := range a.blocks {
		a.Free(block)
	}
	a.Account.Release(a.reserved)
	a.reserved = 0
}

// Explain, deferred around calls of arrow-go, makes its panic an error, and
// makes an error name the file.
func Explain(in *stream.Input, err *error) {
	if p := recover(); p != nil {
		if *err, _ = p.(error); !errors.Is(*err, fault.OutOfMemory) {
			*err = fmt.Errorf("the file is damaged, or uses a feature that is not supported: %v", p)
		}
	}
	if errors.Is(*err, fault.OutOfMemory) || errors.Is(*err, fault.SpillFailed) {
		*err = fmt.Errorf("%s: %w", in.Name, *err)
	} else if *err != nil {
		*err = in.Fail("%w", *err)
	}
}
