package scan

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/colpack/colpack/chunk"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/zonemap"
)

const (
	// A scan holds blocks of at most this part of the budget, and this many
	// bytes, besides a chunk for each worker.
	aheadShare    = 16
	maxAheadBytes = 256 << 20
	// It starts with so many and doubles them, so that a LIMIT fetches little.
	firstAheadBytes = 1 << 20
	// They come in so many stretches, each freed when it has been read.
	aheadStretches = 4

	parallelRequests = 32
	parallelFiles    = 16
)

// readAhead fetches the blocks of a dataset in object storage before the workers
// come to them. Only the cursor's Next and Close call it.
type readAhead struct {
	*datasetCursor
	fetching context.Context
	stop     context.CancelFunc
	slots    chan struct{}
	tests    []runningTest
	needed   []bool // for each slot

	queue []*stretch
	err   error // of what follows the queue

	heldBytes             atomic.Int64
	windowBytes, maxBytes int64

	// indexed has a channel for each of the first pending files, which closes
	// once its indexes are in the store's cache.
	indexed  []chan struct{}
	indexing sync.WaitGroup
	opened   int

	stretchMu sync.Mutex
	stretches map[*stretch]struct{} // that hold memory
}

// stretch is some chunks of a file, whose blocks are fetched together.
type stretch struct {
	file   *scanFile
	chunks []int32 // that are yet to be handed out
	fetch  *chunk.Fetch
	unread atomic.Int64
}

func newReadAhead(c *datasetCursor) *readAhead {
	a := &readAhead{
		datasetCursor: c, slots: make(chan struct{}, parallelRequests), needed: make([]bool, len(c.plan.columns)),
		maxBytes: min(c.request.Account.Budget().Limit()/aheadShare, maxAheadBytes), stretches: map[*stretch]struct{}{},
	}
	a.fetching, a.stop = context.WithCancel(c.ctx)
	a.windowBytes = min(firstAheadBytes, a.maxBytes)
	for _, t := range c.plan.tests {
		a.tests = append(a.tests, runningTest{plannedTest: t})
	}
	return a
}

// next gives the next chunk and its stretch, or nil at the end.
func (a *readAhead) next() (s *stretch, chunk int, err error) {
	for a.err == nil && len(a.pending) > 0 && (len(a.queue) == 0 || a.hasRoom()) {
		a.err = a.extend()
	}
	if len(a.queue) == 0 {
		return nil, 0, a.err
	}
	s = a.queue[0]
	if chunk, s.chunks = int(s.chunks[0]), s.chunks[1:]; len(s.chunks) == 0 {
		a.queue, a.windowBytes = a.queue[1:], min(2*a.windowBytes, a.maxBytes)
	}
	return s, chunk, nil
}

