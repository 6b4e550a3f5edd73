package parquet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"

	"github.com/colpack/colpack/format/arrow"
	"github.com/colpack/colpack/format/stream"
)

// header is the numbers in a page's header, each at the id of its field. The
// library's page reader is not used, because it ignores checksums, refuses
// empty pages, holds a compressed page for every column, and shares four zstd
// decoders between all goroutines.
type header struct {
	outer, inner [9]int32
	hasChecksum  bool
	isStored     bool // a version 2 page that is not compressed
}

func (h *header) kind() file.PageType { return file.PageType(h.outer[1]) }
func (h *header) size() int           { return int(h.outer[2]) }
func (h *header) storedSize() int     { return int(h.outer[3]) }
func (h *header) entries() int        { return int(h.inner[1]) }

func (h *header) encoding() pq.Encoding {
	if h.kind() == file.PageTypeDataPageV2 {
		return pq.Encoding(h.inner[4])
	}
	return pq.Encoding(h.inner[2])
}

// levelEncodings serves a version 1 page.
func (h *header) levelEncodings() (repeated, defined pq.Encoding) {
	return pq.Encoding(h.inner[4]), pq.Encoding(h.inner[3])
}

// levelSizes gives the bytes of the levels that start a version 2 page uncompressed.
func (h *header) levelSizes() (repeated, defined int) {
	if h.kind() != file.PageTypeDataPageV2 {
		return 0, 0
	}
	return int(h.inner[6]), int(h.inner[5])
}

// read reads the fields of the header, or of the struct in it for its kind of page.
func (h *header) read(p *thrift.TCompactProtocol, numbers *[9]int32) error {
	const checksumField, isCompressedField = 4, 7
	ctx, isOuter := context.Background(), numbers == &h.outer
	_, err := p.ReadStructBegin(ctx)
	for err == nil {
		_, kind, id, fieldErr := p.ReadFieldBegin(ctx)
		switch err = fieldErr; {
		case err != nil:
		case kind == thrift.STOP:
			return p.ReadStructEnd(ctx)
		case kind == thrift.I32 && id >= 0 && int(id) < len(numbers):
			numbers[id], err = p.ReadI32(ctx)
			h.hasChecksum = h.hasChecksum || isOuter && id == checksumField
		case kind == thrift.STRUCT && isOuter && int(id) < len(numbers):
			err = h.read(p, &h.inner)
		case kind == thrift.BOOL && id == isCompressedField:
			var compressed bool
			compressed, err = p.ReadBool(ctx)
			h.isStored = !compressed
		default:
			err = p.Skip(ctx, kind)
		}
	}
	return err
}

// pageSource is what one worker's columns share to fetch pages.
type pageSource struct {
	file   *io.SectionReader
	memory arrow.Allocator
	stored []byte
	zstd   *zstd.Decoder

	in            *stream.Input
	mostPageBytes int // that a column may keep in memory
	overflow      *stream.Scratch
	overflowBytes int64
	stretches     []*stream.Stretch
}

// room makes *buffer n bytes long, with undefined contents.
func (s *pageSource) room(buffer *[]byte, n int) []byte {
	if n > len(*buffer) || *buffer == nil {
		s.memory.Free(*buffer)
		*buffer = s.memory.Allocate(n)
	}
	return (*buffer)[:n]
}

// release frees every buffer.
func (s *pageSource) release() {
	s.memory.Close()
	s.overflow.Close()
	for _, stretch := range s.stretches {
		stretch.Close()
	}
	s.stored, s.overflow, s.overflowBytes, s.stretches = nil, nil, 0, nil
}

// maxStretches bounds a worker's connections to object storage.
const maxStretches = 64

// pages reads the pages of one column chunk.
type pages struct {
	*pageSource
	stretch          *stream.Stretch
	codec            compress.Compression
	at, entriesLeft  int64
	data, dictionary []byte
}

