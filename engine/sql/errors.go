package sql

import "github.com/colpack/colpack/internal/fault"

// failure carries the first error up the parser's recursion, as a panic that catch stops.
type failure struct{ err error }

func catch(err *error) {
	switch p := recover().(type) {
	case nil:
	case failure:
		*err = p.err
	default:
		panic(p)
	}
}

func failf(at Pos, format string, args ...any) {
	panic(failure{fault.At(at.ByteOffset(), fault.Syntax, "syntax error: "+format, args...)})
}

func unsupported(at Pos, construct string) {
	panic(failure{fault.At(at.ByteOffset(), fault.Unsupported, "%s is not supported", construct)})
}

// TooDeep is the error for a tree that nests past [MaxDepth].
func TooDeep(at Pos) error {
	return fault.At(at.ByteOffset(), fault.OverLimit, "the query nests more than %d levels deep", MaxDepth)
}

func tooDeep(at Pos) { panic(failure{TooDeep(at)}) }
