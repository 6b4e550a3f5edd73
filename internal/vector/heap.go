package vector

import "unsafe"

// Heap holds the bytes of strings until its next Reset. The zero value is ready.
type Heap struct {
	block []byte // the newest; the strings in older blocks keep them alive
	bytes int
}

const (
	minHeapBlock = 256
	maxHeapBlock = 1 << 20
)

// Reset lets later strings overwrite the earlier ones.
func (h *Heap) Reset() {
	if cap(h.block) > 4*maxHeapBlock {
		h.block = nil
	}
	h.block, h.bytes = h.block[:0], 0
}

// Bytes is the length of all that was allocated since Reset.
func (h *Heap) Bytes() int { return h.bytes }

// Alloc returns n bytes to fill.
func (h *Heap) Alloc(n int) []byte {
	used := len(h.block)
	if used+n > cap(h.block) {
		h.block, used = make([]byte, 0, max(n, minHeapBlock, min(2*cap(h.block), maxHeapBlock))), 0
	}
	h.block = h.block[:used+n]
	h.bytes += n
	return h.block[used : used+n : used+n]
}

// Keep copies s into the heap.
func (h *Heap) Keep(s string) string {
	b := h.Alloc(len(s))
	copy(b, s)
	return AsString(b)
}

// AsString shows b as a string, which is valid while b stays as it is.
func AsString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// AsBytes shows s as bytes, which must not be changed.
func AsBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