func (s *pageSource) open(group *metadata.RowGroupMetaData, leaf int) (pages, error) {
	chunk, err := group.ColumnChunk(leaf)
	if err != nil {
		return pages{}, err
	}
	if chunk.CryptoMetadata() != nil || chunk.FilePath() != "" {
		return pages{}, errors.New("columns that are encrypted, or lie in another file, are not supported")
	}
	p := pages{pageSource: s, codec: chunk.Compression(), at: chunk.DataPageOffset(), entriesLeft: chunk.NumValues()}
	if at := chunk.DictionaryPageOffset(); chunk.HasDictionaryPage() && at > 0 {
		p.at = min(p.at, at)
	}
	end := p.at
	if len(s.stretches) < maxStretches {
		end += chunk.TotalCompressedSize()
	}
	p.stretch = s.in.Stretch(s.file, p.at, end)
	s.stretches = append(s.stretches, p.stretch)
	return p, nil
}

// next gives the header of the next page, or nil at the end.
func (p *pages) next() (*header, error) {
	if p.entriesLeft <= 0 {
		return nil, nil
	}
	h, err := p.nextHeader()
	if err != nil {
		return nil, fmt.Errorf("the header of a page is damaged: %w", err)
	}
	if h.kind() != file.PageTypeDictionaryPage {
		p.entriesLeft -= int64(h.entries())
	}
	return h, nil
}

// body gives the page after a header, decompressed. A dictionary page stays
// valid beside the data pages that follow it.
func (p *pages) body(h *header) (data []byte, err error) {
	buffer := &p.data
	if h.kind() == file.PageTypeDictionaryPage {
		buffer = &p.dictionary
	}
	repeated, defined := h.levelSizes()
	levels := repeated + defined
	data = p.room(buffer, h.size())
	stored, isPacked := data, p.codec != compress.Codecs.Uncompressed && !h.isStored
	if isPacked {
		stored = p.room(&p.stored, h.storedSize())
	}
	if _, err := p.stretch.ReadAt(stored, p.at); err != nil || len(stored) != h.storedSize() {
		return nil, errShortPage
	}
	if p.at += int64(len(stored)); h.hasChecksum && crc32.ChecksumIEEE(stored) != uint32(h.outer[4]) {
		return nil, errors.New("a page does not match its checksum")
	}
	if !isPacked || copy(data, stored[:levels]) == len(data) {
		return data, nil
	}
	values, err := p.decompress(data[levels:], stored[levels:])
	if err != nil || len(values) != len(data)-levels {
		return nil, fmt.Errorf("a page compressed with %s cannot be read: %w", p.codec, cmp.Or(err, errShortPage))
	}
	if &values[0] != &data[levels] {
		copy(data[levels:], values)
	}
	return data, nil
}

func (p *pages) nextHeader() (*header, error) {
	const usualBytes, mostBytes = 512, 16 << 20 // statistics can make a header long
	for size := int64(usualBytes); ; size *= 8 {
		encoded := p.room(&p.stored, int(min(size, max(p.file.Size()-p.at, 0))))
		if _, err := p.stretch.ReadAt(encoded, p.at); err != nil {
			return nil, err
		}
		h, rest := new(header), bytes.NewBuffer(encoded)
		protocol := thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: rest}, &thrift.TConfiguration{MaxMessageSize: mostBytes})
		err := h.read(protocol, &h.outer)
		if err != nil && size < mostBytes && int64(len(encoded)) == size {
			continue
		}
		if p.at += int64(len(encoded) - rest.Len()); err == nil && min(h.size(), h.storedSize(), h.entries()) < 0 {
			err = errors.New("a size is negative")
		}
		return h, err
	}
}

func (p *pages) decompress(dst, src []byte) (_ []byte, err error) {
	if p.codec == compress.Codecs.Snappy { // which would allocate whatever length it claims
		if length, _ := snappy.DecodedLen(src); length > len(dst) {
			return nil, errors.New("a page is longer than its header says")
		}
	}
	if p.codec != compress.Codecs.Zstd {
		codec, err := compress.GetCodec(p.codec)
		if err != nil {
			return nil, err
		}
		return compress.Decode(codec, dst, src)
	}
	if err := p.startZstd(); err != nil {
		return nil, err
	}
	return p.zstd.DecodeAll(src, dst[:0])
}

func (s *pageSource) startZstd() (err error) {
	if s.zstd == nil {
		s.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
	}
	return err
}
