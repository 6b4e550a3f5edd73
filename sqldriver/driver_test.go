package sqldriver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime"
	"testing"

	"github.com/colpack/colpack"
	"github.com/colpack/colpack/sqldriver"
)

func Example() {
	engine, _ := colpack.Open(colpack.Options{})
	defer engine.Close()
	db := sql.OpenDB(sqldriver.NewConnector(engine))
	defer db.Close()

	var total float64
	err := db.QueryRow("select sum(range) * 1.5 from range($n)", sql.Named("n", 4)).Scan(&total)
	fmt.Println(total, err)
	// Output: 9 <nil>
}

func TestPreparedTypesAndCancellation(t *testing.T) {
	db, err := sql.Open("colpack", t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Prepare("selec"); !errors.Is(err, colpack.ErrSyntax) {
		t.Errorf("bad syntax gave %v", err)
	}
	statement, err := db.Prepare("select 1.25 as d, range from range(?)")
	if err != nil {
		t.Fatal(err)
	}
	defer statement.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rows, err := statement.QueryContext(ctx, int64(1e12))
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	columns, _ := rows.ColumnTypes()
	if p, s, _ := columns[0].DecimalSize(); p != 3 || s != 2 || columns[1].ScanType().Name() != "int64" {
		t.Errorf("the types are DECIMAL(%d,%d) and %v", p, s, columns[1].ScanType())
	}
	for rows.Next() {
		cancel()
	}
	if !errors.Is(rows.Err(), context.Canceled) {
		t.Errorf("cancelling gave %v", rows.Err())
	}
}

func TestRowsOfALockedThreadCloseElsewhere(t *testing.T) {
	db, err := sql.Open("colpack", "")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	rows, err := db.Query("from range(1000000000000)")
	if err != nil || rows.Err() != nil {
		t.Fatal(err)
	}
	closed := make(chan error)
	go func() { closed <- rows.Close() }()
	if err := <-closed; err != nil {
		t.Error(err)
	}
}
