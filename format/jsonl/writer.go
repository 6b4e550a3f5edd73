package jsonl

import (
	"io"
	"math"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// NewWriter writes an object on each line, inside an array if o.Format is json.
func NewWriter(out io.Writer, schema types.Schema, o format.WriteOptions) (format.Writer, error) {
	var layout stream.Layout
	inArray := o.Format == "json"
	if inArray {
		layout.Head, layout.Tail = "[", "\n]\n"
	}
	layout.Spell = func(dst []byte, b *vector.Batch, first bool) []byte {
		object := spellObject(schema, b.Columns)
		for row := range b.Len {
			switch {
			case !inArray:
				dst = append(object(dst, row), '\n')
			case first && row == 0:
				dst = object(append(dst, '\n'), row)
			default:
				dst = object(append(dst, ",\n"...), row)
			}
		}
		return dst
	}
	return stream.NewWriter(out, schema, layout, o)
}

func spellObject(fields []types.Field, columns []*vector.Vector) stream.Spell {
	keys, values := make([][]byte, len(fields)), make([]stream.Spell, len(fields))
	for i, f := range fields {
		if i > 0 {
			keys[i] = []byte{','}
		}
		keys[i], values[i] = append(appendString(keys[i], f.Name), ':'), spell(columns[i])
	}
	return func(dst []byte, row int) []byte {
		dst = append(dst, '{')
		for i, value := range values {
			dst = value(append(dst, keys[i]...), row)
		}
		return append(dst, '}')
	}
}

// spell spells the rows of a flat vector, NULLs too.
func spell(v *vector.Vector) stream.Spell {
	value := spellValue(v)
	if v.Valid == nil {
		return value
	}
	return func(dst []byte, row int) []byte {
		if !v.Valid.Has(row) {
			return append(dst, "null"...)
		}
		return value(dst, row)
	}
}

func spellValue(v *vector.Vector) stream.Spell {
	switch t := v.Type; {
	case t.Kind == types.KindStruct:
		return spellObject(t.Fields(), v.Children)
	case t.Kind == types.KindList:
		return spellItems(v, '[', spell(v.Children[0]))
	case t.Kind == types.KindMap:
		key, value := spellText(v.Children[0].Children[0]), spell(v.Children[0].Children[1])
		return spellItems(v, '{', func(dst []byte, at int) []byte { return value(append(key(dst, at), ':'), at) })
	case t.Class() == types.Float:
		// JSON has no numbers that are not finite. These words are the ones
		// that Python, DuckDB and this package read.
		plain, floats := stream.Plain(v), vector.Lanes[float64](v)
		return func(dst []byte, row int) []byte {
			switch f := floats[row]; {
			case f != f:
				return append(dst, "NaN"...)
			case math.IsInf(f, 1):
				return append(dst, "Infinity"...)
			case math.IsInf(f, -1):
				return append(dst, "-Infinity"...)
			}
			return plain(dst, row)
		}
	case t.IsNumber() || t.Kind == types.KindBool:
		return stream.Plain(v)
	}
	return spellText(v)
}

// spellText spells any value as a string.
func spellText(v *vector.Vector) stream.Spell {
	if v.Type.Kind == types.KindString {
		return func(dst []byte, row int) []byte { return appendString(dst, v.Strings[row]) }
	}
	plain, text := stream.Plain(v), []byte(nil)
	return func(dst []byte, row int) []byte {
		text = plain(text[:0], row)
		return appendString(dst, vector.AsString(text))
	}
}

func spellItems(v *vector.Vector, open byte, item stream.Spell) stream.Spell {
	return func(dst []byte, row int) []byte {
		dst = append(dst, open)
		start, end := vector.SplitRange(v.Lane(row))
		for at := start; at < end; at++ {
			if at > start {
				dst = append(dst, ',')
			}
			dst = item(dst, at)
		}
		return append(dst, open+2)
	}
}

func appendString(dst []byte, s string) []byte {
	const digits = "0123456789abcdef"
	dst = append(dst, '"')
	done := 0
	for i, c := range []byte(s) {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, done = append(append(dst, s[done:i]...), '\\'), i+1
		switch c {
		case '"', '\\':
			dst = append(dst, c)
		case '\n':
			dst = append(dst, 'n')
		case '\r':
			dst = append(dst, 'r')
		case '\t':
			dst = append(dst, 't')
		default:
			dst = append(dst, 'u', '0', '0', digits[c>>4], digits[c&15])
		}
	}
	return append(append(dst, s[done:]...), '"')
}
