// Package fault is the one error type that colpack reports: a stable code, a
// message for people, and the place in the query where there is one.
package fault

import (
	"errors"
	"fmt"
)

// Code names a kind of failure. It is an error itself, so that
// errors.Is(err, fault.Corrupt) asks for the kind.
type Code string

// The codes are promised to callers.
const (
	Syntax          Code = "syntax"
	Unsupported     Code = "unsupported"
	InvalidQuery    Code = "invalid_query"
	InvalidArgument Code = "invalid_argument"
	UnknownColumn   Code = "unknown_column"
	UnknownFunction Code = "unknown_function"
	UnknownDataset  Code = "unknown_dataset"
	TypeMismatch    Code = "type_mismatch"
	Overflow        Code = "overflow"
	BadValue        Code = "bad_value" // a value that a cast or function cannot take
	BadInput        Code = "bad_input" // a source file that is broken or ambiguous
	FalseClaim      Code = "false_claim"
	Corrupt         Code = "corrupt"
	NewerFormat     Code = "newer_format"
	Exists          Code = "exists"
	Conflict        Code = "conflict"
	Denied          Code = "denied"
	OutOfMemory     Code = "out_of_memory"
	SpillFailed     Code = "spill_failed"
	OverLimit       Code = "over_limit"
	Internal        Code = "internal"
)

func (c Code) Error() string { return string(c) }

// NoPosition is the position of an error that belongs to no place in a query.
const NoPosition = -1

// Error is a failure with a code.
type Error struct {
	Code     Code
	Position int // a byte offset in the query's text, or NoPosition
	cause    error
}

// New formats an error as fmt.Errorf does, %w included.
func New(code Code, format string, args ...any) error {
	return At(NoPosition, code, format, args...)
}

// At is New for a place in the query's text.
func At(position int, code Code, format string, args ...any) error {
	return &Error{Code: code, Position: position, cause: fmt.Errorf(format, args...)}
}

// Locate gives err a position, unless it has one or is not an *Error.
func Locate(err error, position int) error {
	if e, ok := errors.AsType[*Error](err); ok && e.Position == NoPosition {
		return &Error{Code: e.Code, Position: position, cause: err}
	}
	return err
}

func (e *Error) Error() string { return e.cause.Error() }

// Unwrap exposes the code and whatever the message wrapped.
func (e *Error) Unwrap() []error { return []error{e.Code, e.cause} }

// Recover turns a panic into *err. Defer it at the top of every goroutine that
// runs a query, so that no panic reaches the caller's program.
func Recover(err *error) {
	switch p := recover().(type) {
	case nil:
	case interface{ Addr() uintptr }:
		*err = New(Corrupt, "a mapped file was cut short or became unreadable: %v", p)
	default:
		*err = New(Internal, "internal error in %s: %v", panicSite(), p)
	}
}
