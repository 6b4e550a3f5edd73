package exec

import (
	"errors"
	"slices"
	"sync"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vector"
)

// blaming places the failures of run at a site, which may be nil. Those of its
// sink come back through it too, but belong to later steps.
func blaming(site *fault.Site, run stream) stream {
	if site == nil {
		return run
	}
	return func(out sink) error {
		var mu sync.Mutex
		var later []error
		err := run(func(w *worker, b *vector.Batch) error {
			err := out(w, b)
			if err != nil {
				mu.Lock()
				defer mu.Unlock()
				later = append(later, err)
			}
			return err
		})
		if slices.ContainsFunc(later, func(theirs error) bool { return errors.Is(err, theirs) }) {
			return err
		}
		return site.Blame(err)
	}
}
