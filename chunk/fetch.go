package chunk

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

const (
	// Blocks that lie this near share a request. One to S3 takes as long as a few
	// megabytes do, but gaps hold memory, and others' blocks.
	maxGapBytes = 32 << 10
	// A request is no longer than this, so that a long stretch comes in parallel.
	maxRequestBytes = 8 << 20
)

// Fetch brings chosen blocks of a file in object storage ahead of their use, in
// few requests that run in parallel. Once started it is safe for many goroutines.
type Fetch struct {
	file     *File
	wanted   []span
	requests []request // by offset

	account *memory.Account
	buffer  []uint64
	cancel  context.CancelFunc
}

type request struct {
	start, end int64
	data       []byte
	done       chan struct{}
	err        error
}

// NewFetch starts to choose blocks.
func (f *File) NewFetch() *Fetch { return &Fetch{file: f} }

// Block chooses the block of a chunk.
func (f *Fetch) Block(c *Column, chunk int) { f.want(c.span(chunk)) }

// Shared chooses what the blocks of c share.
func (f *Fetch) Shared(c *Column) { f.want(c.shared) }

func (f *Fetch) want(s span) {
	if s.length > 0 && f.file.holds(s) {
		f.wanted = append(f.wanted, s)
	}
}

// FetchIndexes reads the indexes of some columns together, unless f has them.
func (f *File) FetchIndexes(ctx context.Context, columns []int, slots chan struct{}) error {
	fetch := f.NewFetch()
	defer fetch.Close()
	for _, i := range columns {
		if f.columns[i].Load() == nil {
			fetch.want(readSpan(f.directory[2*spanBytes*i:]))
		}
	}
	fetch.Start(ctx, f.account, slots)
	for _, i := range columns {
		if _, err := f.column(ctx, i, fetch); err != nil {
			return err
		}
	}
	return nil
}

// fetchFrom starts to bring a request's worth of the blocks of c, if they are
// remote, and gives the chunk after them.
func (c *Column) fetchFrom(ctx context.Context, account *memory.Account, first int) (fetch *Fetch, end int) {
	if !c.file.file.IsRemote() {
		return nil, len(c.file.rows)
	}
	const share = 256 // of the budget, since many columns are read at once
	fetch = c.file.NewFetch()
	for room := min(account.Budget().Limit()/share, maxRequestBytes); room > 0 && first < len(c.file.rows); first++ {
		fetch.Block(c, first)
		room -= int64(c.BlockBytes(first))
	}
	fetch.Start(ctx, account, make(chan struct{}, 1))
	return fetch, first
}

// Start sends the requests, each once it has a place in slots. If the budget has
// no room for them, it sends none, and leases read each block by itself.
func (f *Fetch) Start(ctx context.Context, account *memory.Account, slots chan struct{}) {
	requests, words := merge(f.wanted), 0
	for i := range requests {
		words += requests[i].words()
	}
	if words == 0 {
		return
	}
	buffer, err := memory.Alloc[uint64](account, words)
	if err != nil {
		return
	}
	ctx, f.cancel = context.WithCancel(ctx)
	f.account, f.buffer, f.requests = account, buffer, requests
	for i := range requests {
		r := &requests[i]
		r.data, r.done = vector.Cast[byte](buffer)[:r.end-r.start], make(chan struct{})
		buffer = buffer[r.words():]
		go func() {
			defer close(r.done)
			select {
			case slots <- struct{}{}:
				r.err = f.file.read(ctx, r.data, r.start)
				<-slots
			case <-ctx.Done():
				r.err = ctx.Err()
			}
		}()
	}
}

// words leaves room for kernels to read past the last block.
func (r *request) words() int { return int(r.end-r.start+kernels.Padding+7) / 8 }

func merge(spans []span) (requests []request) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.offset, b.offset) })
	for _, s := range spans {
		end := s.offset + int64(s.length)
		if n := len(requests); n > 0 && s.offset-requests[n-1].end <= maxGapBytes && end-requests[n-1].start <= maxRequestBytes {
			requests[n-1].end = max(requests[n-1].end, end)
		} else {
			requests = append(requests, request{start: s.offset, end: end})
		}
	}
	return requests
}

// Bytes is the memory that f holds.
func (f *Fetch) Bytes() int64 { return 8 * int64(len(f.buffer)) }

// wait gives the bytes at s once they have come, or nil if f, which may be nil,
// does not bring them.
func (f *Fetch) wait(s span) ([]byte, error) {
	if f == nil || s.length == 0 {
		return nil, nil
	}
	i := sort.Search(len(f.requests), func(i int) bool { return f.requests[i].start > s.offset })
	if i == 0 || f.requests[i-1].end < s.offset+int64(s.length) {
		return nil, nil
	}
	r := &f.requests[i-1]
	<-r.done
	return r.data[s.offset-r.start:][:s.length], r.err
}

// Close stops the requests, and follows the release of every Lease that used f.
func (f *Fetch) Close() {
	if f == nil || f.buffer == nil {
		return
	}
	f.cancel()
	for i := range f.requests {
		<-f.requests[i].done
	}
	memory.Free(f.account, f.buffer)
	f.buffer, f.requests = nil, nil
}
