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
	valueHeaderBytes  = 96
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
	if !f.failUnless(length <= types.MaxValueBytes, errTooLong) {
		return false
	}
	f.expect(length)
	return true
}

// expect counts bytes that the row needs only while it is computed.
func (f *Frame) expect(bytes int) {
	if bytes >= meterStep && f.meter != nil {
		f.meter.Expect(f.n, bytes)
	}
}

// value gives the current row of argument i, whose elements, if it has any,
// take far more memory as Values.
func (f *Frame) value(i int) types.Value {
	if arg := f.args[i]; arg.Type.IsNested() {
		const growth = valueHeaderBytes / 8
		f.expect(growth * arg.RangeBytes(f.row, f.row+1))
	}
	return f.args[i].Value(f.row)
}

// appendPart adds an element to the row's list of texts.
func (f *Frame) appendPart(dst []string, part string) []string {
	f.spend(2 * stringHeaderBytes) // here, and in the result
	return append(dst, part)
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
	bytes := valueHeaderBytes + len(v.Text)
	for _, item := range v.Items {
		bytes += valueBytes(item)
	}
	return bytes
}
