package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/colpack/colpack/format/arrow"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
	"github.com/colpack/colpack/kernels"
)

var errShortPage = errors.New("a page has fewer values than its header says")

// plain is values in the PLAIN encoding.
type plain struct {
	data  []byte
	width int // of a value, or 0 where each follows its length
}

// decoder makes v the next n values, of which those of a fixed width are
// known to be there.
type decoder func(v *vector.Vector, p *plain, n int) error

// read makes v the next n values, and checks them against its type.
func (p *plain) read(v *vector.Vector, n int, decode decoder) error {
	if n*max(p.width, 1) > len(p.data) {
		return errShortPage
	}
	if err := decode(v, p, n); err != nil || v.Type.Class() != types.Exact || n == 0 {
		return err
	}
	lo, hi := v.Type.Limits()
	check := func(least, most types.Int128) error {
		if least.Less(lo) || hi.Less(most) {
			return fmt.Errorf("a value is outside the range of %s", v.Type)
		}
		return nil
	}
	if v.Shrink(); v.Width <= 8 {
		return check(types.Wide(v.Min), types.Wide(v.Max))
	}
	for _, value := range vector.Lanes[types.Int128](v) {
		if err := check(value, value); err != nil {
			return err
		}
	}
	return nil
}

// take gives the bytes of n values of a fixed width.
func (p *plain) take(n int) (data []byte) {
	data, p.data = p.data[:n*p.width], p.data[n*p.width:]
	return data
}

// next gives the bytes of one value.
func (p *plain) next() (value []byte, ok bool) {
	if p.width > 0 {
		return p.take(1), true
	}
	if len(p.data) < 4 {
		return nil, false
	}
	end := 4 + int(binary.LittleEndian.Uint32(p.data))
	if end > len(p.data) {
		return nil, false
	}
	value, p.data = p.data[4:end], p.data[end:]
	return value, true
}

func decodeSigned(v *vector.Vector, p *plain, n int) error {
	lanes := vector.Make[int64](v, n)
	if p.width == 8 {
		copy(vector.Cast[byte](lanes), p.take(n))
		return nil
	}
	for i, value := range vector.Cast[int32](p.take(n)) {
		lanes[i] = int64(value)
	}
	return nil
}

func decodeUnsigned(v *vector.Vector, p *plain, n int) error {
	if p.width == 4 {
		copy(vector.Cast[byte](vector.Make[uint32](v, n)), p.take(n))
		return nil
	}
	lanes := vector.Make[types.Int128](v, n)
	for i, value := range vector.Cast[uint64](p.take(n)) {
		lanes[i] = types.Int128{Lo: value}
	}
	return nil
}

func decodeFloats(v *vector.Vector, p *plain, n int) error {
	lanes, data := vector.Make[float64](v, n), p.take(n)
	switch p.width {
	case 2:
		for i, bits := range vector.Cast[uint16](data) {
			lanes[i] = arrow.HalfFloat(bits)
		}
	case 4:
		for i, value := range vector.Cast[float32](data) {
			lanes[i] = float64(value)
		}
	default:
		copy(vector.Cast[byte](lanes), data)
	}
	return nil
}

func decodeStrings(v *vector.Vector, p *plain, n int) error {
	strings, all, lengths := v.MakeStrings(n), p.data, 0
	for i := range strings {
		value, ok := p.next()
		if !ok {
			return errShortPage
		}
		strings[i], lengths = vector.AsString(value), lengths|len(value)
	}
	// Lengths below 128 are ASCII, and keep the values between them apart.
	isText := v.Type.Kind == types.KindString
	if lengths < utf8.RuneSelf && p.width == 0 && (!isText || utf8.Valid(all[:len(all)-len(p.data)])) {
		return nil
	}
	return arrow.CheckStrings(v)
}

func decodeBigEndian(v *vector.Vector, p *plain, n int) error {
	lanes := vector.Make[types.Int128](v, n)
	for i := range lanes {
		value, ok := p.next()
		if !ok {
			return errShortPage
		}
		var sum types.Int128
		if len(value) > 0 {
			sum = types.Wide(int64(int8(value[0])) >> 7)
		}
		for _, c := range value {
			if sum.Hi>>55 != sum.Hi>>63 {
				return errors.New("a decimal has more than 128 bits")
			}
			sum = types.Int128{Hi: sum.Hi<<8 | int64(sum.Lo>>56), Lo: sum.Lo<<8 | uint64(c)}
		}
		lanes[i] = sum
	}
	return nil
}

func timeDecoder(unit types.Unit) decoder {
	return func(v *vector.Vector, p *plain, n int) error {
		err := decodeSigned(v, p, n)
		switch lanes := vector.Lanes[int64](v); unit {
		case types.Milliseconds:
			kernels.Affine(lanes, lanes, 1000, 0)
		case types.Nanoseconds:
			for i, nanos := range lanes {
				if lanes[i] /= 1000; nanos%1000 != 0 {
					return errors.New("a time has nanoseconds, and TIME holds only microseconds")
				}
			}
		}
		return err
	}
}

func decodeUUIDs(v *vector.Vector, p *plain, n int) error {
	lanes := vector.Make[types.Int128](v, n)
	for i := range lanes {
		lanes[i] = types.UUIDOf(p.take(1))
	}
	return nil
}

func decodeIntervals(v *vector.Vector, p *plain, n int) error {
	lanes := vector.Make[types.Int128](v, n)
	for i := range lanes {
		parts := vector.Cast[uint32](p.take(1))
		lanes[i] = types.Span{Months: int32(parts[0]), Days: int32(parts[1]), Micros: int64(parts[2]) * 1000}.Pack()
	}
	return nil
}

// appendInterval undoes decodeIntervals, and reports whether that loses nothing.
func appendInterval(dst []byte, s types.Span) ([]byte, bool) {
	for _, part := range [...]int64{int64(s.Months), int64(s.Days), s.Micros / 1000} {
		if part < 0 || part > math.MaxUint32 {
			return dst, false
		}
		dst = binary.LittleEndian.AppendUint32(dst, uint32(part))
	}
	return dst, s.Micros%1000 == 0
}
