package format

import (
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// ColumnBytes is about what the state for one column takes on the Go heap,
// apart from its values. It matters where there are thousands.
const ColumnBytes = 2 << 10

// Buffer is copies of batches, joined into one of flat vectors.
type Buffer struct {
	vector.Batch
	Bytes int // about what the vectors take

	builders []*vector.Builder
	account  *memory.Account
	copies   int
	reserved int64
}

// NewBuffer makes an empty buffer. It reserves memory for so many copies of the
// most that it has held, which covers what its user makes of the rows.
func NewBuffer(schema types.Schema, account *memory.Account, copies int) *Buffer {
	b := &Buffer{account: account, copies: copies}
	for i, f := range schema {
		b.builders = append(b.builders, vector.NewBuilder(f.Type))
		b.Columns = append(b.Columns, &b.builders[i].Vector)
	}
	return b
}

// Add copies the rows of src to the end.
func (b *Buffer) Add(src *vector.Batch) error {
	b.Len, b.Bytes = b.Len+src.Len, b.Bytes+src.Len+src.Bytes()
	if more := int64(b.copies*b.Bytes+ColumnBytes*len(b.builders)) - b.reserved; more > 0 {
		if err := b.account.Reserve(more); err != nil {
			return err
		}
		b.reserved += more
	}
	for i, builder := range b.builders {
		builder.Append(src.Columns[i])
	}
	return nil
}

// Reset empties b and keeps its memory.
func (b *Buffer) Reset() {
	b.Len, b.Bytes = 0, 0
	for _, builder := range b.builders {
		builder.Reset()
	}
}

// Close gives the memory back.
func (b *Buffer) Close() {
	b.account.Release(b.reserved)
	*b = Buffer{account: b.account}
}
