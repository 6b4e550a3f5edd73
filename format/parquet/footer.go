package parquet

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"

	"github.com/colpack/colpack/format/arrow"
	"github.com/colpack/colpack/format/stream"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// labelsKey names the metadata that has the labels of categorical columns, as
// a JSON object of lists.
const labelsKey = "colpack:labels"

// readFooter reserves what the metadata takes before it makes that.
func readFooter(raw stream.File, memory *arrow.Allocator) (*metadata.FileMetaData, error) {
	var tail [8]byte
	_, err := raw.ReadAt(tail[:], raw.Size()-int64(len(tail)))
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	if string(tail[4:]) == "PARE" {
		return nil, errors.New("encrypted Parquet files are not supported")
	} else if err != nil || string(tail[4:]) != magic || size > raw.Size()-int64(len(tail)) {
		return nil, errors.New("this is not a Parquet file, or its end is missing")
	}
	const parsedBytes = 8 // for each byte of the footer
	if err := memory.Reserve(parsedBytes * size); err != nil {
		return nil, err
	}
	encoded := make([]byte, size)
	if _, err := raw.ReadAt(encoded, raw.Size()-int64(len(tail))-size); err != nil {
		return nil, err
	}
	// The parser allocates for a list before it reads it, but skipping does not.
	protocol := thrift.NewTCompactProtocolConf(&thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(encoded)}, nil)
	if err := thrift.SkipDefaultDepth(context.Background(), protocol, thrift.STRUCT); err != nil {
		return nil, fmt.Errorf("its metadata is damaged: %w", err)
	}
	footer, err := parseFooter(encoded)
	if err != nil {
		if encoded, err = withoutUnknownTypes(encoded); err == nil {
			footer, err = parseFooter(encoded)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("its metadata is damaged: %w", err)
	}
	footer.SetSourceFileSize(raw.Size())
	return footer, nil
}

func parseFooter(encoded []byte) (footer *metadata.FileMetaData, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	return metadata.NewFileMetaData(encoded, nil)
}

// withoutUnknownTypes drops the logical types that are newer than the library,
// which panics at them.
func withoutUnknownTypes(encoded []byte) ([]byte, error) {
	fields := fresh(metadata.FileMetaData{}.FileMetaData)
	buffer := &thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(encoded)}
	protocol := thrift.NewTCompactProtocolConf(buffer, nil)
	if err := fields.Read(context.Background(), protocol); err != nil {
		return nil, err
	}
	for _, element := range fields.Schema {
		if element.LogicalType != nil && element.LogicalType.CountSetFieldsLogicalType() == 0 {
			element.LogicalType = nil
		}
	}
	buffer.Buffer = new(bytes.Buffer)
	err := fields.Write(context.Background(), protocol)
	return buffer.Bytes(), err
}

// fresh makes a value of a type that cannot be named from here.
func fresh[T any](*T) *T { return new(T) }

// restoreCategoricals gives their labels to the string columns that the
// metadata marks as ordered.
func (s *Source) restoreCategoricals(source *pageSource, footer *metadata.FileMetaData) error {
	// Metadata that cannot be read is left unused: the values are whole without it.
	labels := map[string][]string{}
	if own := footer.KeyValueMetadata().FindValue(labelsKey); own != nil {
		_ = json.Unmarshal([]byte(*own), &labels)
	}
	ordered := map[string]bool{}
	if theirs := footer.KeyValueMetadata().FindValue("ARROW:schema"); theirs != nil {
		if r, err := ipc.NewReader(arrow.GuardStream(base64.NewDecoder(base64.StdEncoding, bytes.NewReader([]byte(*theirs))))); err == nil {
			for _, f := range r.Schema().Fields() {
				ordered[f.Name] = arrow.IsCategorical(f.Type)
			}
		}
	}
	for i, n := range s.nodes {
		name := s.schema[i].Name
		if n.t.Kind != types.KindString {
			continue
		}
		if ordered[name] {
			var err error
			if labels[name], err = sharedDictionary(source, footer, n.leaf); err != nil {
				return err
			}
		}
		if len(labels[name]) == 0 {
			continue
		}
		n.t = types.Categorical(labels[name])
		s.schema[i].Type = n.t
		label := arrow.NewLabeller(n.t)
		n.decode = func(v *vector.Vector, p *plain, count int) error {
			strings := vector.New(types.String)
			if err := decodeStrings(strings, p, count); err != nil {
				return err
			}
			return label(v, strings)
		}
	}
	return nil
}

// sharedDictionary gives the strings of the dictionary that every chunk of a
// column starts with, or nothing if they differ, and so have no one order.
func sharedDictionary(source *pageSource, footer *metadata.FileMetaData, leaf int) ([]string, error) {
	var shared []byte
	entries := 0
	for group := range footer.NumRowGroups() {
		pages, err := source.open(footer.RowGroup(group), leaf)
		if err != nil {
			return nil, err
		}
		h, err := pages.next()
		if h == nil || h.kind() != file.PageTypeDictionaryPage {
			return nil, err
		}
		data, err := pages.body(h)
		if err != nil || group > 0 && !bytes.Equal(data, shared) {
			return nil, err
		}
		shared, entries = bytes.Clone(data), h.entries()
		source.release()
	}
	strings := vector.New(types.String)
	err := (&plain{data: shared}).read(strings, entries, decodeStrings)
	return strings.Strings, err
}
