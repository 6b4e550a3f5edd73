package colpack

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/colpack/colpack/internal/fault"
)

// The kinds of failure, for errors.Is. The text of each is the Code of its [QueryError].
var (
	ErrSyntax          error = fault.Syntax          // the text is not SQL
	ErrUnsupported     error = fault.Unsupported     // valid SQL, or a valid file, that colpack cannot take
	ErrInvalidQuery    error = fault.InvalidQuery    // such as an aggregate in WHERE
	ErrInvalidArgument error = fault.InvalidArgument // a wrong option or parameter
	ErrUnknownColumn   error = fault.UnknownColumn
	ErrUnknownFunction error = fault.UnknownFunction
	ErrUnknownDataset  error = fault.UnknownDataset // a table that does not exist, or a closed DB
	ErrTypeMismatch    error = fault.TypeMismatch
	ErrOverflow        error = fault.Overflow
	ErrBadValue        error = fault.BadValue    // a value that a cast or function cannot take
	ErrBadInput        error = fault.BadInput    // a source file that is broken or ambiguous
	ErrFalseClaim      error = fault.FalseClaim  // a JoinMethod that the rows do not bear out
	ErrCorrupt         error = fault.Corrupt     // a damaged dataset
	ErrNewerFormat     error = fault.NewerFormat // a dataset from a later release
	ErrExists          error = fault.Exists      // a target that would be overwritten
	ErrConflict        error = fault.Conflict    // with another writer
	ErrDenied          error = fault.Denied      // SQL that needs Options.TrustSQL
	ErrOutOfMemory     error = fault.OutOfMemory // the budget is too small even with spilling
	ErrSpillFailed     error = fault.SpillFailed // the disk is full, or Options.MaxSpill is reached
	ErrOverLimit       error = fault.OverLimit   // input past a documented limit
	ErrInternal        error = fault.Internal    // a fault in colpack
)

// QueryError is a failure of colpack's own, as opposed to one of the context or the file system.
type QueryError struct {
	// Code is stable, such as "unknown_column".
	Code    string
	Message string

	// Step is the index of the frame's step that failed, where 0 is its source. It is -1 outside a
	// chain of steps, and where the whole query ran out of memory or disk.
	Step int

	// SQL is the text that holds the fault, and Offset its place there in bytes. Line and Column
	// count from 1, the latter in characters. All are zero where the fault has no place.
	SQL                  string
	Offset, Line, Column int

	// Input is the row of a file that holds the fault, or of a long row the part around the fault,
	// and InputOffset the place there in bytes. Input is empty where no one row is to blame.
	Input       string
	InputOffset int

	cause error
}

func (e *QueryError) Error() string {
	message := e.Message
	if e.Line > 0 {
		message = fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, message)
	}
	if e.Step > 0 {
		message = fmt.Sprintf("step %d: %s", e.Step, message)
	}
	return message
}

// Unwrap gives the kind of failure, and whatever caused it.
func (e *QueryError) Unwrap() error { return e.cause }

// public turns a fault into a QueryError, placed in text.
func public(err error, text string) error {
	f, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return err
	}
	e := &QueryError{Code: string(f.Code), Message: err.Error(), Step: -1, cause: err}
	if step, ok := errors.AsType[*fault.StepError](err); ok && step.Step != fault.NoStep {
		e.Step, text = step.Step, step.Text
	}
	if quoted, ok := errors.AsType[*fault.QuotedError](err); ok {
		e.Input, e.InputOffset = quoted.Row, quoted.Offset
	}
	if text != "" && f.Position >= 0 && f.Position <= len(text) {
		before := text[:f.Position]
		e.SQL, e.Offset, e.Line = text, f.Position, strings.Count(before, "\n")+1
		e.Column = utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	}
	return e
}
