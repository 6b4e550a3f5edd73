package memory

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/colpack/colpack/internal/fault"
)

// hoard is a Reclaimer of one reservation.
type hoard struct {
	account *Account
	bytes   int64
}

func (h *hoard) Revocable() int64 { return h.bytes }

func (h *hoard) Reclaim() (bool, error) {
	freed := h.bytes > 0
	h.account.Release(h.bytes)
	h.bytes = 0
	return freed, nil
}

func TestBudgetReclaimsBeforeItRefuses(t *testing.T) {
	const megabyte = 1 << 20
	b := NewBudget(10 * megabyte)
	defer b.Close()
	h := &hoard{b.NewAccount("a hoard"), 8 * megabyte}
	if err := h.account.Reserve(h.bytes); err != nil {
		t.Fatal(err)
	}
	defer b.Register(h)()
	if b.Spare() != b.Limit() {
		t.Errorf("%d bytes are spare", b.Spare())
	}

	a := b.NewAccount("a test")
	if _, err := Alloc[byte](a, 6*megabyte); err != nil || h.bytes != 0 {
		t.Fatalf("error %v, with %d bytes unreclaimed", err, h.bytes)
	}
	if _, err := Alloc[byte](a, 6*megabyte); !errors.Is(err, fault.OutOfMemory) {
		t.Fatalf("past the limit: %v", err)
	}
	if a.Close(); b.Held() != 0 {
		t.Errorf("%d bytes are still held", b.Held())
	}
}

func TestReusedBlocksAreZeroedAndStayWithinTheLimit(t *testing.T) {
	b := NewBudget(slabLimitBytes)
	defer b.Close()
	a := b.NewAccount("a test")
	defer a.Close()
	for _, n := range []int{1, 5000, 5000, 100_000, 100_000, 1 << 20, 1 << 20} {
		words, err := AllocZero[int64](a, n)
		if err != nil || slices.Max(words) != 0 {
			t.Fatalf("%d words: error %v, or not zero", n, err)
		}
		words[0], words[n-1] = 1, 1
		Free(a, words)
	}
	if err := a.Reserve(b.Limit()); err != nil || b.idleBytes != 0 {
		t.Errorf("error %v, with %d idle bytes", err, b.idleBytes)
	}
}

func TestAdmissionWaitsOnlyForQueriesThatAdvance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewBudget(100)
		first, _ := b.Admit(t.Context(), 25, 25)

		impatient, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := b.Admit(impatient, 20, 20); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("beside a running query: %v", err)
		}

		modest, err := b.Admit(t.Context(), 5, 20)
		if err != nil || modest.GrantedBytes != 12 {
			t.Fatalf("needing little: %+v, %v", modest, err)
		}
		modest.Leave()

		first.Pause()
		nested, err := b.Admit(t.Context(), 20, 20)
		if err != nil {
			t.Fatalf("beside a paused query: %v", err)
		}
		nested.Leave()
		if first.Leave(); b.Spare() != b.Limit() {
			t.Errorf("%d bytes are spare at the end", b.Spare())
		}
	})
}
