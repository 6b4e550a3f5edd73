package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vector"
)

// INT96 has nanoseconds for any date, which no 64 bits hold. So, as in a text
// file, all of a column's values decide its type.

// int96Needs is what some values ask of their type.
type int96Needs struct{ nanos, farDates bool }

func (needs int96Needs) leafType() (types.Type, decoder) {
	switch {
	case !needs.nanos:
		return types.Timestamp, decodeInt96Micros
	case !needs.farDates:
		return types.TimestampOf(types.Nanoseconds, false), decodeInt96Nanos
	}
	return types.String, decodeInt96Text
}

// nextInt96 gives microseconds, and the nanoseconds past them. It wraps as Spark does in writing them.
func (p *plain) nextInt96() (micros, nanos int64) {
	const julianEpoch = 2_440_588
	value := p.take(1)
	ofDay, day := int64(binary.LittleEndian.Uint64(value)), int32(binary.LittleEndian.Uint32(value[8:]))
	nanos = (ofDay%1000 + 1000) % 1000
	return (int64(day)-julianEpoch)*types.MicrosPerDay + (ofDay-nanos)/1000, nanos
}

func isFar(micros int64) bool { return micros < math.MinInt64/1000 || micros >= math.MaxInt64/1000 }

func decodeInt96Micros(v *vector.Vector, p *plain, n int) error {
	lanes := vector.Make[int64](v, n)
	for i := range lanes {
		var nanos int64
		if lanes[i], nanos = p.nextInt96(); nanos != 0 {
			return errChanged
		}
	}
	return nil
}

func decodeInt96Nanos(v *vector.Vector, p *plain, n int) error {
	lanes := vector.Make[int64](v, n)
	for i := range lanes {
		micros, nanos := p.nextInt96()
		if lanes[i] = 1000*micros + nanos; isFar(micros) {
			return errChanged
		}
	}
	return nil
}

func decodeInt96Text(v *vector.Vector, p *plain, n int) error {
	texts := v.MakeStrings(n)
	for i := range texts {
		micros, nanos := p.nextInt96()
		fraction := (micros%1e6 + 1e6) % 1e6
		seconds := types.Value{Type: types.Timestamp, Valid: true, Int: types.Wide(micros - fraction)}.String()
		texts[i] = seconds + strings.TrimRight(fmt.Sprintf(".%06d%03d", fraction, nanos), "0")
		texts[i] = strings.TrimSuffix(texts[i], ".")
	}
	return nil
}

// surveyInt96 reads every INT96 leaf of the columns, and gives the needs of each.
func surveyInt96(nodes []*node, source *pageSource, footer *metadata.FileMetaData, found map[int]int96Needs) error {
	for _, n := range nodes {
		var err error
		if column := footer.Schema.Column(n.leaf); len(n.children) > 0 {
			err = surveyInt96(n.children, source, footer, found)
		} else if column.PhysicalType() == pq.Types.Int96 {
			if found[n.leaf], err = needsOf(*n, source, footer); err != nil {
				err = fmt.Errorf("column %q: %w", column.Path(), err)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func needsOf(n node, source *pageSource, footer *metadata.FileMetaData) (needs int96Needs, err error) {
	n.decode = func(v *vector.Vector, p *plain, count int) error {
		clear(vector.Make[int64](v, count))
		for range count {
			micros, nanos := p.nextInt96()
			needs = int96Needs{needs.nanos || nanos != 0, needs.farDates || isFar(micros)}
		}
		return nil
	}
	l := newLeaf(&n, footer.Schema.Column(n.leaf))
	for i := 0; i < footer.NumRowGroups() && err == nil; i++ {
		group := footer.RowGroup(i)
		l.chunk = chunk{}
		l.pages, err = source.open(group, n.leaf)
		for rows := group.NumRows(); rows > 0 && err == nil; rows -= vector.MaxRows {
			_, err = l.read(int(min(rows, vector.MaxRows)))
		}
		source.release()
	}
	return needs, err
}
