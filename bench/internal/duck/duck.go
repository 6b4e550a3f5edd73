// Package duck runs DuckDB, our oracle and peer. It calls the C API directly,
// so that no conversion of values to Go counts towards DuckDB's time.
package duck

import (
	"errors"
	"fmt"
	"strings"
	"time"

	capi "github.com/duckdb/duckdb-go/v2/mapping"
)

// DB is one connection to an in-memory catalog, to which files are attached.
type DB struct {
	db      capi.Database
	conn    capi.Connection
	timeout time.Duration
}

// Options left at zero keep DuckDB's defaults.
type Options struct {
	Threads     int
	MemoryBytes int64
	TempDir     string
	Timeout     time.Duration // for each statement
}

// Open starts DuckDB in UTC, with only the extensions that are built in.
func Open(o Options) (*DB, error) {
	d := &DB{timeout: o.Timeout}
	if capi.Open(":memory:", &d.db) != capi.StateSuccess || capi.Connect(d.db, &d.conn) != capi.StateSuccess {
		return nil, errors.New("cannot start DuckDB")
	}
	settings := "set autoinstall_known_extensions = false; set TimeZone = 'UTC';"
	if o.Threads > 0 {
		settings += fmt.Sprintf("set threads = %d;", o.Threads)
	}
	if o.MemoryBytes > 0 {
		settings += fmt.Sprintf("set memory_limit = '%dB';", o.MemoryBytes)
	}
	if o.TempDir != "" {
		settings += "set temp_directory = " + Quote(o.TempDir)
	}
	if err := d.Exec(settings); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Close releases the connection and its attached files.
func (d *DB) Close() {
	capi.Disconnect(&d.conn)
	capi.Close(&d.db)
}

// Exec runs statements. A query's whole result is materialized, then dropped.
func (d *DB) Exec(sql string) error {
	if d.timeout > 0 {
		defer time.AfterFunc(d.timeout, func() { capi.Interrupt(d.conn) }).Stop()
	}
	var result capi.Result
	defer capi.DestroyResult(&result)
	if capi.Query(d.conn, sql, &result) != capi.StateSuccess {
		return fmt.Errorf("DuckDB: %s", capi.ResultError(&result))
	}
	return nil
}

// WriteCSV writes a query's result, with a header, to a file.
func (d *DB) WriteCSV(query, path string) error {
	return d.Exec(CopyToCSV(query, path))
}

// CopyToCSV is the statement that WriteCSV runs.
func CopyToCSV(query, path string) string {
	return fmt.Sprintf("copy (%s\n) to %s (format csv, header, use_tmp_file false)", strings.TrimRight(query, "; \n"), Quote(path))
}

// Tolerances gives, for each column of a query, the relative error within
// which two engines' values agree. It is zero for all types but the floats.
func (d *DB) Tolerances(query string) ([]float64, error) {
	var stmt capi.PreparedStatement
	defer capi.DestroyPrepare(&stmt)
	if capi.Prepare(d.conn, query, &stmt) != capi.StateSuccess {
		return nil, fmt.Errorf("DuckDB: %s", capi.PrepareError(stmt))
	}
	tolerances := make([]float64, capi.PreparedStatementColumnCount(stmt))
	for i := range tolerances {
		switch capi.PreparedStatementColumnType(stmt, capi.IdxT(i)) {
		case capi.TypeFloat:
			tolerances[i] = 1e-6
		case capi.TypeDouble:
			tolerances[i] = 1e-9
		}
	}
	return tolerances, nil
}

// Quote spells text as a SQL string.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
