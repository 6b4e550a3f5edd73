package parquet

import (
	"fmt"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/colpack/colpack/internal/types"
)

// node is a column or a part of one. Parquet stores only the leaves, and gives
// each of their entries two levels: how much of its path is defined, and at
// which depth of lists it repeats.
type node struct {
	t        types.Type
	levels       // at which the node is not NULL, and of the lists around it
	leaf     int // the first at or below the node
	children []*node
	decode   decoder // of a leaf
}

type levels struct{ defined, repeated uint8 }

// item gives the levels of the elements of a list that has the levels l.
func (l levels) item() levels { return levels{l.defined + 1, l.repeated + 1} }

// schemaReader numbers the leaves as it meets them.
type schemaReader struct {
	leaves, depth int
	int96         map[int]int96Needs // by leaf
}

func readSchema(s *schema.Schema, int96 map[int]int96Needs) (fields types.Schema, nodes []*node, err error) {
	root := s.Root()
	if root.NumFields() > types.MaxColumns {
		return nil, nil, fmt.Errorf("it has more than %d columns", types.MaxColumns)
	}
	r := schemaReader{int96: int96}
	nodes, fields, err = r.fields(root, levels{})
	return fields, nodes, err
}

func (r *schemaReader) fields(group *schema.GroupNode, l levels) (nodes []*node, fields []types.Field, err error) {
	for i := range group.NumFields() {
		n, err := r.field(group.Field(i), l)
		if err != nil {
			return nil, nil, err
		}
		nodes, fields = append(nodes, n), append(fields, types.Field{Name: group.Field(i).Name(), Type: n.t})
	}
	return nodes, fields, nil
}

func (r *schemaReader) field(n schema.Node, l levels) (*node, error) {
	switch n.RepetitionType() {
	case pq.Repetitions.Repeated:
		element, err := r.value(n, l.item())
		return listOf(element, l), err
	case pq.Repetitions.Optional:
		l.defined++
	}
	return r.value(n, l)
}

func listOf(element *node, l levels) *node {
	if element == nil {
		return nil
	}
	return &node{t: types.List(element.t), levels: l, leaf: element.leaf, children: []*node{element}}
}

// value reads a node apart from its repetition.
func (r *schemaReader) value(n schema.Node, l levels) (*node, error) {
	if r.depth++; r.depth > types.MaxDepth+1 || l.defined > 250 {
		return nil, fmt.Errorf("its values are nested more than %d deep", types.MaxDepth)
	}
	defer func() { r.depth-- }()
	group, isGroup := n.(*schema.GroupNode)
	if !isGroup {
		t, decode, err := leafType(n.(*schema.PrimitiveNode))
		if needs, ok := r.int96[r.leaves]; ok {
			t, decode = needs.leafType()
		}
		if r.leaves++; err != nil {
			return nil, fmt.Errorf("column %q: %w", n.Path(), err)
		}
		return &node{t: t, levels: l, leaf: r.leaves - 1, decode: decode}, nil
	}
	if group.NumFields() == 0 {
		return nil, fmt.Errorf("column %q is a group without fields", n.Path())
	}
	kind := group.ConvertedType()
	isMap := kind == schema.ConvertedTypes.Map || kind == schema.ConvertedTypes.MapKeyValue
	if (isMap || kind == schema.ConvertedTypes.List) && group.NumFields() == 1 && group.Field(0).RepetitionType() == pq.Repetitions.Repeated {
		return r.repeated(group, isMap, l)
	}
	children, fields, err := r.fields(group, l)
	if err != nil {
		return nil, err
	}
	return &node{t: types.Struct(fields...), levels: l, leaf: children[0].leaf, children: children}, nil
}

// repeated reads a list or map, by the format's rules for older layouts too.
func (r *schemaReader) repeated(group *schema.GroupNode, isMap bool, l levels) (list *node, err error) {
	var element *node
	inner, isGroup := group.Field(0).(*schema.GroupNode)
	switch {
	case isMap && isGroup && inner.NumFields() == 2:
		pair, _, err := r.fields(inner, l.item())
		if err != nil {
			return nil, err
		}
		t := types.Map(pair[0].t, pair[1].t)
		list = listOf(&node{t: t.Element(), levels: l.item(), leaf: pair[0].leaf, children: pair}, l)
		list.t = t
		return list, nil
	case isGroup && inner.NumFields() == 1 && inner.Field(0).RepetitionType() != pq.Repetitions.Repeated &&
		inner.Name() != "array" && inner.Name() != group.Name()+"_tuple":
		element, err = r.field(inner.Field(0), l.item())
	default:
		element, err = r.value(group.Field(0), l.item())
	}
	return listOf(element, l), err
}

var timeUnits = map[schema.TimeUnitType]types.Unit{
	schema.TimeUnitMillis: types.Milliseconds, schema.TimeUnitMicros: types.Microseconds, schema.TimeUnitNanos: types.Nanoseconds,
}

var integers = map[int8][2]types.Type{
	8: {types.Int8, types.Uint8}, 16: {types.Int16, types.Uint16}, 32: {types.Int32, types.Uint32}, 64: {types.Int64, types.Uint64},
}

// leafType takes a logical type that it does not know for the physical one.
func leafType(n *schema.PrimitiveNode) (types.Type, decoder, error) {
	t, decode := physicalType(n.PhysicalType())
	switch logical := n.LogicalType().(type) {
	case schema.StringLogicalType, schema.EnumLogicalType, schema.JSONLogicalType:
		return types.String, decodeStrings, nil
	case schema.IntLogicalType:
		if logical.IsSigned() {
			return integers[logical.BitWidth()][0], decode, nil
		}
		return integers[logical.BitWidth()][1], decodeUnsigned, nil
	case schema.DecimalLogicalType:
		if logical.Precision() > types.MaxPrecision {
			return t, nil, fmt.Errorf("decimals of %d digits are past the limit of %d", logical.Precision(), types.MaxPrecision)
		}
		if t.Kind == types.KindBinary {
			decode = decodeBigEndian
		}
		return types.Decimal(int(logical.Precision()), int(logical.Scale())), decode, nil
	case schema.DateLogicalType:
		return types.Date, decode, nil
	case schema.TimeLogicalType:
		return types.Time, timeDecoder(timeUnits[logical.TimeUnit()]), nil
	case schema.TimestampLogicalType:
		// The older annotation has no flag, and writers use it for local times too.
		return types.TimestampOf(timeUnits[logical.TimeUnit()], logical.IsAdjustedToUTC() && !logical.IsFromConvertedType()), decode, nil
	case schema.UUIDLogicalType:
		return types.UUID, decodeUUIDs, nil
	case schema.IntervalLogicalType:
		return types.Interval, decodeIntervals, nil
	case schema.Float16LogicalType:
		return types.Float32, decodeFloats, nil
	case schema.NullLogicalType:
		return types.Null, decode, nil
	}
	return t, decode, nil
}

func physicalType(t pq.Type) (types.Type, decoder) {
	switch t {
	case pq.Types.Boolean:
		return types.Bool, decodeSigned
	case pq.Types.Int32:
		return types.Int32, decodeSigned
	case pq.Types.Int64:
		return types.Int64, decodeSigned
	case pq.Types.Int96:
		return int96Needs{}.leafType()
	case pq.Types.Float:
		return types.Float32, decodeFloats
	case pq.Types.Double:
		return types.Float64, decodeFloats
	}
	return types.Binary, decodeStrings
}
