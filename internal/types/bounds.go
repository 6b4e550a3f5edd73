package types

// Bounds is what is certain about every value of a column, as opposed to
// estimated. Operators choose their layouts and methods by it. The zero value
// promises nothing.
type Bounds struct {
	NotNull bool
	// Ranged says that the values are exact and, unless NULL, lie in [Min, Max].
	Ranged   bool
	Min, Max int64
	// MaxBytes bounds the length of a text, when it is not zero.
	MaxBytes int
	// Distinct, when it is not zero, says that a text has at most about so
	// many values: it comes from a sketch, and may be a few percent low.
	Distinct int
	// Ascending says that there is no NULL and that no value is less than
	// the one before it, in the order of the rows.
	Ascending bool
}

// Within tightens b by what the type t allows.
func (b Bounds) Within(t Type) Bounds {
	if !b.Ranged && t.Class() == Exact && !t.IsWide() {
		lo, hi := t.Limits()
		b.Ranged, b.Min, b.Max = true, lo.Int64(), hi.Int64()
	}
	return b
}

// Union bounds a column that holds the values of both b and c, in any order.
func (b Bounds) Union(c Bounds) Bounds {
	u := Bounds{NotNull: b.NotNull && c.NotNull}
	if b.Ranged && c.Ranged {
		u.Ranged, u.Min, u.Max = true, min(b.Min, c.Min), max(b.Max, c.Max)
	}
	if b.MaxBytes > 0 && c.MaxBytes > 0 {
		u.MaxBytes = max(b.MaxBytes, c.MaxBytes)
	}
	if b.Distinct > 0 && c.Distinct > 0 {
		u.Distinct = b.Distinct + c.Distinct
	}
	return u
}

// BoundsOf bounds a column that holds only v.
func BoundsOf(v Value) Bounds {
	b := Bounds{NotNull: v.Valid}
	switch v.Type.Class() {
	case Exact:
		if v.Int.IsInt64() {
			b.Ranged, b.Min, b.Max = true, v.Int.Int64(), v.Int.Int64()
		}
	case Text:
		b.MaxBytes, b.Distinct = max(len(v.Text), 1), 1
	}
	return b
}
