package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/internal/vfs"
	"github.com/colpack/colpack/kernels"
	"github.com/colpack/colpack/zonemap"
)

// ReceiptOf identifies a source file by its bytes and its name. The name leaves
// out the folder, so that it does not depend on where a job runs, but for
// key=value folders, which are part of the rows.
func ReceiptOf(ctx context.Context, fsys vfs.FS, path string) (Receipt, error) {
	f, err := fsys.Open(path)
	if err != nil {
		return Receipt{}, err
	}
	defer f.Close()
	hash := xxh3.New()
	const stepBytes = 64 << 20 // between looks at ctx
	for err == nil {
		_, err = io.CopyN(hash, f, stepBytes)
		err = cmp.Or(ctx.Err(), err)
	}
	if !errors.Is(err, io.EOF) {
		return Receipt{}, err
	}
	name := filepath.Base(path)
	for folder := filepath.Dir(path); strings.Contains(filepath.Base(folder), "="); folder = filepath.Dir(folder) {
		name = filepath.Base(folder) + "/" + name
	}
	return Receipt{Name: strings.ToValidUTF8(name, "?"), Digest: fmt.Sprintf("%x", hash.Sum128().Bytes())}, nil
}

// rowDigest is the sum of a hash of each row, which depends neither on the order
// of rows nor on how they come in batches.
type rowDigest struct {
	rows, sum  uint64
	summarizer zonemap.Summarizer
	reader     vector.Reader
	hashes     []uint64
}

func (d *rowDigest) add(b *vector.Batch) {
	const null = 0x6e756c6c
	d.hashes = vector.Resize(d.hashes, b.Len)
	clear(d.hashes)
	for _, v := range b.Columns {
		values := d.summarizer.Hashes(v)
		for row := range d.reader.Valid(v).Zeros(b.Len) {
			values[row] = null
		}
		kernels.HashMore(d.hashes, vector.Cast[int64](values))
	}
	d.rows += uint64(b.Len)
	d.sum += uint64(kernels.Sum(vector.Cast[int64](d.hashes), nil))
}

func (d *rowDigest) String() string { return fmt.Sprintf("%d-%016x", d.rows, d.sum) }
