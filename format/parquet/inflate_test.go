package parquet

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/snappy"
)

func TestSnappyIsReadInPiecesWhereItWasWrittenSo(t *testing.T) {
	var text []byte
	random := rand.New(rand.NewPCG(1, 2))
	for len(text) < 300_000 {
		text = fmt.Appendf(text, "%d deposits ", random.IntN(1000))
		for range random.IntN(50) / 49 * 40 { // a long literal
			text = binary.LittleEndian.AppendUint64(text, random.Uint64())
		}
	}
	read := func(pieceBytes int) ([]byte, error) {
		var elements []byte
		for at := 0; at < len(text); at += pieceBytes {
			block := snappy.Encode(nil, text[at:min(at+pieceBytes, len(text))])
			_, header := binary.Uvarint(block)
			elements = append(elements, block[header:]...)
		}
		return io.ReadAll(&snappyPieces{in: bufio.NewReaderSize(bytes.NewReader(elements), inflateBytes/2)})
	}
	if got, err := read(64 << 10); err != nil || !bytes.Equal(got, text) {
		t.Errorf("got %d bytes of %d, and %v", len(got), len(text), err)
	}
	if got, err := read(len(text)); !errors.Is(err, errNotInPieces) && !errors.Is(err, snappy.ErrCorrupt) || !bytes.HasPrefix(text, got) {
		t.Errorf("a block in one piece gave %d bytes, and %v", len(got), err)
	}
}
