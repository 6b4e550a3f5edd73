package arrow

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/types"
)

// arrow-go allocates for the lists in IPC metadata before it checks their
// lengths, and running out of memory is no panic that could be recovered. So
// metadata is checked here on its way to the library.

// The slots of fields, as Arrow's File.fbs, Message.fbs and Schema.fbs order them.
const (
	footerSchema, footerDictionaries, footerRecords = 6, 8, 10
	messageKind, messageHeader, messageBodyBytes    = 6, 8, 10
	messageMetadata                                 = 12
	schemaFields, schemaMetadata                    = 6, 8
	fieldChildren, fieldMetadata                    = 14, 16

	schemaKind   = 1
	blockBytes   = 24
	continuation = "\xff\xff\xff\xff"
	// maxMetadataBytes is also the library's limit.
	maxMetadataBytes = 64 << 20
)

var errMetadata = errors.New("its metadata is damaged")

// walk visits a flatbuffer. It panics at what lies outside.
type walk struct {
	data []byte
	room int // for more entries of lists, which cannot overlap
}

func checkMetadata(data []byte, visit func(w *walk, root flatbuffers.Table)) (err error) {
	defer func() {
		if recover() != nil {
			err = errMetadata
		}
	}()
	w := &walk{data[:len(data):len(data)], len(data) / flatbuffers.SizeUOffsetT}
	visit(w, w.tableAt(0))
	return nil
}

func (w *walk) tableAt(reference flatbuffers.UOffsetT) flatbuffers.Table {
	return flatbuffers.Table{Bytes: w.data, Pos: reference + flatbuffers.GetUOffsetT(w.data[reference:])}
}

// list gives the start and length of a list, which may be absent.
func (w *walk) list(t flatbuffers.Table, slot flatbuffers.VOffsetT) (start flatbuffers.UOffsetT, n int) {
	if at := flatbuffers.UOffsetT(t.Offset(slot)); at != 0 {
		start, n = t.Vector(at), t.VectorLen(at)
	}
	if w.room -= n; w.room < 0 {
		panic(errMetadata)
	}
	return start, n
}

func (w *walk) schema(parent flatbuffers.Table, slot flatbuffers.VOffsetT) {
	if at := parent.Offset(slot); at != 0 {
		w.fields(w.tableAt(parent.Pos+flatbuffers.UOffsetT(at)), schemaFields, schemaMetadata, 0)
	}
}

func (w *walk) fields(parent flatbuffers.Table, children, metadata flatbuffers.VOffsetT, depth int) {
	if depth > 4*types.MaxDepth { // ImportSchema explains the limit itself
		panic(errMetadata)
	}
	w.list(parent, metadata)
	start, n := w.list(parent, children)
	for i := range n {
		w.fields(w.tableAt(start+flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT)), fieldChildren, fieldMetadata, depth+1)
	}
}

func checkMessage(data []byte) (bodyBytes int64, err error) {
	err = checkMetadata(data, func(w *walk, message flatbuffers.Table) {
		if w.list(message, messageMetadata); message.GetByteSlot(messageKind, 0) == schemaKind {
			w.schema(message, messageHeader)
		}
		bodyBytes = message.GetInt64Slot(messageBodyBytes, 0)
	})
	return bodyBytes, err
}

// guardedStream passes on the messages of an IPC stream.
type guardedStream struct {
	head bytes.Buffer // a message's length and metadata
	body io.LimitedReader
}

// GuardStream checks the metadata of an IPC stream as it is read.
func GuardStream(r io.Reader) io.Reader { return &guardedStream{body: io.LimitedReader{R: r}} }

func (g *guardedStream) Read(p []byte) (int, error) {
	if g.head.Len() == 0 && g.body.N <= 0 {
		if err := g.nextMessage(); err != nil {
			return 0, err
		}
	}
	if g.head.Len() > 0 {
		return g.head.Read(p)
	}
	return g.body.Read(p)
}

func (g *guardedStream) nextMessage() (err error) {
	// take gives the next bytes. A stream may only end between messages.
	take := func(n int) ([]byte, error) {
		_, err := io.CopyN(&g.head, g.body.R, int64(n))
		if errors.Is(err, io.EOF) && g.head.Len() > 0 {
			err = io.ErrUnexpectedEOF
		}
		return g.head.Bytes()[max(g.head.Len()-n, 0):], err
	}
	word, err := take(len(continuation))
	if string(word) == continuation { // which early writers left out
		word, err = take(len(continuation))
	}
	if err != nil {
		return err
	}
	length := binary.LittleEndian.Uint32(word)
	if length == 0 || length > maxMetadataBytes { // the end, or what the library refuses
		return nil
	}
	metadata, err := take(int(length))
	if err == nil {
		g.body.N, err = checkMessage(metadata)
	}
	return err
}

// guardedFile checks the metadata of an IPC file. The library gets the footer,
// and the metadata of each block that it lists, in one read each.
type guardedFile struct {
	stream.File
	blocks map[int64]bool // by offset
}

func guardFile(f stream.File) guardedFile { return guardedFile{f, map[int64]bool{}} }

func (g guardedFile) ReadAt(p []byte, offset int64) (int, error) {
	const trailerBytes = 4 + int64(len("ARROW1"))
	n, err := g.File.ReadAt(p, offset)
	switch {
	case err != nil:
	case offset+int64(n) == g.Size()-trailerBytes:
		err = checkMetadata(p, g.footer)
	case g.blocks[offset]:
		framed := bytes.TrimPrefix(p, []byte(continuation))
		_, err = checkMessage(framed[min(len(continuation), len(framed)):])
	}
	if errors.Is(err, errMetadata) {
		return 0, err // io.ReadFull drops an error that comes with all its bytes
	}
	return n, err
}

func (g guardedFile) footer(w *walk, footer flatbuffers.Table) {
	w.schema(footer, footerSchema)
	for _, slot := range [...]flatbuffers.VOffsetT{footerDictionaries, footerRecords} {
		start, n := w.list(footer, slot)
		for i := range n {
			g.blocks[footer.GetInt64(start+flatbuffers.UOffsetT(i*blockBytes))] = true
		}
	}
}
