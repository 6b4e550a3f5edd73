package eval

import (
	"context"
	"errors"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/unwind"
	"github.com/colpack/colpack/internal/vector"
)

// Limits bounds the texts and lists that one Program or Filter makes.
type Limits struct {
	// Context ends a batch between its slices.
	Context context.Context
	// Account is charged for them until it is closed. Without one, a row too
	// is held to SliceBytes.
	Account *memory.Account
	// SliceBytes is the most that several rows may make at once, and the most
	// for look-up tables. One row may make whatever Account can reserve.
	SliceBytes int
}

// garbageFactor allows for a result's scratch copy, or for the last slice's
// results, which the collector has yet to free.
const garbageFactor = 2

// errTooManyRows stops a slice that would make more than SliceBytes.
var errTooManyRows = errors.New("the results take too much memory")

// meter holds a graph to its Limits. With none, it allows anything.
type meter struct {
	Limits
	// In this pass: what runs over several rows made, and what runs over one
	// did, which a shorter slice would not lessen.
	sharedBytes, singleBytes int
	tableBytes               int
	reservedBytes            int

	sliceRows int // that last fitted; 0 for a whole batch
	slice     vector.Batch
	slicing   bool
}

// Expect implements function.Meter.
func (m *meter) Expect(rows, bytes int) {
	if m.SliceBytes == 0 {
		return
	}
	if m.slicing && rows > 1 && m.sharedBytes+bytes > m.SliceBytes || m.Account == nil && m.singleBytes+bytes > m.SliceBytes {
		unwind.Raise(errTooManyRows)
	}
	unwind.Raise(m.reserve(bytes))
}

// Spend implements function.Meter.
func (m *meter) Spend(rows, bytes int) {
	if m.Expect(rows, bytes); rows > 1 {
		m.sharedBytes += bytes
	} else {
		m.singleBytes += bytes
	}
}

// reserve covers what the graph holds, and bytes more.
func (m *meter) reserve(bytes int) error {
	need := garbageFactor * (m.sharedBytes + m.singleBytes + m.tableBytes + bytes)
	if need <= m.reservedBytes || m.Account == nil {
		return nil
	}
	if err := m.Account.Reserve(int64(need - m.reservedBytes)); err != nil {
		return err
	}
	m.reservedBytes = need
	return nil
}

// reset starts a pass, and gives back what one huge row took.
func (m *meter) reset() {
	m.sharedBytes, m.singleBytes = 0, 0
	m.release(m.reservedBytes - garbageFactor*(m.SliceBytes+m.tableBytes))
}

func (m *meter) release(bytes int) {
	if bytes > 0 {
		m.Account.Release(int64(bytes))
		m.reservedBytes -= bytes
	}
}

// tableRoom is the most that one more look-up table may hold.
func (m *meter) tableRoom() int {
	if m.SliceBytes == 0 {
		return maxTableBytes
	}
	return min(maxTableBytes, m.SliceBytes-m.tableBytes)
}

// inSlices covers b with slices for which compute succeeds, and passes each to
// done. A slice that makes too much is tried again shorter, and slices grow
// back while they make little.
func (m *meter) inSlices(b *vector.Batch, compute func(slice *vector.Batch, start int) error, done func(slice *vector.Batch, start int) error) error {
	m.slicing = true
	defer func() { m.slicing = false }()
	for start := 0; start < b.Len; {
		slice := b
		if m.sliceRows > 0 && (start > 0 || m.sliceRows < b.Len) {
			if m.Context.Err() != nil {
				return context.Cause(m.Context)
			}
			slice = m.slice.Slice(b, start, min(start+m.sliceRows, b.Len))
		}
		if err := compute(slice, start); errors.Is(err, errTooManyRows) {
			m.sliceRows = max(slice.Len/4, 1)
			continue
		} else if err != nil {
			return err
		}
		if slice.Len == m.sliceRows && 3*m.sharedBytes < m.SliceBytes {
			m.sliceRows *= 2
		}
		if err := done(slice, start); err != nil {
			return err
		}
		start += slice.Len
	}
	return nil
}
