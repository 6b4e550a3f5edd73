package encoding

import (
	"github.com/colpack/colpack/internal/vector"
)

// A dictionary node holds integer codes. They stand for the entries that the
// column's blocks share or, if param is ownEntries, for the node's own:
//
//	| codes |
//	| codes | count | entries |
const ownEntries = 1

func (n *node) ownEntries() node { return n.child(n.count()) }

func checkDictionary(r *Reader, n node) (bounds, error) {
	codes, err := r.check(n.child(n.rows), intSchemes)
	if err != nil {
		return noBounds, err
	}
	entries := n.shared.entries
	if n.param == ownEntries {
		if entries = n.ownEntries(); entries.rows > n.rows {
			return damaged("a dictionary has more entries than rows")
		}
		if _, err := r.checkTyped(entries, entrySchemes(r.t)); err != nil {
			return noBounds, err
		}
	}
	if !codes.within(0, int64(entries.rows-1)) {
		return damaged("a code lies outside its dictionary")
	}
	return noBounds, nil
}

func measureDictionary(n node) (sum summary) {
	n.child(n.rows)
	entries := n.shared.entries
	if n.param == ownEntries {
		entries = n.ownEntries()
		sum.scratchBytes = decodedBytes(entries)
	}
	sum.valueBytes = summarize(entries).valueBytes / max(entries.rows, 1) * n.rows
	return sum
}

// decodedBytes estimates the memory of a reader that has decoded all of n.
func decodedBytes(n node) int {
	const offsetBytes = 4
	sum := summarize(n)
	switch n.scheme {
	case plainScheme: // shown in place
		sum.valueBytes = 0
	case tokensScheme: // a code and a position for each token
		sum.valueBytes += 4 * len(n.body)
	}
	return n.rows*(laneBytes(n.shared.t)+offsetBytes) + sum.valueBytes + sum.scratchBytes
}

// decodeEntries gives a new dictionary, which lives in r's memory.
func (r *Reader) decodeEntries(entries node) *vector.Dictionary {
	return &vector.Dictionary{Values: r.flat(r.decodeColumn(entries, selectRows(0, entries.rows, nil)))}
}

func decodeDictionary(r *Reader, n node, s selection) *vector.Vector {
	codes := r.decode(n.child(n.rows), s)
	dictionary := r.dictionaryOf(n)
	v := r.temp(r.t)
	if codes.Form == vector.Constant {
		code := int(codes.Lane(0))
		v.Slice(dictionary.Values, code, code+1)
		v.Repeat(s.count)
		return v
	}
	switch width := vector.WidthFor(0, codes.Max); {
	case codes.Base == 0 && codes.Width <= 4:
		v.Alias(codes)
	case width == 1:
		vector.ConvertLanes(vector.Make[uint8](v, s.count), codes, uint8(codes.Base))
	case width == 2:
		vector.ConvertLanes(vector.Make[uint16](v, s.count), codes, uint16(codes.Base))
	default:
		vector.ConvertLanes(vector.Make[uint32](v, s.count), codes, uint32(codes.Base))
	}
	v.SetRange(0, codes.Min, codes.Max)
	v.Encode(dictionary)
	return v
}

// dictionaryOf takes a node whose codes have been read.
func (r *Reader) dictionaryOf(n node) *vector.Dictionary {
	if n.param != ownEntries {
		return n.shared.dictionary()
	}
	if r.dictionary == nil {
		if r.entries == nil {
			r.entries = NewReader(r.t)
		}
		r.dictionary = r.entries.decodeEntries(n.ownEntries())
	}
	return r.dictionary
}
