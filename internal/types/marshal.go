package types

import "encoding/json"

// sentType is a Type as it travels to another process.
type sentType struct {
	Kind             Kind
	Precision, Scale uint8
	Unit             Unit
	Zoned            bool
	Names, Labels    []string
	Children         [][]byte
}

// MarshalBinary implements encoding.BinaryMarshaler. Its form is not one to store.
func (t Type) MarshalBinary() ([]byte, error) {
	s := sentType{Kind: t.Kind, Precision: t.Precision, Scale: t.Scale, Unit: t.Unit, Zoned: t.Zoned, Labels: t.Labels()}
	for _, f := range t.Fields() {
		child, err := f.Type.MarshalBinary()
		if err != nil {
			return nil, err
		}
		s.Names, s.Children = append(s.Names, f.Name), append(s.Children, child)
	}
	return json.Marshal(s)
}

// UnmarshalBinary undoes MarshalBinary.
func (t *Type) UnmarshalBinary(data []byte) error {
	var s sentType
	if err := json.Unmarshal(data, &s); err != nil {
		return err
	}
	*t = Type{Kind: s.Kind, Precision: s.Precision, Scale: s.Scale, Unit: s.Unit, Zoned: s.Zoned}
	if t.IsNested() || t.Kind == KindCategorical {
		t.parts = &parts{make([]Field, len(s.Children)), s.Labels}
	}
	for i, child := range s.Children {
		t.parts.fields[i].Name = s.Names[i]
		if err := t.parts.fields[i].Type.UnmarshalBinary(child); err != nil {
			return err
		}
	}
	return nil
}
