package dataset

import (
	"reflect"
	"testing"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vfs"
)

// Positions come in any order from a join, and their bitmaps may outgrow the budget.
func TestDeleteStagesBitmapsThatFillItsMemory(t *testing.T) {
	const files, chunks, chunkRows = 3, 8, 4096
	f, ids := newFixture(t, 1<<30), make([]int64, files*chunks*chunkRows)
	must(f.writeAs(twoColumns, WriteOptions{ChunkRows: chunkRows, FileChunks: chunks}, rowsOf(ids...)))
	tight := newFixture(t, 256<<10).budget.NewAccount("delete")
	deleted, err := f.store.Delete(vfs.FS{Context: t.Context()}, f.path, tight, func(_ *Snapshot, found func([]int64) error) error {
		// File 1 loses every row, and the others each even one.
		for row := range int64(chunkRows) {
			var positions []int64
			for i := range files * chunks {
				if row%2 == 0 || i%files == 1 {
					positions = append(positions, Position(i%files, i/files)+row)
				}
			}
			check(t, found(positions))
		}
		return nil
	})
	check(t, err)
	s := must(f.store.Open(vfs.FS{}, f.path))
	defer s.Close()
	if deleted != 2*chunks*chunkRows || s.Rows() != chunks*chunkRows || len(s.Files) != 2 {
		t.Fatalf("deleted %d, and left %d rows in %d files", deleted, s.Rows(), len(s.Files))
	}
	f.wantFiles(".chunks.chunks.colpack.deleted.deleted.lock.lock.manifest")
	rows, mask := must(s.OpenDeleted(1, tight)), vector.Mask{}.All(chunkRows)
	defer rows.Close()
	if !rows.Exclude(chunks-1, mask) || mask.Count() != chunkRows/2 || mask.Has(0) {
		t.Errorf("the last chunk keeps %d rows", mask.Count())
	}
}

func TestCompactionLeavesLargeFiles(t *testing.T) {
	small, large := File{Identity: chunk.Identity{Rows: 10}}, File{Identity: chunk.Identity{Rows: 4 << 20}}
	holed := File{Identity: large.Identity, Deleted: &Deletion{Rows: 1}}
	full := File{Identity: small.Identity, Full: true}
	m := &Manifest{Files: []File{small, large, small, small, large, holed, large, full, holed, small}}
	if got, want := m.partsToRewrite(false), [][]int{{2, 3}, {5}, {8, 9}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAppendDuringCompactionStaysLast(t *testing.T) {
	f := newFixture(t, 1<<30)
	check(t, f.write(Append, 1))
	check(t, f.write(Append, 2))
	must(f.store.Compact(t.Context(), f.path, Compaction{
		WriteOptions: WriteOptions{Account: f.budget.NewAccount("writer")},
		Read: func(_ *Snapshot, emit func(*vector.Batch) error) error {
			check(t, f.write(Append, 3))
			return emit(rowsOf(1, 2))
		},
	}))
	f.wantSum(6)
	s := must(f.store.Open(vfs.FS{}, f.path))
	defer s.Close()
	if total, _ := s.Columns[0].Total(); len(s.Files) != 2 || !total.Rising {
		t.Errorf("there are %d files, and rising is %t", len(s.Files), total.Rising)
	}
}
