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

// newBuild has three workers take turns.
func newBuild(t *testing.T, keys *rows.Packed) Build {
	return Build{
		Keys: keys, Account: newAccount(t), Workers: 3,
		Each: func(do func(int, int, int)) error {
			for start := 0; start < keys.Len; start += vector.MaxRows {
				do(start%3, start, min(start+vector.MaxRows, keys.Len))
			}
			return nil
		},
		EachPart: func(n int, do func(int)) error {
			for part := range n {
				do(n - 1 - part)
			}
			return nil
		},
	}
}

func TestBucketsFilledInPartsHoldEachRowOnce(t *testing.T) {
	const span = 50_000
	keys := randomKeys(rand.New(rand.NewPCG(2, 2)), 200_001, span)
	b := newBuild(t, keys)
	index, err := NewDirect(b, -span/2, span/2, true)
	if err != nil {
		t.Fatal(err)
	}
	buckets, err := NewBuckets(b, index)
	if err != nil {
		t.Fatal(err)
	}
	want := map[int64][]uint32{}
	for row, key := range keys.Words[0] {
		want[key] = append(want[key], uint32(row))
	}
	for key, members := range want {
		leaders := index.Find(&rows.Packed{Len: 1, Words: [][]int64{{key}}}, vector.Mask{1}, new(Scratch))
		if start, end := buckets.Of(leaders[0]); !slices.Equal(buckets.Rows[start:end], members) {
			t.Fatalf("key %d is in rows %v, not %v", key, members, buckets.Rows[start:end])
		}
	}
}

func TestEveryIndexFindsTheSameRows(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, span := range []int64{1, 50, 3000, 1 << 20} {
		keys, probes := randomKeys(r, 1000, span), randomKeys(r, 1000, span+10)
		words := keys.Words[0]
		slices.Sort(words)
		copy(probes.Words[0], words[:300])
		b := newBuild(t, keys)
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
