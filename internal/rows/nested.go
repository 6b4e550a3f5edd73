package rows

import (
	"encoding/binary"
	"math"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// appendValue spells a value so that readValue, given its type, reads it back:
// a byte that is 0 for NULL, then the number, or a count and the contents.
func appendValue(dst []byte, v types.Value, isKey bool) []byte {
	if !v.Valid {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	switch v.Type.Class() {
	case types.Exact:
		// The high half is stored as its excess over a sign extension.
		return binary.AppendVarint(binary.AppendVarint(dst, v.Int.Int64()), v.Int.Hi-v.Int.Int64()>>63)
	case types.Float:
		if isKey {
			v.Float = types.FloatOfKey(types.FloatKey(v.Float))
		}
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Float))
	case types.Text:
		return append(binary.AppendVarint(dst, int64(len(v.Text))), v.Text...)
	}
	dst = binary.AppendVarint(dst, int64(len(v.Items)))
	for _, item := range v.Items {
		dst = appendValue(dst, item, isKey)
	}
	return dst
}

// readValue reads one value and returns what follows it. An empty text, as in a
// zeroed row, is NULL.
func readValue(src string, t types.Type) (types.Value, string) {
	if src == "" || src[0] == 0 {
		return types.NullOf(t), src[min(1, len(src)):]
	}
	src = src[1:]
	if t.Class() == types.Float {
		return types.FloatOf(t, math.Float64frombits(binary.LittleEndian.Uint64(vector.AsBytes(src)))), src[8:]
	}
	n, src := readVarint(src)
	switch t.Class() {
	case types.Exact:
		excess, rest := readVarint(src)
		return types.WideOf(t, types.Int128{Lo: uint64(n), Hi: excess + n>>63}), rest
	case types.Text:
		return types.TextOf(t, src[:n]), src[n:]
	}
	items, fields := make([]types.Value, n), t.Fields()
	for i := range items {
		items[i], src = readValue(src, fields[min(i, len(fields)-1)].Type)
	}
	return types.NestedOf(t, items), src
}

func readVarint(src string) (int64, string) {
	n, size := binary.Varint(vector.AsBytes(src))
	return n, src[size:]
}
