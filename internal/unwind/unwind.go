// Package unwind carries an error up through code that is too deep or too hot to
// return one at every step: a parser's recursion, or the loop of a kernel. It is
// a panic, so each entry to such code defers Catch.
package unwind

type raised struct{ err error }

// Raise ends every call up to the nearest Catch, unless err is nil.
func Raise(err error) {
	if err != nil {
		panic(raised{err})
	}
}

// Must gives value, or raises err.
func Must[T any](value T, err error) T {
	Raise(err)
	return value
}

// Catch sets *err to what was raised, and lets any other panic go on. It must be deferred.
func Catch(err *error) {
	switch p := recover().(type) {
	case nil:
	case raised:
		*err = p.err
	default:
		panic(p)
	}
}
