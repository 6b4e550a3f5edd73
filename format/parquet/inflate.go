package parquet

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

// inflateBytes is about what inflating a page in pieces takes, beside a zstd window.
const inflateBytes = 1 << 20

var errNotInPieces = errors.New("the page can only be decompressed whole")

// inflateTo decompresses the page after a header without holding all of it.
func (p *pages) inflateTo(out io.Writer, h *header) error {
	sum := crc32.NewIEEE()
	in := bufio.NewReaderSize(io.TeeReader(io.NewSectionReader(p.stretch, p.at, int64(h.storedSize())), sum), inflateBytes/2)
	repeated, defined := h.levelSizes()
	levels, err := io.CopyN(out, in, int64(repeated+defined))
	if err != nil {
		return err
	}
	var frame zstd.Header
	if start, _ := in.Peek(zstd.HeaderMaxSize); p.codec == compress.Codecs.Zstd && !h.isStored && (frame.Decode(start) != nil || frame.SingleSegment) {
		return errNotInPieces
	}
	held := inflateBytes + int64(frame.WindowSize)*3/2
	if err := p.memory.Account.Reserve(held); err != nil {
		return err
	}
	defer p.memory.Account.Release(held)
	var values io.Reader
	switch {
	case h.isStored || p.codec == compress.Codecs.Uncompressed:
		values = in
	case p.codec == compress.Codecs.Snappy:
		values = &snappyPieces{in: in}
		_, err = binary.ReadUvarint(in)
	case p.codec == compress.Codecs.Gzip:
		values, err = gzip.NewReader(in)
	case p.codec == compress.Codecs.Zstd:
		if err = p.startZstd(); err == nil {
			values, err = p.zstd, p.zstd.Reset(in)
			defer func() { p.zstd = nil }() // with its window
		}
	default:
		err = errNotInPieces
	}
	if err != nil {
		return err
	}
	size := int64(h.size()) - levels
	if n, err := io.Copy(out, io.LimitReader(values, size+1)); err != nil || n != size || h.hasChecksum && sum.Sum32() != uint32(h.outer[4]) {
		return errNotInPieces
	}
	return nil
}

// snappyPieces reads the elements of a Snappy block. The usual compressors start
// afresh every 64 KiB, so the library can decode each such piece as a block.
type snappyPieces struct {
	in                *bufio.Reader
	block, text, rest []byte
}

func (s *snappyPieces) Read(dst []byte) (n int, err error) {
	if len(s.rest) == 0 {
		if err := s.nextPiece(); err != nil {
			return 0, err
		}
	}
	n = copy(dst, s.rest)
	s.rest = s.rest[n:]
	return n, nil
}

func (s *snappyPieces) nextPiece() error {
	const pieceBytes = 64 << 10
	ahead, _ := s.in.Peek(2 * pieceBytes) // which is more than a piece can take
	if len(ahead) == 0 {
		return io.EOF
	}
	at, size := 0, 0
	for at < len(ahead) && size < pieceBytes {
		stored, made := snappyElement(ahead[at:])
		at, size = at+stored, size+made
	}
	if at > len(ahead) || size > pieceBytes {
		return errNotInPieces
	}
	s.block = append(binary.AppendUvarint(s.block[:0], uint64(size)), ahead[:at]...)
	_, err := s.in.Discard(at)
	if err == nil {
		s.text, err = snappy.Decode(s.text[:cap(s.text)], s.block)
	}
	s.rest = s.text
	return err
}

// snappyElement gives the bytes of the element that data starts with, and those that it makes.
func snappyElement(data []byte) (stored, made int) {
	const literal, shortCopy, copy16, longestInTag = 0, 1, 2, 59
	switch n := int(data[0] >> 2); data[0] & 3 {
	case literal:
		extra := max(n-longestInTag, 0)
		if extra > 0 {
			var length [8]byte
			copy(length[:extra], data[1:])
			n = int(binary.LittleEndian.Uint64(length[:]))
		}
		return 1 + extra + n + 1, n + 1
	case shortCopy:
		return 2, 4 + n&7
	case copy16:
		return 3, n + 1
	default:
		return 5, n + 1
	}
}
