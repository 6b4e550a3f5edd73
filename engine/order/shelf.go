package order

import (
	"encoding/binary"
	"slices"

	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/spill"
)

// The notes of a shelf are the fences of its blocks, each as:
//
//	| position | key words | length of tail | tail |

// Shelve puts a run's blocks on shelves if the store is crowded, for as long as it has at least so many.
func (s *Storage) Shelve(r *Run, least int) error {
	for len(r.blocks) >= least && s.Store.Crowded() {
		some := r.blocks[:min(len(r.blocks), spill.ShelfPages)]
		var blocks []spill.Block
		var notes []byte
		var recordBytes int64
		for i := range some {
			fence := some[i].fence
			notes = binary.NativeEndian.AppendUint64(notes, uint64(fence.position))
			notes = append(notes, vector.Cast[byte](fence.words)...)
			notes = append(binary.NativeEndian.AppendUint64(notes, uint64(len(fence.tail))), fence.tail...)
			blocks, recordBytes = append(blocks, some[i].Block), recordBytes+some[i].recordBytes()
		}
		shelf, err := s.Store.Shelve(blocks, notes)
		if err != nil {
			return err
		}
		s.Account.Release(recordBytes)
		r.shelves, r.blocks = append(r.shelves, shelf), slices.Clone(r.blocks[len(some):])
	}
	return nil
}

// unshelve gives the blocks of a shelf, which it frees.
func (s *Storage) unshelve(shelf spill.Block) ([]block, error) {
	listed, notes, err := shelf.Unshelve()
	word := func() uint64 {
		w := binary.NativeEndian.Uint64(vector.AsBytes(notes))
		notes = notes[8:]
		return w
	}
	blocks := make([]block, len(listed))
	for i := 0; i < len(listed) && err == nil; i++ {
		fence := key{position: int64(word()), words: make([]uint64, s.Layout.keyWords)}
		for w := range fence.words {
			fence.words[w] = word()
		}
		length := word()
		fence.tail, notes = notes[:length], notes[length:]
		blocks[i] = block{listed[i], fence}
		err = s.Account.Reserve(blocks[i].recordBytes())
	}
	return blocks, err
}
