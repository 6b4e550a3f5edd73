package colpack

import (
	"reflect"
	"strings"
)

// RegisterFunc makes a Go function a scalar function, for SQL and for [Call]. It works on a batch:
//
//	func(out, miles, hours []float64) error
//
// fills its first slice from the others, which have the same length. Their elements are as a
// struct's fields may be. A row with a NULL argument is NULL without being passed. The function
// must give equal results for equal arguments, and be safe for many goroutines.
//
// A query that the function runs on its own goroutine never waits for memory, which the calling
// query may hold: it makes do with what is spare, or is [ErrOutOfMemory].
func (db *DB) RegisterFunc(name string, fn any) error {
	if err := db.checkOpen(); err != nil {
		return err
	}
	if name == "" {
		return invalid("a function's name cannot be empty")
	}
	call, err := boxing.NewCall(strings.ToLower(name), reflect.ValueOf(fn))
	if err == nil {
		err = db.engine.RegisterFunction(call)
	}
	return public(err, "")
}
