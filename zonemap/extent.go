package zonemap

import (
	"cmp"

	"github.com/colpack/colpack/internal/types"
)

// TextBytes is how much of a text a summary keeps.
const TextBytes = 32

// Key places a value in its column's order. An exact number is Number itself, a
// float is its types.FloatKey there, and a text is its first TextBytes bytes,
// which is an order that never contradicts that of whole texts.
type Key struct {
	Number types.Int128
	Text   string
}

// KeyOf gives the key of a value that is not NULL.
func KeyOf(v *types.Value) Key {
	if v.Type.Class() == types.Float {
		return floatKey(v.Float)
	}
	return Key{Number: v.Int, Text: v.Text[:min(len(v.Text), TextBytes)]}
}

func floatKey(f float64) Key { return Key{Number: types.Wide(types.FloatKey(f))} }

// Less reports whether k comes before other.
func (k Key) Less(other Key) bool {
	if k.Number != other.Number {
		return k.Number.Less(other.Number)
	}
	return k.Text < other.Text
}

func (k Key) compare(other Key) int {
	return cmp.Or(k.Number.Cmp(other.Number), cmp.Compare(k.Text, other.Text))
}

// IsWhole reports whether k stands for one value, rather than for every text
// that starts with it.
func (k Key) IsWhole() bool { return len(k.Text) < TextBytes }

// Value gives the least value of type t that has the key k.
func (k Key) Value(t types.Type) types.Value {
	switch t.Class() {
	case types.Float:
		return types.FloatOf(t, types.FloatOfKey(k.Number.Int64()))
	case types.Text:
		return types.TextOf(t, k.Text)
	}
	return types.WideOf(t, k.Number)
}

// IsOrdered reports whether summaries of type t have a Min and Max.
func IsOrdered(t types.Type) bool { return !t.IsNested() && t.Kind != types.KindInterval }

// Extent is what a zone map knows of some rows.
type Extent struct {
	Rows, Nulls int64
	// Min and Max are those of the values, if there is one and their type
	// IsOrdered.
	Min, Max Key
}

// HasValues reports whether any row is not NULL.
func (e *Extent) HasValues() bool { return e.Nulls < e.Rows }

// Scale multiplies the exact numbers that e describes by factor.
func (e *Extent) Scale(factor types.Int128) {
	e.Min.Number, e.Max.Number = e.Min.Number.Mul(factor), e.Max.Number.Mul(factor)
}
