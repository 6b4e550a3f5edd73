package dataset

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// A manifest is
//
//	magic | XXH3-64 of the rest u64 | format u32 | header length u32 | header |
//	for each column: its sketch, then its record for each file
const (
	manifestMagic = "colpackM"
	checksumEnd   = len(manifestMagic) + 8
	headerStart   = checksumEnd + 8

	// FormatVersion is the format that this package writes, and the newest
	// that it reads. It covers the manifest, the chunk files and the encodings.
	FormatVersion = 1
)

var le = binary.LittleEndian

// header is the JSON part of a manifest.
type header struct {
	Version   int64           `json:"version"`
	Rewritten int64           `json:"rewritten,omitempty"`
	Columns   []storedField   `json:"columns"`
	Layouts   [][]storedField `json:"layouts"`
	Files     []File          `json:"files"`
	Receipts  []Receipt       `json:"receipts,omitempty"`
}

// storedField is a column, or a child of a nested type.
type storedField struct {
	ID          int           `json:"id,omitempty"`
	Name        string        `json:"name"`
	Kind        types.Kind    `json:"kind"`
	Precision   uint8         `json:"precision,omitempty"`
	Scale       uint8         `json:"scale,omitempty"`
	Unit        types.Unit    `json:"unit,omitempty"`
	Zoned       bool          `json:"zoned,omitempty"`
	Labels      []string      `json:"labels,omitempty"`
	Fields      []storedField `json:"fields,omitempty"`
	SketchBytes int           `json:"sketchBytes,omitempty"`
}

func storeField(id int, f types.Field) storedField {
	t := f.Type
	s := storedField{ID: id, Name: f.Name, Kind: t.Kind, Precision: t.Precision, Scale: t.Scale, Unit: t.Unit, Zoned: t.Zoned, Labels: t.Labels()}
	for _, child := range t.Fields() {
		s.Fields = append(s.Fields, storeField(0, child))
	}
	return s
}

// field undoes storeField, and reports whether the type is one that exists.
func (s *storedField) field() (types.Field, bool) {
	children := make([]types.Field, len(s.Fields))
	for i := range children {
		var ok bool
		if children[i], ok = s.Fields[i].field(); !ok {
			return types.Field{}, false
		}
	}
	t, ok := types.Type{Kind: s.Kind}, s.Kind <= types.KindMap
	switch s.Kind {
	case types.KindDecimal:
		t, ok = types.Decimal(int(s.Precision), int(s.Scale)), max(s.Scale, 1) <= s.Precision && s.Precision <= types.MaxPrecision
	case types.KindTimestamp:
		t, ok = types.TimestampOf(s.Unit, s.Zoned), s.Unit <= types.Nanoseconds && s.Unit%3 == 0
	case types.KindCategorical:
		t = types.Categorical(s.Labels)
	case types.KindStruct:
		t = types.Struct(children...)
	case types.KindList:
		if ok = len(children) == 1; ok {
			t = types.List(children[0].Type)
		}
	case types.KindMap:
		if ok = len(children) == 1 && len(children[0].Type.Fields()) == 2; ok {
			entry := children[0].Type.Fields()
			t = types.Map(entry[0].Type, entry[1].Type)
		}
	}
	return types.Field{Name: s.Name, Type: t}, ok
}

func (m *Manifest) encode() ([]byte, error) {
	h := header{Version: m.Version, Rewritten: m.rewritten, Files: m.Files, Receipts: m.receipts, Layouts: make([][]storedField, len(m.layouts))}
	for _, c := range m.Columns {
		stored := storeField(c.ID, c.Field)
		stored.SketchBytes = len(c.sketch)
		h.Columns = append(h.Columns, stored)
	}
	for i, l := range m.layouts {
		for at, id := range l.ids {
			h.Layouts[i] = append(h.Layouts[i], storeField(id, l.schema[at]))
		}
	}
	text, err := json.Marshal(h)
	if err != nil {
		return nil, err
	}
	data := le.AppendUint64([]byte(manifestMagic), 0)
	data = append(le.AppendUint32(le.AppendUint32(data, FormatVersion), uint32(len(text))), text...)
	for _, c := range m.Columns {
		data = append(append(data, c.sketch...), c.records...)
	}
	le.PutUint64(data[len(manifestMagic):], xxh3.Hash(data[checksumEnd:]))
	return data, nil
}

