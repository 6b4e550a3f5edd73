package colpack_test

import (
	"errors"
	"testing"

	. "github.com/colpack/colpack"
	"github.com/colpack/colpack/internal/tuning"
)

func TestClaimsAreVerified(t *testing.T) {
	const rows = 17000 // three batches
	for _, settings := range []tuning.Settings{{}, {ForceSpill: true}} {
		db := openDB(t, Options{Threads: 2})
		db.Tune(settings)
		keys := func(key string) *Frame {
			return must(db.SQL("select "+key+" as k, i // 100 as hundred from range($1) t(i)", rows).Collect(t.Context())).Frame()
		}
		for _, test := range []struct {
			left, right string
			method      JoinMethod
			want        int64 // or -1 for a false claim
		}{
			{"i * 999", "i * 999", Merge, rows},
			{"i", "i % 8192", Merge, -1},
			{"i % 8192", "i", Merge, -1},
			{"-i", "null::int", Merge, -1},
			{"nullif(i, 16999)", "i", Merge, rows - 1},
			{"nullif(i, 0)", "i", Merge, -1},
			{"lpad(i::varchar, 20, '0')", "lpad(i::varchar, 20, '0')", Merge, rows},
			{"i::varchar", "lpad(i::varchar, 20, '0')", Merge, -1},
			{"i / 2", "i / 1", Merge, rows / 2},
			{"i / 2", "if(i = 9000, 'nan'::double, i)", Merge, -1},
			{"i * 0.01", "i * 0.01", Merge, rows},
			{"date '2000-01-01' + i::int", "date '2000-01-01' - i::int", Merge, -1},
			{"-i", "-i", DirectAddress, rows},
			{"i", "nullif(i, 7)", DirectAddress, rows - 1},
			{"i::hugeint << (i % 2 * 70)", "i::ubigint", DirectAddress, rows / 2},
			{"i", "i * 999", DirectAddress, -1},
			{"i % 10", "i % 16999 + 50", DirectAddress, -1},
			{"i", "7", DirectAddress, -1},
			{"i::varchar", "i::varchar", DirectAddress, -1},
			{"i / 1", "i / 1", DirectAddress, -1},
		} {
			n, err := keys(test.left).JoinWith(keys(test.right), JoinOptions{On: []string{"k"}, Method: test.method}).Count(t.Context())
			if e, _ := errors.AsType[*QueryError](err); errors.Is(err, ErrFalseClaim) && e.Step == 1 {
				n, err = -1, nil
			}
			if n != test.want || err != nil {
				t.Errorf("%+v gave %d and %v, with %+v", test, n, err, settings)
			}
		}
		f := keys("i % 100")
		_, falls := f.JoinWith(f, JoinOptions{On: []string{"k", "hundred"}, Method: Merge}).Count(t.Context())
		if n, err := f.JoinWith(f, JoinOptions{On: []string{"hundred", "k"}, Method: Merge}).Count(t.Context()); n != rows || !errors.Is(falls, ErrFalseClaim) {
			t.Errorf("two keys gave %d, %v and %v", n, err, falls)
		}
	}
}

func TestDirectAddressIsVerifiedOnManySpilledPages(t *testing.T) {
	db := openDB(t, Options{Threads: 1})
	db.Tune(tuning.Settings{ForceSpill: true})
	right := db.SQL("select i % 11999 as k, repeat('x', 1000) || i as wide from range(12000) t(i)")
	_, err := db.SQL("select 1 as k").JoinWith(right, JoinOptions{On: []string{"k"}, Method: DirectAddress}).Collect(t.Context())
	if !errors.Is(err, ErrFalseClaim) {
		t.Errorf("a key that repeats gave %v", err)
	}
}