// hasRoom reports whether one more stretch may be fetched early. Small files,
// which each hold a footer and indexes too, are counted as well as weighed.
func (a *readAhead) hasRoom() bool {
	if a.current == nil && !isClosed(a.indexesOfNextFile()) { // the workers have better things to do than wait
		return false
	}
	return len(a.queue) < parallelFiles && a.heldBytes.Load()+a.windowBytes/aheadStretches <= a.windowBytes
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// extend starts to fetch the next stretch, which has at least one chunk.
func (a *readAhead) extend() error {
	next := &a.pending[0]
	if a.current == nil {
		if err := a.openNextFile(); err != nil {
			return err
		}
	}
	s := &stretch{file: a.current, fetch: a.current.file.NewFetch()}
	room, taken := min(a.windowBytes/aheadStretches, a.windowBytes-a.heldBytes.Load()), 0
	for ; taken < len(next.chunks); taken++ {
		chunk := int(next.chunks[taken])
		blocks := a.blocksOf(s.file, chunk)
		for _, column := range blocks {
			room -= int64(column.BlockBytes(chunk))
		}
		if room < 0 && taken > 0 {
			break
		}
		for _, column := range blocks {
			s.fetch.Block(column, chunk)
		}
	}
	s.chunks = a.take(taken)
	s.unread.Store(int64(taken))
	s.fetch.Start(a.fetching, a.request.Account, a.slots)
	a.heldBytes.Add(s.fetch.Bytes())
	a.queue = append(a.queue, s)
	a.stretchMu.Lock()
	defer a.stretchMu.Unlock()
	a.stretches[s] = struct{}{}
	return nil
}

// blocksOf lists the columns whose blocks of a chunk may be read, as far as the
// zone maps and the present state of the Live tests tell.
func (a *readAhead) blocksOf(f *scanFile, index int) (columns []*chunk.Column) {
	for slot, lastUse := range a.plan.lastUse {
		a.needed[slot] = lastUse >= 0
	}
	for i := range a.tests {
		t, verdict := &a.tests[i], zonemap.Unproven
		if t.refresh(a.plan.types[t.slot]) && !a.request.Settings.NoPruning {
			extent := f.columns[t.slot].chunkExtent(index)
			verdict = t.judge.Verdict(&extent)
		}
		if verdict == zonemap.NonePass {
			return nil
		}
		a.needed[t.slot] = a.needed[t.slot] || verdict == zonemap.Unproven || t.live != nil
	}
	for slot, needed := range a.needed {
		if column := f.columns[slot].index; needed && column != nil {
			columns = append(columns, column)
		}
	}
	return columns
}

// openNextFile opens the first pending file, and fetches its dictionaries.
func (a *readAhead) openNextFile() (err error) {
	<-a.indexesOfNextFile()
	next := a.pending[0]
	if a.current, err = a.openFile(next.index, len(next.chunks)); err != nil {
		return err
	}
	a.indexed, a.opened = a.indexed[1:], a.opened+1
	f := a.current
	if !slices.ContainsFunc(next.chunks, func(chunk int32) bool { return a.blocksOf(f, int(chunk)) != nil }) {
		return nil
	}
	f.dictionaries = f.file.NewFetch()
	for slot := range f.columns {
		if c := &f.columns[slot]; c.index != nil {
			f.dictionaries.Shared(c.index)
			c.lease.Fetch = f.dictionaries
		}
	}
	f.dictionaries.Start(a.fetching, a.request.Account, a.slots)
	bytes, release := f.dictionaries.Bytes(), f.release
	a.heldBytes.Add(bytes)
	f.release = func() {
		a.heldBytes.Add(-bytes)
		release()
	}
	return nil
}

// indexesOfNextFile has the indexes of the next few files read, more of them as
// the scan goes on, and gives the channel of the first.
func (a *readAhead) indexesOfNextFile() <-chan struct{} {
	for len(a.indexed) < min(len(a.pending), 2+2*a.opened, parallelFiles) {
		file, done := a.pending[len(a.indexed)].index, make(chan struct{})
		a.indexed = append(a.indexed, done)
		a.indexing.Go(func() {
			defer close(done)
			_ = a.readIndexes(file) // opening the file meets the error again
		})
	}
	return a.indexed[0]
}

func (a *readAhead) readIndexes(file int) (err error) {
	defer fault.Recover(&err)
	f, release, err := a.snapshot.OpenFile(file)
	if err != nil {
		return err
	}
	defer release()
	var positions []int
	for _, column := range a.plan.columns {
		if at, ok := a.snapshot.Position(file, column); ok {
			positions = append(positions, at)
		}
	}
	return f.FetchIndexes(a.fetching, positions, a.slots)
}

// done ends the morsel of one of a stretch's chunks. Workers call it.
func (a *readAhead) done(s *stretch) {
	if s.unread.Add(-1) > 0 {
		return
	}
	a.stretchMu.Lock()
	delete(a.stretches, s)
	a.stretchMu.Unlock()
	a.heldBytes.Add(-s.fetch.Bytes())
	s.fetch.Close()
}

func (a *readAhead) close() {
	a.stop()
	a.indexing.Wait()
	for s := range a.stretches {
		s.fetch.Close()
	}
}
