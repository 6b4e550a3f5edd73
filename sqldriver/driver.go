// Package sqldriver is colpack's driver for database/sql.
//
// To choose the options and the tables, open a DB and hand it over:
//
//	db := sql.OpenDB(sqldriver.NewConnector(colpackDB))
//
// Or give sql.Open the driver "colpack" and a folder, in which each NAME.colpack is the table NAME.
// SQL can then only read those tables.
//
// Parameters are $1, ? or $name, with the values that colpack.DB.SQL takes. There are no
// transactions: each statement commits by itself.
package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/colpack/colpack"
)

func init() { sql.Register("colpack", folderDriver{}) }

type folderDriver struct{}

// Open gives a connection with a DB of its own. database/sql uses OpenConnector instead.
func (folderDriver) Open(folder string) (driver.Conn, error) { return openFolder(folder) }

func (folderDriver) OpenConnector(folder string) (driver.Connector, error) { return openFolder(folder) }

func openFolder(folder string) (*conn, error) {
	db, err := colpack.Open(colpack.Options{})
	if err != nil {
		return nil, err
	}
	if folder != "" {
		if err := db.RegisterFolder(folder); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	return &conn{db: db, owned: true}, nil
}

// NewConnector lets database/sql use db, which stays the caller's to close.
func NewConnector(db *colpack.DB) driver.Connector { return &conn{db: db} }

// conn is both a connector and a connection, since neither has any state but the DB.
type conn struct {
	db    *colpack.DB
	owned bool
}

func (c *conn) Connect(context.Context) (driver.Conn, error) { return &conn{db: c.db}, nil }

func (*conn) Driver() driver.Driver { return folderDriver{} }

func (c *conn) Close() error {
	if c.owned {
		return c.db.Close()
	}
	return nil
}

func (*conn) Begin() (driver.Tx, error) {
	return nil, fmt.Errorf("%w: colpack has no transactions", colpack.ErrUnsupported)
}

// CheckNamedValue passes every value on as it is, lists and decimals too.
func (*conn) CheckNamedValue(*driver.NamedValue) error { return nil }

// Prepare checks the syntax. Each run binds anew, and so sees the latest commit.
func (c *conn) Prepare(query string) (driver.Stmt, error) {
	if _, err := c.db.Parse(query); err != nil {
		return nil, err
	}
	return statement{c, query}, nil
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return startRows(ctx, c.db.SQL(query, argsOf(args)...))
}

func (c *conn) ExecContext(ctx context.Context, script string, args []driver.NamedValue) (driver.Result, error) {
	statements, err := c.db.Parse(script, argsOf(args)...)
	if err != nil {
		return nil, err
	}
	var affected int64
	for _, s := range statements {
		written, err := s.Exec(ctx)
		if err != nil {
			return nil, err
		}
		affected += written.Rows + written.Deleted
	}
	return driver.RowsAffected(affected), nil
}

func argsOf(values []driver.NamedValue) []any {
	args := make([]any, len(values))
	for i, v := range values {
		if args[i] = v.Value; v.Name != "" {
			args[i] = colpack.Params{v.Name: v.Value}
		}
	}
	return args
}

type statement struct {
	conn *conn
	text string
}

func (statement) Close() error  { return nil }
func (statement) NumInput() int { return -1 }

func (s statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.text, args)
}

func (s statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.text, args)
}

func (s statement) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), unnamed(args))
}

func (s statement) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), unnamed(args))
}

func unnamed(args []driver.Value) []driver.NamedValue {
	values := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		values[i].Value = arg
	}
	return values
}
