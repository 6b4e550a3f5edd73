package sql

import (
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/unwind"
)

func failf(at Pos, format string, args ...any) {
	unwind.Raise(fault.At(at.ByteOffset(), fault.Syntax, "syntax error: "+format, args...))
}

func unsupported(at Pos, construct string) {
	unwind.Raise(fault.At(at.ByteOffset(), fault.Unsupported, "%s is not supported", construct))
}

// TooDeep is the error for a tree that nests past [MaxDepth].
func TooDeep(at Pos) error {
	return fault.At(at.ByteOffset(), fault.OverLimit, "the query nests more than %d levels deep", MaxDepth)
}

func tooDeep(at Pos) { unwind.Raise(TooDeep(at)) }
