package hashtable

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/rows"
	"github.com/colpack/colpack/internal/vector"
)

func newAccount(t *testing.T) *memory.Account {
	budget := memory.NewBudget(1 << 28)
	account := budget.NewAccount("a test")
	t.Cleanup(budget.Close)
	t.Cleanup(account.Close)
	return account
}

func randomKeys(r *rand.Rand, n int, span int64) *rows.Packed {
	keys := make([]int64, n)
	for i := range keys {
		keys[i] = r.Int64N(span) - span/2
	}
	return &rows.Packed{Len: n, Words: [][]int64{keys}}
}

func TestEveryIndexFindsTheSameRows(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, span := range []int64{1, 50, 3000, 1 << 20} {
		keys, probes := randomKeys(r, 1000, span), randomKeys(r, 1000, span+10)
		words := keys.Words[0]
		slices.Sort(words)
		copy(probes.Words[0], words[:300])
		b := Build{Keys: keys, Account: newAccount(t), Workers: 1, Each: func(do func(int, int, int)) error {
			do(0, 0, keys.Len)
			return nil
		}}
		hash, err := NewHash(b, 1)
		if err != nil {
			t.Fatal(err)
		}
		direct, err := NewDirect(b, words[0], words[len(words)-1], true)
		if err != nil {
			t.Fatal(err)
		}
		merge, _ := NewMerge(keys)

		for _, index := range []Index{hash, direct, merge} {
			buckets, err := NewBuckets(b, index)
			if err != nil || index.Unique() != (len(slices.Compact(slices.Clone(words))) == len(words)) {
				t.Fatalf("%T: error %v, unique %v", index, err, index.Unique())
			}
			found := vector.Mask(nil).All(probes.Len)
			leaders := index.Find(probes, found, new(Scratch))
			for i, key := range probes.Words[0] {
				var got, want []uint32
				for row, word := range words {
					if word == key {
						want = append(want, uint32(row))
					}
				}
				if found.Has(i) {
					start, end := buckets.Of(leaders[0])
					got, leaders = buckets.Rows[start:end], leaders[1:]
				}
				if !slices.Equal(got, want) {
					t.Fatalf("%T, span %d: key %d is in rows %v, not %v", index, span, key, want, got)
				}
			}
		}
	}
}

func TestGroupsStayDistinctWhenEveryHashCollides(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for _, shape := range []rows.Shape{{Words: 1}, {Words: 1, Texts: 1}} {
		g, want := NewGroups(newAccount(t), shape), map[int64]uint32{}
		for range 5 {
			keys := randomKeys(r, 100, 300)
			keys.Texts = slices.Repeat([][]string{slices.Repeat([]string{"text"}, 100)}, shape.Texts)
			groups := make([]uint32, keys.Len)
			if err := g.Grow(g.Keys.Len + keys.Len); err != nil {
				t.Fatal(err)
			}
			if err := g.Assign(groups, keys, make([]uint64, keys.Len)); err != nil {
				t.Fatal(err)
			}
			for i, key := range keys.Words[0] {
				if _, known := want[key]; !known {
					want[key] = groups[i]
				}
				if groups[i] != want[key] || g.Keys.Words[0][groups[i]] != key {
					t.Fatalf("key %d is in group %d, not %d", key, groups[i], want[key])
				}
			}
		}
	}
}
