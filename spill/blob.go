package spill

// Blobs is a temporary file for an owner that lays out its own bytes, and
// decides for itself when to give them up. It has no name, like a query's. Any
// number of goroutines may read and write at once.
type Blobs struct{ file file }

// Blob is where some bytes lie in a Blobs.
type Blob struct {
	extent extent
	bytes  int
}

// NewBlobs makes no file until the first Write. A maxBytes of 0 is no limit.
func NewBlobs(folder string, maxBytes int64) *Blobs {
	return &Blobs{file{folder: folder, maxBytes: maxBytes}}
}

// Write stores data, compressed where that pays.
func (b *Blobs) Write(data []byte) (Blob, error) {
	e, err := b.file.write(data, true)
	return Blob{e, len(data)}, err
}

// Read gives what Write was given, in dst if that has room.
func (b *Blobs) Read(dst []byte, blob Blob) ([]byte, error) {
	if cap(dst) < blob.bytes {
		dst = make([]byte, blob.bytes)
	}
	return dst[:blob.bytes], b.file.read(dst[:blob.bytes], blob.extent)
}

// Close removes the file.
func (b *Blobs) Close() error { return b.file.close() }
