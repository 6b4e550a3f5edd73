package function

import (
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Meter is told of the texts and lists that kernels make, before they make
// them. It may stop a kernel by panicking, and the frame can then run again.
type Meter interface {
	// Expect says that a run over some rows is about to hold bytes more.
	Expect(rows, bytes int)
	// Spend is Expect for bytes that stay held while the result lasts.
	Spend(rows, bytes int)
}

// Measure makes f tell m what it makes.
func (f *Frame) Measure(m Meter) { f.meter = m }

const (
	// meterStep is how much a frame makes between reports.
	meterStep = 16 << 10
	// maxScratchBytes is the most scratch text that a frame keeps for reuse.
	maxScratchBytes = 256 << 10

	stringHeaderBytes = 16
)

// spend counts bytes of the result.
func (f *Frame) spend(bytes int) {
	if f.unreportedBytes += bytes; f.unreportedBytes >= meterStep && f.meter != nil {
		bytes, f.unreportedBytes = f.unreportedBytes, 0
		f.meter.Spend(f.n, bytes)
	}
}

// mayBuild reports whether the row's text may grow to length, and otherwise
// fails the row.
func (f *Frame) mayBuild(length int) bool {
	if length < meterStep {
		return true
	}
	if !f.failUnless(length <= types.MaxValueBytes, errTooLong) {
		return false
	}
	if f.meter != nil {
		f.meter.Expect(f.n, length)
	}
	return true
}

// newText gives room for a result of a known length, or fails the row.
func (f *Frame) newText(length int) (text []byte, ok bool) {
	if !f.failUnless(length <= types.MaxValueBytes, errTooLong) {
		return nil, false
	}
	f.spend(length)
	return f.out.Heap().Alloc(length), true
}

// keep makes a result of text, which was built by appending to f.text[:0].
func (f *Frame) keep(text []byte) string {
	if f.text = text; cap(text) > maxScratchBytes {
		f.text = nil
	}
	kept, _ := f.newText(len(text))
	copy(kept, text)
	return vector.AsString(kept)
}

// valueBytes is about what v holds, as a Value and again in a vector.
func valueBytes(v types.Value) int {
	const header = 128
	bytes := header + len(v.Text)
	for _, item := range v.Items {
		bytes += valueBytes(item)
	}
	return bytes
}