// decodeManifest reads the file at path, whose bytes the manifest keeps.
func decodeManifest(path string, data []byte) (*Manifest, error) {
	if len(data) < headerStart || string(data[:len(manifestMagic)]) != manifestMagic ||
		le.Uint64(data[len(manifestMagic):]) != xxh3.Hash(data[checksumEnd:]) {
		return nil, fault.New(fault.Corrupt, "%s is damaged: the checksum does not match", path)
	}
	if format := le.Uint32(data[checksumEnd:]); format > FormatVersion {
		return nil, fault.New(fault.NewerFormat, "%s has format %d, and this colpack reads up to %d; upgrade colpack", path, format, FormatVersion)
	}
	m := &Manifest{checksum: le.Uint64(data[len(manifestMagic):])}
	if err := m.decode(data[headerStart:], int64(le.Uint32(data[checksumEnd+4:]))); err != nil {
		return nil, fault.New(fault.Corrupt, "%s is damaged: %w", path, err)
	}
	if !strings.HasSuffix(path, manifestName(m.Version)) {
		return nil, fault.New(fault.Corrupt, "%s is damaged: it holds version %d", path, m.Version)
	}
	return m, nil
}

var errManifestLength = errors.New("its length is not what its header implies")

func (m *Manifest) decode(data []byte, headerBytes int64) error {
	if headerBytes > int64(len(data)) {
		return errManifestLength
	}
	var h header
	if err := json.Unmarshal(data[:headerBytes], &h); err != nil {
		return err
	}
	data, m.Version, m.Files, m.receipts = data[headerBytes:], h.Version, h.Files, h.Receipts
	m.rewritten = h.Rewritten
	current, err := decodeLayout(h.Columns)
	if err != nil {
		return err
	}
	if m.schema = current.schema; len(m.schema) == 0 || len(m.schema) > types.MaxColumns {
		return fmt.Errorf("it has %d columns", len(m.schema))
	}
	for i, f := range m.schema {
		sketchBytes, size := h.Columns[i].SketchBytes, len(m.Files)*recordBytes(f.Type)
		if sketchBytes < 0 || sketchBytes > len(data)-size {
			return errManifestLength
		}
		m.Columns = append(m.Columns, &Column{ID: current.ids[i], Field: f, files: m.Files, sketch: data[:sketchBytes], records: data[sketchBytes:][:size:size]})
		data = data[sketchBytes+size:]
	}
	for _, stored := range h.Layouts {
		l, err := decodeLayout(stored)
		if err != nil {
			return err
		}
		for i, f := range l.schema {
			if at, ok := current.position[l.ids[i]]; ok && !widensTo(f.Type, m.schema[at].Type) {
				return fmt.Errorf("column %q is stored as %s, which is no %s", f.Name, f.Type, m.schema[at].Type)
			}
		}
		m.layouts = append(m.layouts, l)
	}
	listed := make(map[string]bool, len(m.Files))
	for _, f := range m.Files {
		if !hasID(f.Name, chunkSuffix) || listed[f.Name] || f.Layout < 0 || f.Layout >= len(m.layouts) || !f.IsPossible() {
			return fmt.Errorf("the entry of file %q is not valid", f.Name)
		}
		listed[f.Name] = true
		if f.Deleted != nil && !f.Deleted.fits(&f) {
			return fmt.Errorf("the entry of the deleted rows of file %q is not valid", f.Name)
		}
	}
	m.countRows()
	return nil
}

func decodeLayout(stored []storedField) (layout, error) {
	ids, schema := make([]int, len(stored)), make(types.Schema, len(stored))
	for i := range stored {
		var ok bool
		if schema[i], ok = stored[i].field(); !ok {
			return layout{}, fmt.Errorf("column %q has no valid type", stored[i].Name)
		}
		ids[i] = stored[i].ID
	}
	l := newLayout(ids, schema)
	if len(l.position) < len(ids) {
		return layout{}, errors.New("two columns have one id")
	}
	return l, nil
}
