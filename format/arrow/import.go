package arrow

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// Import passes a record's rows to emit, in batches that are valid until it
// returns. The schema is ImportSchema's.
func Import(schema types.Schema, record arrow.RecordBatch, emit func(*vector.Batch) error) error {
	r := newRecordImporter(schema, record.Columns(), int(record.NumRows()))
	for {
		b, err := r.next()
		if b == nil || err != nil {
			return err
		}
		if err := emit(b); err != nil {
			return err
		}
	}
}

// recordImporter cuts some columns of a record into batches.
type recordImporter struct {
	schema           types.Schema
	arrays           []arrow.Array
	importers        []*importer
	batch            vector.Batch
	done, rows, step int
}

func newRecordImporter(schema types.Schema, arrays []arrow.Array, rows int) *recordImporter {
	const batchBytes = 2 << 20
	r := &recordImporter{schema: schema, arrays: arrays, rows: rows}
	for i, f := range schema {
		r.importers = append(r.importers, &importer{out: vector.New(f.Type)})
		r.batch.Columns = append(r.batch.Columns, r.importers[i].out)
	}
	r.step = min(max(rows*batchBytes/sizeOf(arrays), 1), format.BatchRows(len(schema)))
	return r
}

// sizeOf is at least 1.
func sizeOf(arrays []arrow.Array) int {
	bytes := 1
	for _, a := range arrays {
		bytes += int(a.Data().SizeInBytes())
	}
	return bytes
}

func (r *recordImporter) next() (*vector.Batch, error) {
	if r.batch.Len = min(r.step, r.rows-r.done); r.batch.Len <= 0 {
		return nil, nil
	}
	for i, m := range r.importers {
		if err := m.fill(r.arrays[i], r.done, r.batch.Len); err != nil {
			return nil, fault.New(fault.BadInput, "column %q: %w", r.schema[i].Name, err)
		}
	}
	r.done += r.batch.Len
	return &r.batch, nil
}

// importer fills a vector from parts of one array.
type importer struct {
	out        *vector.Vector
	children   []*importer
	dictionary *vector.Vector
	rows       []uint32
}

func importAll(a arrow.Array, t types.Type) (*vector.Vector, error) {
	m := importer{out: vector.New(t)}
	return m.out, m.fill(a, 0, a.Len())
}

// fill makes m.out the n rows of a from first on.
func (m *importer) fill(a arrow.Array, first, n int) (err error) {
	v := m.out
	switch a := a.(type) {
	case array.ExtensionArray:
		return m.fill(a.Storage(), first, n)
	case *array.Null:
		v.SetConstant(types.NullOf(v.Type), n)
		return nil
	case *array.Dictionary:
		err = m.fillCoded(a, first, n)
	case *array.Struct:
		for i, field := range v.MakeStruct(n) {
			err = errors.Join(err, m.child(i, field).fill(a.Field(i), first, n))
		}
	case array.ListLike:
		err = m.fillList(a, first, n)
	default:
		err = fillScalars(v, a, first, n)
	}
	for i := 0; i < n && a.NullN() > 0 && v.Form != vector.Constant; i++ {
		if a.IsNull(first + i) {
			v.SetNull(i)
		}
	}
	return err
}

func (m *importer) child(i int, v *vector.Vector) *importer {
	if i == len(m.children) {
		m.children = append(m.children, &importer{out: v})
	}
	return m.children[i]
}

func (m *importer) fillList(a array.ListLike, first, n int) error {
	lo, hi := int64(math.MaxInt64), int64(0)
	for i := first; i < first+n; i++ {
		if start, end := a.ValueOffsets(i); a.IsValid(i) && start < end {
			lo, hi = min(lo, start), max(hi, end)
		}
	}
	if lo = min(lo, hi); lo < 0 || hi > int64(a.ListValues().Len()) {
		return errors.New("a list lies outside its elements")
	}
	ranges, elements := m.out.MakeList(n)
	for i := range ranges {
		ranges[i] = 0
		if start, end := a.ValueOffsets(first + i); a.IsValid(first+i) && start < end {
			ranges[i] = vector.Range(int(start-lo), int(end-lo))
		}
	}
	return m.child(0, elements).fill(a.ListValues(), int(lo), int(hi-lo))
}

func (m *importer) fillCoded(a *array.Dictionary, first, n int) (err error) {
	t := m.out.Type
	if m.dictionary == nil && t.Kind == types.KindCategorical {
		var labels *vector.Vector
		if labels, err = importAll(a.Dictionary(), types.String); err == nil {
			m.dictionary = vector.New(t)
			err = NewLabeller(t)(m.dictionary, labels)
		}
	} else if m.dictionary == nil {
		m.dictionary, err = importAll(a.Dictionary(), t)
	}
	if err != nil || m.dictionary.Len == 0 {
		m.out.SetConstant(types.NullOf(t), n)
		return err
	}
	m.rows = vector.Resize(m.rows, n)
	for i := range m.rows {
		if m.rows[i] = 0; a.IsValid(first + i) {
			m.rows[i] = uint32(a.GetValueIndex(first + i))
		}
		if int(m.rows[i]) >= m.dictionary.Len {
			return errors.New("a code lies outside its dictionary")
		}
	}
	m.out.Take(m.dictionary, m.rows)
	return nil
}

// NewLabeller gives a function that makes dst, a categorical of type t, the
// labels in a flat vector of strings.
func NewLabeller(t types.Type) func(dst, labels *vector.Vector) error {
	codes := make(map[string]uint32, len(t.Labels()))
	for i, label := range t.Labels() {
		codes[label] = uint32(i)
	}
	return func(dst, labels *vector.Vector) error {
		lanes := vector.Make[uint32](dst, labels.Len)
		for i, label := range labels.Strings {
			var known bool
			if lanes[i], known = codes[label]; !known && !labels.IsNull(i) {
				return fmt.Errorf("its ordered dictionary lacks %.60q at first, so the order of its labels is not known", label)
			}
		}
		dst.KeepValid(labels.Valid)
		dst.Tighten()
		return nil
	}
}

