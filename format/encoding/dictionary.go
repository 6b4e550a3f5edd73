package encoding

import (
	"slices"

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
	}
	rowBytes := summarizeEntries(entries).valueBytes / max(entries.rows, 1)
	switch {
	case isOnlyPicked(entries):
		// Each reader has the entries' offsets. A row has its place among them and a
		// second header, and its text brings its tokens and some neighbours.
		const offsetBytes, placeBytes, textCopies = 4, 48, 3
		sum.scratchBytes, rowBytes = offsetBytes*entries.rows, placeBytes+textCopies*rowBytes
	case n.param == ownEntries:
		sum.scratchBytes = decodedBytes(entries)
	}
	sum.valueBytes = min(min(rowBytes, maxEstimate)*n.rows, maxEstimate)
	return sum
}

// decodedBytes estimates the memory of a reader that has decoded all of n.
func decodedBytes(n node) int {
	const offsetBytes = 4
	sum := summarizeEntries(n)
	switch n.scheme {
	case plainScheme: // shown in place
		sum.valueBytes = 0
	case tokensScheme: // a code and a position for each token
		sum.valueBytes += 4 * len(n.body)
	}
	return n.rows*(laneBytes(n.shared.t)+offsetBytes) + sum.valueBytes + sum.scratchBytes
}

// isOnlyPicked reports whether entries take too much memory to decode whole.
func isOnlyPicked(entries node) bool {
	most := entries.shared.mostDecodedBytes
	return most > 0 && entries.rows > fewEntries && entries.scheme != zstdScheme && decodedBytes(entries) > most
}

// decodeEntries gives a new dictionary, which lives in r's memory.
func (r *Reader) decodeEntries(entries node) *vector.Dictionary {
	return &vector.Dictionary{Values: r.flat(r.decodeColumn(entries, selectRows(0, entries.rows, nil)))}
}

func decodeDictionary(r *Reader, n node, s selection) *vector.Vector {
	codes := r.decode(n.child(n.rows), s)
	dictionary, entries := r.dictionaryOf(n, s.count)
	if dictionary == nil {
		return r.pickEntries(entries, r.flat(codes))
	}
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

// dictionaryOf gives the dictionary of a node whose codes have been read. It
// gives only the entries while too few rows were asked for to decode them all.
func (r *Reader) dictionaryOf(n node, rows int) (*vector.Dictionary, node) {
	if n.param != ownEntries {
		shared := n.shared
		if shared.decoded.Load() || decodingPays(shared.entries, int(shared.pickedRows.Add(int64(rows)))) {
			return shared.dictionary(), node{}
		}
		return nil, shared.entries
	}
	if r.dictionary == nil {
		entries := n.ownEntries()
		if r.pickedRows += rows; !decodingPays(entries, r.pickedRows) {
			return nil, entries
		}
		if r.entries == nil {
			r.entries = NewReader(r.t)
		}
		r.dictionary = r.entries.decodeEntries(entries)
	}
	return r.dictionary, node{}
}

// decodingPays reports whether picking out the entries of so many rows costs
// about as much as decoding them all.
func decodingPays(entries node, rows int) bool {
	const pickingCost = 16
	return entries.rows <= fewEntries || entries.scheme == zstdScheme || rows*pickingCost >= entries.rows && !isOnlyPicked(entries)
}

// pickEntries gives the values of flat codes, and decodes no others.
func (r *Reader) pickEntries(entries node, codes *vector.Vector) *vector.Vector {
	lo, hi := codes.MinMax(nil)
	first, end := int(lo)&^63, int(hi)+1
	r.picked = r.picked.None(end - first)
	places := tempLanes[uint32](r, codes.Len)
	vector.ConvertLanes(places, codes, uint32(codes.Base)-uint32(first))
	for _, code := range places {
		r.picked.Set(int(code))
	}
	s := selectRows(first, end, r.picked)
	values := r.flat(r.decode(entries, s))
	if s.mask != nil {
		decoded := r.indexes(s)
		for i, code := range places {
			place, _ := slices.BinarySearch(decoded, code)
			places[i] = uint32(place)
		}
	}
	v := r.temp(r.t)
	v.Take(values, places)
	return v
}
