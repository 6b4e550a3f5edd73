package parquet

import (
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/kernels"
)

// allocator gives the library its buffers from an account, padded for kernels.
// It frees together what a chunk's reader took.
type allocator struct {
	account  *memory.Account
	blocks   map[*byte][]byte
	reserved int64
}

// refusal is the panic that stands for an error of Allocate, whose signature has none.
type refusal struct{ error }

func (a *allocator) Allocate(size int) []byte {
	block, err := memory.Alloc[byte](a.account, size+2*kernels.Padding)
	if err != nil {
		panic(refusal{err})
	}
	if a.blocks == nil {
		a.blocks = map[*byte][]byte{}
	}
	a.blocks[&block[0]] = block
	return block[:size]
}

func (a *allocator) Reallocate(size int, old []byte) []byte {
	block := a.Allocate(size)
	copy(block, old)
	a.Free(old)
	return block
}

func (a *allocator) Free(block []byte) {
	if cap(block) > 0 {
		delete(a.blocks, &block[:1][0])
		memory.Free(a.account, block)
	}
}

// reserve counts memory on the Go heap until close.
func (a *allocator) reserve(bytes int64) error {
	err := a.account.Reserve(bytes)
	if err == nil {
		a.reserved += bytes
	}
	return err
}

func (a *allocator) close() {
	for _, block := range a.blocks {
		a.Free(block)
	}
	a.account.Release(a.reserved)
	a.reserved = 0
}
