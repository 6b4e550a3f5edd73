package dataset

import (
	"testing"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

func (f *fixture) detach(ids ...int64) []byte {
	w := must(f.create(f.t.Context(), twoColumns, WriteOptions{Mode: Append}))
	defer w.Close()
	check(f.t, w.Write(rowsOf(ids...)))
	return must(w.Detach())
}

func TestPartsAreCommittedOnce(t *testing.T) {
	f := newFixture(t, 1<<30)
	commit := func(mode Mode, schema types.Schema, parts ...[]byte) (Result, error) {
		return CommitParts(t.Context(), f.path, schema, parts, WriteOptions{Mode: mode, Account: f.budget.NewAccount("commit")})
	}
	first, empty, second, later := f.detach(1, 2), f.detach(), f.detach(4), f.detach(8)
	f.detach(100) // by a worker whose result was lost
	for _, want := range []bool{false, true} {
		if result := must(commit(New, twoColumns, first, empty, second)); result.Repeated != want {
			t.Errorf("got %+v", result)
		}
		f.wantSum(7)
	}
	_, err := commit(Append, twoColumns[:1], later)
	wantCode(t, err, fault.TypeMismatch)
	must(commit(Append, twoColumns, later))
	f.wantSum(15)
}
