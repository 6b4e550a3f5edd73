package bind

import (
	"maps"
	"slices"
	"strings"

	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// typesByName holds the types that a name alone can give.
var typesByName = func() map[string]types.Type {
	byName := map[string]types.Type{}
	for names, t := range map[string]types.Type{
		"boolean bool logical":            types.Bool,
		"tinyint int1":                    types.Int8,
		"smallint int2 int16 short":       types.Int16,
		"integer int int4 int32 signed":   types.Int32,
		"bigint int8 int64 long":          types.Int64,
		"hugeint int128":                  types.HugeInt,
		"utinyint uint8":                  types.Uint8,
		"usmallint uint16":                types.Uint16,
		"uinteger uint32":                 types.Uint32,
		"ubigint uint64":                  types.Uint64,
		"float real float4 float32":       types.Float32,
		"double float8 float64":           types.Float64,
		"decimal numeric dec":             types.Decimal(18, 3),
		"date":                            types.Date,
		"time":                            types.Time,
		"timestamp datetime timestamp_us": types.Timestamp,
		"timestamp_s":                     types.TimestampOf(types.Seconds, false),
		"timestamp_ms":                    types.TimestampOf(types.Milliseconds, false),
		"timestamp_ns":                    types.TimestampOf(types.Nanoseconds, false),
		"timestamptz":                     types.TimestampTZ,
		"timestamptz_s":                   types.TimestampOf(types.Seconds, true),
		"timestamptz_ms":                  types.TimestampOf(types.Milliseconds, true),
		"timestamptz_ns":                  types.TimestampOf(types.Nanoseconds, true),
		"interval":                        types.Interval,
		"varchar text string char character bpchar": types.String,
		"blob bytea binary varbinary":               types.Binary,
		"uuid":                                      types.UUID,
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = t
		}
	}
	return byName
}()

// ParseType gives the type that SQL spells as text, such as "decimal(15, 2)" or "varchar[]".
func ParseType(text string) (t types.Type, err error) {
	written, err := sql.ParseType(text)
	if err != nil {
		return t, err
	}
	return TypeOf(written)
}

// typeOf resolves a type that stands inside depth others.
func (b *binder) typeOf(written *sql.Type, depth int) types.Type {
	if depth > types.MaxDepth {
		b.failf(written, fault.OverLimit, "a type can nest at most %d levels deep", types.MaxDepth)
	}
	fields := make([]types.Field, len(written.Fields))
	for i, f := range written.Fields {
		fields[i] = types.Field{Name: f.Name.Name, Type: b.typeOf(f.Type, depth+1)}
	}
	switch name := written.Name; {
	case name == "list" && len(fields) == 1:
		return types.List(fields[0].Type)
	case name == "map" && len(fields) == 2:
		return types.Map(fields[0].Type, fields[1].Type)
	case name == "struct" && len(fields) > 0:
		b.checkDistinct(written, "field", fieldNames(fields))
		return types.Struct(fields...)
	case written.Labels != nil:
		b.checkDistinct(written, "label", written.Labels)
		return types.Categorical(written.Labels)
	}
	t, ok := typesByName[written.Name]
	if !ok {
		b.fail(written, Unknown(fault.Unsupported, "type", written.Name, slices.Sorted(maps.Keys(typesByName))))
	}
	if written.Args != nil {
		return b.withArgs(written, t)
	}
	return t
}

func (b *binder) withArgs(written *sql.Type, t types.Type) types.Type {
	n := written.Args[0]
	switch {
	case t.Kind == types.KindDecimal && len(written.Args) <= 2:
		scale := 0
		if len(written.Args) == 2 {
			scale = written.Args[1]
		}
		if n < 1 || n > types.MaxPrecision || scale > n {
			b.invalidf(written, "a decimal has 1 to %d digits, and no more than those after its point", types.MaxPrecision)
		}
		return types.Decimal(n, scale)
	case len(written.Args) > 1:
	case t == types.String: // a length limits nothing
		return t
	case written.Name == "float" && n > 24:
		return types.Float64
	case written.Name == "float":
		return t
	case t.Kind == types.KindTimestamp && n <= int(types.Nanoseconds):
		return types.TimestampOf(types.Unit((n+2)/3*3), t.Zoned)
	}
	b.invalidf(written, "the type %s does not take these arguments", t)
	return t
}

func (b *binder) checkDistinct(at sql.Node, what string, names []string) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		if seen[name] {
			b.invalidf(at, "the %s %q stands twice", what, name)
		}
		seen[name] = true
	}
}

func fieldNames(fields []types.Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}
