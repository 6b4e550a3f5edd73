package function

import (
	"slices"
	"strings"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

func floatBits(t types.Type) int {
	if t == types.Float32 {
		return 32
	}
	return 64
}

func castToString(from types.Type) *Call {
	switch {
	case from.Kind == types.KindCategorical:
		labels := append(slices.Clip(from.Labels()), "") // a type with no labels still has the lane 0
		return pure1(func(n int64) string { return labels[n] })
	case from.Class() == types.Exact:
		return each1(func(f *Frame, n types.Int128) string { return f.keep(types.AppendExact(f.text[:0], from, n)) })
	case from.Class() == types.Float:
		bits := floatBits(from)
		return each1(func(f *Frame, x float64) string { return f.keep(types.AppendFloat(f.text[:0], x, bits)) })
	case from == types.Binary:
		return each1(func(f *Frame, s string) string { return f.keep(types.AppendBinary(f.text[:0], s)) })
	}
	return eachValue(func(_ *Frame, v []types.Value) types.Value {
		return types.TextOf(types.String, v[0].String())
	}, types.String, from)
}

func castFromString(to types.Type, lenient bool) *Call {
	switch {
	case to.Kind == types.KindCategorical:
		codes := make(map[string]int64, len(to.Labels()))
		for i, label := range to.Labels() {
			codes[label] = int64(i)
		}
		return parsing(func(s string) (int64, bool) {
			code, ok := codes[s]
			return code, ok
		})
	case to.Zoned:
		return parsing(func(s string) (int64, bool) { return parseInstant(s, to.Unit) })
	case to.Class() == types.Exact:
		return parsing(func(s string) (types.Int128, bool) { return types.ParseExact(to, s) })
	case to.Class() == types.Float:
		bits := floatBits(to)
		return parsing(func(s string) (float64, bool) { return types.ParseFloat(s, bits) })
	case to == types.Binary:
		return each1(func(f *Frame, s string) string {
			bytes, ok := types.ParseBinary(f.text[:0], s)
			f.failUnless(ok, errSpelling)
			return f.keep(bytes)
		}).fallible()
	}
	return eachValue(func(f *Frame, v []types.Value) types.Value {
		parsed, ok := parseNested(to, v[0].Text, lenient)
		if !f.failUnless(ok, errSpelling) {
			return types.Value{}
		}
		return parsed
	}, to, types.String).fallible()
}

func parsing[T scalar](parse func(string) (T, bool)) *Call {
	return each1(func(f *Frame, s string) (zero T) {
		if value, ok := parse(s); f.failUnless(ok, errSpelling) {
			return value
		}
		return zero
	}).fallible()
}

// parseInstant also takes the name of a zone.
func parseInstant(s string, unit types.Unit) (int64, bool) {
	if n, ok := types.ParseTimestamp(s, unit, true); ok {
		return n, true
	}
	m, ok := types.ParseMoment(s)
	if !ok {
		return 0, false
	}
	zone := zoneNamed(m.Zone)
	if zone == nil {
		return 0, false
	}
	m.Offset = offsetOfClock(zone, m.Days*secondsPerDay+m.Nanos/1e9)
	return m.Timestamp(unit)
}

// parseNested reads a list as [1, 2], a struct as {'a': 1} and a map as {a=1}.
// If it is lenient, an element of a list that cannot be read is NULL.
func parseNested(t types.Type, s string, lenient bool) (types.Value, bool) {
	brackets, pairing := "{}", byte(':')
	switch t.Kind {
	case types.KindList:
		brackets = "[]"
	case types.KindMap:
		pairing = '='
	}
	v := types.NestedOf(t, nil)
	if s = strings.TrimSpace(s); len(s) < 2 || s[0] != brackets[0] || s[len(s)-1] != brackets[1] {
		return v, false
	}
	if t.Kind == types.KindStruct {
		for _, field := range t.Fields() {
			v.Items = append(v.Items, types.NullOf(field.Type))
		}
	}
	for s = strings.TrimSpace(s[1 : len(s)-1]); s != ""; {
		item, rest, ok := cutItem(s, ',')
		key, text, _ := cutItem(item, pairing)
		if s = rest; !ok || !appendItem(&v, item, key, text) && (!lenient || t.Kind != types.KindList) {
			return v, false
		}
	}
	return v, t.Kind != types.KindMap || hasProperKeys(v.Items)
}

// appendItem adds to v an item which, unless v is a list, is a key and its text.
func appendItem(v *types.Value, item, key, text string) (ok bool) {
	switch v.Type.Kind {
	case types.KindList:
		element, ok := parseItem(v.Type.Element(), item)
		if !ok {
			element = types.NullOf(v.Type.Element())
		}
		v.Items = append(v.Items, element)
		return ok
	case types.KindMap:
		entry := v.Type.Element()
		k, okKey := parseItem(entry.Fields()[0].Type, key)
		value, okValue := parseItem(entry.Fields()[1].Type, text)
		v.Items = append(v.Items, types.NestedOf(entry, []types.Value{k, value}))
		return okKey && okValue
	}
	if i := fieldIndex(v.Type, unquote(key)); i >= 0 {
		v.Items[i], ok = parseItem(v.Type.Fields()[i].Type, text)
	}
	return ok
}

func parseItem(t types.Type, s string) (types.Value, bool) {
	switch {
	case strings.EqualFold(s, "null"):
		return types.NullOf(t), true
	case t.IsNested():
		return parseNested(t, unquote(s), false)
	}
	return types.Parse(t, unquote(s))
}

// cutItem cuts s at the first separator outside quotes and brackets, and
// reports whether those before it were closed.
func cutItem(s string, separator byte) (item, rest string, ok bool) {
	depth, quote := 0, byte(0)
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '[' || c == '{' || c == '(':
			depth++
		case c == ']' || c == '}' || c == ')':
			depth--
		case c == separator && depth == 0:
			return strings.TrimSpace(s[:i]), strings.TrimSpace(s[i+1:]), true
		}
	}
	return s, "", depth == 0 && quote == 0
}

func unquote(s string) string {
	if len(s) < 2 || s[0] != s[len(s)-1] || s[0] != '\'' && s[0] != '"' {
		return s
	}
	var text []byte
	for i := 1; i < len(s)-1; i++ {
		if s[i] == '\\' {
			i++
		}
		text = append(text, s[i])
	}
	return vector.AsString(text)
}
