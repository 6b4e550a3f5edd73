package colpack

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// Params gives values to named parameters: Params{"day": d} binds $day.
type Params map[string]any

// SQL is the rows of one query, or of EXPLAIN, DESCRIBE or SHOW TABLES.
//
// The arguments are the values of $1, $2 and so on, or of each ? in turn; a [Params] among them
// gives named ones. A value may be nil, a bool, number, string, []byte, time.Time (an instant,
// to the microsecond), time.Duration, *big.Int, [Decimal] or [Interval], a pointer to or a slice of
// those, or a driver.Valuer. A string takes the type of what it is compared with. Values are never
// spliced into the text.
func (db *DB) SQL(query string, args ...any) *Frame {
	statements, err := db.Parse(query, args...)
	switch {
	case err != nil:
		return &Frame{err: err}
	case len(statements) != 1:
		return &Frame{err: invalid("SQL takes one statement, not %d; Exec and Parse take scripts", len(statements))}
	case statements[0].Frame() == nil:
		return &Frame{err: invalid("this statement gives no rows; run it with Exec")}
	}
	return statements[0].Frame()
}

// Exec runs statements separated by semicolons, up to the first that fails, and discards their
// rows. Its arguments are as for [DB.SQL].
func (db *DB) Exec(ctx context.Context, script string, args ...any) error {
	statements, err := db.Parse(script, args...)
	for _, s := range statements {
		if _, err := s.Exec(ctx); err != nil {
			return err
		}
	}
	return err
}

// Statement is one statement of a script, with the values of its parameters.
type Statement struct {
	db     *DB
	parsed sql.Parsed
	params map[string]types.Value
	script string
}

// Parse splits a script into statements, and checks the syntax of all before any runs. Its
// arguments are as for [DB.SQL].
func (db *DB) Parse(script string, args ...any) ([]Statement, error) {
	parsed, err := sql.Parse(script)
	params, positional, paramsErr := paramsOf(args)
	if err := cmp.Or(db.check(), public(cmp.Or(err, paramsErr), script)); err != nil {
		return nil, err
	}
	last := strconv.Itoa(positional)
	if positional > 0 && !slices.ContainsFunc(parsed, func(p sql.Parsed) bool { return slices.Contains(p.Params, last) }) {
		return nil, invalid("there are %d arguments, but the SQL has no parameter $%s", positional, last)
	}
	statements := make([]Statement, len(parsed))
	for i, p := range parsed {
		statements[i] = Statement{db, p, params, script}
	}
	return statements, nil
}

func paramsOf(args []any) (params map[string]types.Value, positional int, err error) {
	params = map[string]types.Value{}
	for _, arg := range args {
		named, ok := arg.(Params)
		if !ok {
			positional++
			named = Params{strconv.Itoa(positional): arg}
		}
		for name, value := range named {
			if params[name], err = valueOf(value, 0); err != nil {
				return nil, 0, fault.New(fault.InvalidArgument, "the parameter $%s: %w", name, err)
			}
		}
	}
	return params, positional, nil
}

// String is the statement as it was written.
func (s Statement) String() string { return s.parsed.Text }

// Frame is the rows of the statement, or nil for one that changes something instead.
func (s Statement) Frame() *Frame {
	if q := engine.QueryOf(s.parsed.Statement, s.params); q != nil {
		return s.db.frame(q, s.script, nil)
	}
	return nil
}

// Exec runs the statement, and tells what it wrote. It discards any rows.
func (s Statement) Exec(ctx context.Context) (Written, error) {
	if err := s.db.frame(nil, "", nil).ready(ctx); err != nil {
		return Written{}, err
	}
	written, err := s.db.engine.Exec(ctx, s.parsed.Statement, s.params)
	return writtenOf(written), public(err, s.script)
}
