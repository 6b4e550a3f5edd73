package colpack

import (
	"strings"

	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/internal/types"
)

// Row is one row of a result. It stays valid after the query and the DB end, but keeps a few
// thousand neighbours in memory: to keep a few rows of many, keep their values.
//
// Columns count from 0, and one that does not exist reads as NULL.
type Row struct {
	batch engine.Batch
	index int
}

// Len is the number of columns.
func (r Row) Len() int { return len(r.batch.Schema) }

// Columns gives the names and types.
func (r Row) Columns() []Column { return columnsOf(r.batch.Schema) }

func (r Row) value(column int) types.Value {
	if column < 0 || column >= r.Len() {
		return types.Value{}
	}
	return r.batch.Columns[column].Value(r.index)
}

// Value gives one column as a Go value:
//
//	NULL                      nil
//	BOOLEAN                   bool
//	TINYINT to UBIGINT        int8 to uint64
//	HUGEINT                   *big.Int
//	FLOAT, DOUBLE             float32, float64
//	DECIMAL                   Decimal
//	DATE, TIMESTAMP           time.Time, in UTC
//	TIME                      time.Duration since midnight
//	INTERVAL                  Interval
//	VARCHAR, ENUM, UUID       string
//	BLOB                      []byte
//	a list, struct or map     []any, map[string]any, []MapEntry
func (r Row) Value(column int) any { return goValue(r.value(column)) }

// Values gives [Row.Value] for each column.
func (r Row) Values() []any {
	values := make([]any, r.Len())
	for i := range values {
		values[i] = r.Value(i)
	}
	return values
}

// Map gives [Row.Value] for each column, by its name.
func (r Row) Map() map[string]any {
	values := make(map[string]any, r.Len())
	for i, field := range r.batch.Schema {
		values[field.Name] = r.Value(i)
	}
	return values
}

// Text gives one column as a cast to VARCHAR spells it, or false for NULL.
func (r Row) Text(column int) (text string, ok bool) {
	if v := r.value(column); v.Valid {
		return v.String(), true
	}
	return "", false
}

// String joins the texts of the columns with " | ".
func (r Row) String() string {
	texts := make([]string, r.Len())
	for i := range texts {
		var ok bool
		if texts[i], ok = r.Text(i); !ok {
			texts[i] = "NULL"
		}
	}
	return strings.Join(texts, " | ")
}
