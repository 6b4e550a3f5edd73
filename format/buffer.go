package format

import (
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Buffer is copies of batches, joined into one of flat vectors.
type Buffer struct {
	vector.Batch
	Bytes    int // about what the vectors take
	builders []*vector.Builder
}

// NewBuffer makes an empty buffer.
func NewBuffer(schema types.Schema) *Buffer {
	b := &Buffer{}
	for i, f := range schema {
		b.builders = append(b.builders, vector.NewBuilder(f.Type))
		b.Columns = append(b.Columns, &b.builders[i].Vector)
	}
	return b
}

// Add copies the rows of src to the end.
func (b *Buffer) Add(src *vector.Batch) {
	b.Len, b.Bytes = b.Len+src.Len, b.Bytes+src.Len
	for i, builder := range b.builders {
		// Measured once copied, since a constant or narrow vector grows by it.
		var added vector.Vector
		added.Type = builder.Type
		builder.Append(src.Columns[i])
		if builder.Type.IsNested() {
			b.Bytes += src.Columns[i].Bytes() + 8*src.Len
		} else {
			added.Slice(&builder.Vector, builder.Len-src.Len, builder.Len)
			b.Bytes += added.Bytes()
		}
	}
}

// Reset empties b and keeps its memory.
func (b *Buffer) Reset() {
	b.Len, b.Bytes = 0, 0
	for _, builder := range b.builders {
		builder.Reset()
	}
}
