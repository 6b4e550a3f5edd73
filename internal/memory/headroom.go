package memory

import (
	"sync"
	"weak"
)

// headroom is heap that is never touched, and so never resident. The collector
// paces itself by the live heap, and ours is tiny because state lives in blocks:
// without this, a query of a few milliseconds spends half of them collecting its
// own batches. Unlike GOGC it needs no setting of the process, and goes away
// with the last budget.
type headroom [32 << 20]byte

// roomyLimitBytes is the limit from which that much more garbage is no matter.
const roomyLimitBytes = 1 << 30

// All budgets share one, since a second would add nothing and may need clearing.
var sharedHeadroom struct {
	sync.Mutex
	weak.Pointer[headroom]
}

func headroomFor(limitBytes int64) *headroom {
	if limitBytes < roomyLimitBytes {
		return nil
	}
	sharedHeadroom.Lock()
	defer sharedHeadroom.Unlock()
	h := sharedHeadroom.Value()
	if h == nil {
		h = new(headroom)
		sharedHeadroom.Pointer = weak.Make(h)
	}
	return h
}
