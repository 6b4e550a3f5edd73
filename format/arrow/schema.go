// Package arrow converts between Arrow records and batches, and reads and
// writes Arrow IPC files.
package arrow

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// plainTypes has the Arrow type of each kind that has no parameters.
var plainTypes = [...]arrow.DataType{
	types.KindNull: arrow.Null, types.KindBool: arrow.FixedWidthTypes.Boolean,
	types.KindInt8: arrow.PrimitiveTypes.Int8, types.KindInt16: arrow.PrimitiveTypes.Int16,
	types.KindInt32: arrow.PrimitiveTypes.Int32, types.KindInt64: arrow.PrimitiveTypes.Int64,
	types.KindUint8: arrow.PrimitiveTypes.Uint8, types.KindUint16: arrow.PrimitiveTypes.Uint16,
	types.KindUint32: arrow.PrimitiveTypes.Uint32, types.KindUint64: arrow.PrimitiveTypes.Uint64,
	types.KindFloat32: arrow.PrimitiveTypes.Float32, types.KindFloat64: arrow.PrimitiveTypes.Float64,
	types.KindDate: arrow.PrimitiveTypes.Date32, types.KindTime: arrow.FixedWidthTypes.Time64us,
	types.KindInterval: arrow.FixedWidthTypes.MonthDayNanoInterval,
	types.KindString:   arrow.BinaryTypes.String, types.KindBinary: arrow.BinaryTypes.Binary,
}

// ExportSchema gives the Arrow form of a schema. A HUGEINT becomes a decimal,
// and a categorical an ordered dictionary.
func ExportSchema(schema types.Schema) *arrow.Schema {
	return arrow.NewSchema(exportFields(schema), nil)
}

func exportFields(fields []types.Field) (out []arrow.Field) {
	for _, f := range fields {
		out = append(out, arrow.Field{Name: f.Name, Type: exportType(f.Type), Nullable: true})
	}
	return out
}

func exportType(t types.Type) arrow.DataType {
	switch t.Kind {
	case types.KindInt128:
		return &arrow.Decimal128Type{Precision: types.MaxPrecision}
	case types.KindDecimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case types.KindTimestamp:
		out := &arrow.TimestampType{Unit: arrow.TimeUnit(t.Unit / 3)}
		if t.Zoned {
			out.TimeZone = "UTC"
		}
		return out
	case types.KindUUID:
		return extensions.NewUUIDType()
	case types.KindCategorical:
		return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String, Ordered: true}
	case types.KindList:
		return arrow.ListOf(exportType(t.Element()))
	case types.KindMap:
		pair := t.Element().Fields()
		return arrow.MapOf(exportType(pair[0].Type), exportType(pair[1].Type))
	case types.KindStruct:
		return arrow.StructOf(exportFields(t.Fields())...)
	}
	return plainTypes[t.Kind]
}

// ImportSchema undoes ExportSchema, for any Arrow schema without unions and run
// ends. An ordered dictionary takes its labels from the first record; if that
// is nil, it is a string as other dictionaries are.
func ImportSchema(schema *arrow.Schema, first arrow.RecordBatch) (types.Schema, error) {
	if schema.NumFields() > types.MaxColumns {
		return nil, fault.New(fault.OverLimit, "there are more than %d columns", types.MaxColumns)
	}
	fields, err := importFields(schema.Fields(), 0)
	for i := range fields {
		if first == nil || !IsCategorical(schema.Field(i).Type) {
			continue
		}
		labels, err := importAll(first.Column(i).(*array.Dictionary).Dictionary(), types.String)
		if err != nil {
			return nil, err
		}
		if labels.Len > 0 {
			fields[i].Type = types.Categorical(labels.Clone().Strings)
		}
	}
	return fields, err
}

// IsCategorical reports whether t is an ordered dictionary of strings.
func IsCategorical(t arrow.DataType) bool {
	d, ok := t.(*arrow.DictionaryType)
	return ok && d.Ordered && (d.ValueType.ID() == arrow.STRING || d.ValueType.ID() == arrow.LARGE_STRING || d.ValueType.ID() == arrow.STRING_VIEW)
}

func importFields(fields []arrow.Field, depth int) (out []types.Field, err error) {
	if depth > types.MaxDepth {
		return nil, fault.New(fault.OverLimit, "values are nested more than %d deep", types.MaxDepth)
	}
	for _, f := range fields {
		t, err := importType(f.Name, f.Type, depth)
		if err != nil {
			return nil, err
		}
		out = append(out, types.Field{Name: strings.Clone(f.Name), Type: t})
	}
	return out, nil
}

func importType(name string, t arrow.DataType, depth int) (types.Type, error) {
	switch t := t.(type) {
	case arrow.ExtensionType:
		if t.ExtensionName() == "arrow.uuid" {
			return types.UUID, nil
		}
		return importType(name, t.StorageType(), depth)
	case *arrow.DictionaryType:
		return importType(name, t.ValueType, depth)
	case *arrow.TimestampType:
		return types.TimestampOf(unitOf(t.Unit), t.TimeZone != ""), nil
	case arrow.DecimalType:
		if t.ID() != arrow.DECIMAL256 && t.GetScale() >= 0 && t.GetScale() <= t.GetPrecision() && t.GetPrecision() <= types.MaxPrecision {
			return types.Decimal(int(t.GetPrecision()), int(t.GetScale())), nil
		}
	case *arrow.MapType:
		pair, err := importFields([]arrow.Field{t.KeyField(), t.ItemField()}, depth+1)
		if err != nil {
			return types.Null, err
		}
		return types.Map(pair[0].Type, pair[1].Type), nil
	case arrow.ListLikeType:
		element, err := importFields([]arrow.Field{{Name: name, Type: t.Elem()}}, depth+1)
		if err != nil {
			return types.Null, err
		}
		return types.List(element[0].Type), nil
	case *arrow.StructType:
		fields, err := importFields(t.Fields(), depth+1)
		return types.Struct(fields...), err
	}
	for kind, plain := range plainTypes {
		if plain != nil && plain.ID() == t.ID() {
			return types.Type{Kind: types.Kind(kind)}, nil
		}
	}
	switch t.ID() {
	case arrow.FLOAT16:
		return types.Float32, nil
	case arrow.LARGE_STRING, arrow.STRING_VIEW:
		return types.String, nil
	case arrow.LARGE_BINARY, arrow.BINARY_VIEW, arrow.FIXED_SIZE_BINARY:
		return types.Binary, nil
	case arrow.DATE64:
		return types.Date, nil
	case arrow.TIME32:
		return types.Time, nil
	case arrow.DURATION, arrow.INTERVAL_MONTHS, arrow.INTERVAL_DAY_TIME:
		return types.Interval, nil
	}
	return types.Null, fault.New(fault.Unsupported, "column %q has the Arrow type %s, which is not supported", name, t)
}

func unitOf(u arrow.TimeUnit) types.Unit { return types.Unit(3 * u) }