func fillScalars(v *vector.Vector, a arrow.Array, first, n int) error {
	switch v.Type.Class() {
	case types.Float:
		floats := vector.Make[float64](v, n)
		switch a := a.(type) {
		case *array.Float16:
			for i := range floats {
				floats[i] = HalfFloat(a.Value(first + i).Uint16())
			}
		case *array.Float32:
			widen(floats, a.Values()[first:])
		case *array.Float64:
			copy(floats, a.Values()[first:])
		}
		return nil
	case types.Text:
		return fillStrings(v, a, first, n)
	}
	if read := wideReader(a); read != nil {
		wides := vector.Make[types.Int128](v, n)
		lo, hi := v.Type.Limits()
		for i := range wides {
			if wides[i] = (types.Int128{}); a.IsNull(first + i) {
				continue
			}
			var exact bool
			if wides[i], exact = read(first + i); !exact || wides[i].Less(lo) || hi.Less(wides[i]) {
				return fmt.Errorf("%s cannot hold %s", v.Type, a.ValueStr(first+i))
			}
		}
	} else {
		fillInts(vector.Make[int64](v, n), a, first)
	}
	v.Shrink()
	return nil
}

func widen[To, From ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~float32 | ~float64](dst []To, src []From) {
	for i := range dst {
		dst[i] = To(src[i])
	}
}

func fillInts(ints []int64, a arrow.Array, first int) {
	switch a := a.(type) {
	case *array.Boolean:
		for i := range ints {
			ints[i] = types.BoolOf(a.Value(first + i)).Int.Int64()
		}
	case *array.Int8:
		widen(ints, a.Values()[first:])
	case *array.Int16:
		widen(ints, a.Values()[first:])
	case *array.Int32:
		widen(ints, a.Values()[first:])
	case *array.Int64:
		widen(ints, a.Values()[first:])
	case *array.Uint8:
		widen(ints, a.Values()[first:])
	case *array.Uint16:
		widen(ints, a.Values()[first:])
	case *array.Uint32:
		widen(ints, a.Values()[first:])
	case *array.Date32:
		widen(ints, a.Values()[first:])
	case *array.Timestamp:
		widen(ints, a.Values()[first:])
	}
}

// wideReader reads the arrays whose values need converting or checking, and is
// nil for those of fillInts.
func wideReader(a arrow.Array) func(i int) (n types.Int128, exact bool) {
	micros := func(n int64, unit arrow.TimeUnit) (types.Int128, bool) {
		whole, rest := types.Wide(n).Mul(types.Pow10(6)).QuoRem(types.Pow10(int(unitOf(unit))))
		return whole, rest.Sign() == 0 && whole.IsInt64()
	}
	switch a := a.(type) {
	case *array.Uint64:
		return func(i int) (types.Int128, bool) { return types.Int128{Lo: a.Value(i)}, true }
	case *array.Decimal32:
		return func(i int) (types.Int128, bool) { return types.Wide(int64(a.Value(i))), true }
	case *array.Decimal64:
		return func(i int) (types.Int128, bool) { return types.Wide(int64(a.Value(i))), true }
	case *array.Decimal128:
		return func(i int) (types.Int128, bool) {
			return types.Int128{Lo: a.Value(i).LowBits(), Hi: a.Value(i).HighBits()}, true
		}
	case *array.FixedSizeBinary:
		return func(i int) (types.Int128, bool) { return types.UUIDOf(a.Value(i)), true }
	case *array.Date64:
		return func(i int) (types.Int128, bool) {
			days, rest := types.SplitTimestamp(int64(a.Value(i)), types.Milliseconds)
			return types.Wide(days), rest == 0
		}
	case *array.Time32:
		return func(i int) (types.Int128, bool) {
			return micros(int64(a.Value(i)), a.DataType().(*arrow.Time32Type).Unit)
		}
	case *array.Time64:
		return func(i int) (types.Int128, bool) {
			return micros(int64(a.Value(i)), a.DataType().(*arrow.Time64Type).Unit)
		}
	case *array.Duration:
		return func(i int) (types.Int128, bool) {
			return micros(int64(a.Value(i)), a.DataType().(*arrow.DurationType).Unit)
		}
	case *array.MonthInterval:
		return func(i int) (types.Int128, bool) { return types.Span{Months: int32(a.Value(i))}.Pack(), true }
	case *array.DayTimeInterval:
		return func(i int) (types.Int128, bool) {
			return types.Span{Days: a.Value(i).Days, Micros: int64(a.Value(i).Milliseconds) * 1000}.Pack(), true
		}
	case *array.MonthDayNanoInterval:
		return func(i int) (types.Int128, bool) {
			s := a.Value(i)
			return types.Span{Months: s.Months, Days: s.Days, Micros: s.Nanoseconds / 1000}.Pack(), s.Nanoseconds%1000 == 0
		}
	}
	return nil
}

func fillStrings(v *vector.Vector, a arrow.Array, first, n int) error {
	var read func(int) string
	switch a := a.(type) {
	case interface{ Value(int) string }:
		read = a.Value
	case interface{ Value(int) []byte }:
		read = func(i int) string { return vector.AsString(a.Value(i)) }
	}
	strings := v.MakeStrings(n)
	for i := range strings {
		if strings[i] = ""; a.IsValid(first + i) {
			strings[i] = read(first + i)
		}
	}
	return CheckStrings(v)
}
