// Package encoding turns a block, which is one column of one chunk, into bytes
// and back. An Encoder writes the blocks of one column of a file, and then the
// bytes that they share. A Reader decodes and filters them in place.
//
// A block is a tree of nodes. Each is a whole number of 8-byte words, all
// little-endian, and learns its number of rows from its parent:
//
//	| scheme u8 | param u8 | 0 u16 | bytes of body u32 | body |
//
// The body holds the scheme's own words, arrays and child nodes, as drawn at
// the top of its file. Arrays are padded with zeros to a whole word.
package encoding

import (
	"encoding/binary"
	"slices"

	"github.com/colpack/colpack/internal/vector"
)

const (
	wordBytes = 8
	// maxCount bounds every stored count and length.
	maxCount = 1<<31 - 1
)

func padded(n int) int { return (n + wordBytes - 1) &^ (wordBytes - 1) }

// node is some rows in one scheme. Its methods take fields off the front of
// its body. Once one is missing they give zeros, and the node is cut.
type node struct {
	scheme scheme
	param  int
	rows   int
	body   []byte
	shared *Shared
	cut    bool
}

// rootNode reads the node that data starts with.
func rootNode(data []byte, rows int, shared *Shared) node {
	outer := node{body: data, shared: shared}
	return outer.child(rows)
}

func (n *node) bytes(length int) []byte {
	if padded(length) > len(n.body) {
		n.body, n.cut = nil, true
		return nil
	}
	field := n.body[:length]
	n.body = n.body[padded(length):]
	return field
}

func (n *node) word() uint64 {
	if field := n.bytes(wordBytes); field != nil {
		return binary.LittleEndian.Uint64(field)
	}
	return 0
}

func (n *node) count() int {
	count := n.word()
	if count > maxCount {
		n.body, n.cut = nil, true
		return 0
	}
	return int(count)
}

// mask takes a bit for each row.
func (n *node) mask() vector.Mask {
	return vector.Cast[uint64](n.bytes(wordBytes * vector.MaskWords(n.rows)))
}

func (n *node) child(rows int) node {
	header := n.word()
	body := n.bytes(int(header >> 32))
	return node{scheme: scheme(header), param: int(uint8(header >> 8)), rows: rows, body: body, shared: n.shared, cut: n.cut}
}

// output is the bytes being written.
type output struct{ out []byte }

// begin starts a node, and gives the position that ends it.
func (o *output) begin(s scheme, param int) int {
	o.word(uint64(s) | uint64(param)<<8)
	return len(o.out)
}

func (o *output) end(body int) {
	binary.LittleEndian.PutUint32(o.out[body-4:], uint32(len(o.out)-body))
}

func (o *output) word(w uint64) { o.out = binary.LittleEndian.AppendUint64(o.out, w) }

// array adds length bytes for the caller to fill.
func (o *output) array(length int) []byte {
	at := len(o.out)
	o.out = slices.Grow(o.out, padded(length))[:at+padded(length)]
	clear(o.out[at+length:])
	return o.out[at : at+length]
}

func writeArray[T any](o *output, values []T) {
	bytes := vector.Cast[byte](values)
	copy(o.array(len(bytes)), bytes)
}

// replace puts the node that was written last, from second on, in the place
// of the one before it, which starts at first.
func (o *output) replace(first, second int) { o.out = append(o.out[:first], o.out[second:]...) }
