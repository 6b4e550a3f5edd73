package parquet

import (
	"encoding/binary"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/colpack/colpack/internal/guardtest"
)

func TestASnappyPageCannotChooseItsLength(t *testing.T) {
	p, before := pages{codec: compress.Codecs.Snappy}, guardtest.AllocatedBytes()
	_, err := p.decompress(make([]byte, 100), binary.AppendUvarint(nil, 1<<30))
	if allocated := guardtest.AllocatedBytes() - before; err == nil || allocated > 100<<20 {
		t.Errorf("got %v, and %d bytes were allocated", err, allocated)
	}
}
