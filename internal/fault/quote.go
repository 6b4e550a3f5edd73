package fault

import "strings"

// QuotedError is a failure with the row of a file that caused it.
type QuotedError struct {
	error
	Row    string // of a long row, the part around the place
	Offset int    // the place in Row, in bytes
}

// Quote attaches to err a copy of the text around an offset in a row.
func Quote(err error, row string, offset int) error {
	const keptBytes = 1024
	offset = min(max(offset, 0), len(row))
	start, end := max(offset-keptBytes, 0), min(offset+keptBytes, len(row))
	return &QuotedError{err, strings.Clone(row[start:end]), offset - start}
}

// Unwrap gives the failure itself.
func (e *QuotedError) Unwrap() error { return e.error }
