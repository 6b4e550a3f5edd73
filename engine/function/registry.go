package function

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// A resolver makes the call for some arguments. It gives neither a call nor an
// error if it does not take arguments of those types.
type resolver func(args []Argument) (*Call, error)

// definition is a function as the binder and the manual know it.
type definition struct {
	names   string // the usual name and then its aliases, between spaces
	params  string // as the manual shows them
	summary string
	resolve resolver
}

// topic is a section of the manual.
type topic struct {
	title     string
	functions []definition
}

func topics() []topic {
	return []topic{
		{"Operators", operators()},
		{"Numbers", numberFunctions()},
		{"Text", textFunctions()},
		{"Patterns", patternFunctions()},
		{"Dates and times", timeFunctions()},
		{"Parts of dates and times", partFunctions()},
		{"Intervals", intervalFunctions()},
		{"Lists", listFunctions()},
		{"Structs and maps", recordFunctions()},
		{"Hashes and encodings", encodingFunctions()},
		{"Any type", generalFunctions()},
	}
}

// registry has each function under each of its names.
var registry = sync.OnceValue(func() map[string]*definition {
	byName := map[string]*definition{}
	for _, t := range topics() {
		for i, d := range t.functions {
			for name := range strings.FieldsSeq(d.names) {
				byName[name] = &t.functions[i]
			}
		}
	}
	return byName
})

// isOperator is false for a call that has no name yet, as when its bounds are worked out.
func isOperator(name string) bool { return name != "" && (name[0] < 'a' || name[0] > 'z') }

// Names lists the functions that have a name, aliases included, in order.
func Names() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(registry())), isOperator)
}

// UsualName gives the function that a lower-case alias stands for, and any other name as it is.
func UsualName(name string) string {
	if d := registry()[name]; d != nil {
		name, _, _ = strings.Cut(d.names, " ")
	}
	return name
}

// Resolve finds the function or operator for a name in lower case and some
// arguments.
func Resolve(name string, args []Argument) (*Call, error) {
	d := registry()[name]
	if d == nil {
		return nil, fault.New(fault.UnknownFunction, "there is no function %q", name)
	}
	found, err := d.resolve(args)
	if err != nil {
		return nil, err
	}
	if found == nil {
		return nil, d.mismatch(name, args)
	}
	c := *found
	c.Name, _, _ = strings.Cut(d.names, " ")
	return &c, nil
}

func (d *definition) mismatch(name string, args []Argument) error {
	given := make([]string, len(args))
	for i, arg := range args {
		given[i] = arg.Type.String()
	}
	if isOperator(name) {
		return fault.New(fault.TypeMismatch, "the operator %s does not take %s; add a cast", name, strings.Join(given, " and "))
	}
	return fault.New(fault.TypeMismatch, "%s does not take (%s); it is called as %s(%s)", name, strings.Join(given, ", "), name, d.params)
}

// overloads resolves to the call that the arguments fit best, or the first of
// those that fit equally.
func overloads(calls ...*Call) resolver {
	return func(args []Argument) (best *Call, _ error) {
		least := math.MaxInt
		for _, c := range calls {
			if cost, ok := fit(args, c.Params...); ok && cost < least {
				best, least = c, cost
			}
		}
		return best, nil
	}
}

// either resolves by the first resolver that takes the arguments.
func either(resolvers ...resolver) resolver {
	return func(args []Argument) (*Call, error) {
		for _, resolve := range resolvers {
			if c, err := resolve(args); c != nil || err != nil {
				return c, err
			}
		}
		return nil, nil
	}
}

// fit says whether the arguments convert to params without a written cast, and
// how far they are from them.
func fit(args []Argument, params ...types.Type) (cost int, ok bool) {
	if len(args) != len(params) {
		return 0, false
	}
	for i, arg := range args {
		c, ok := implicitCost(arg, params[i])
		if !ok {
			return 0, false
		}
		cost += c
	}
	return cost, true
}

func fits(args []Argument, params ...types.Type) bool {
	_, ok := fit(args, params...)
	return ok
}

func implicitCost(arg Argument, to types.Type) (cost int, ok bool) {
	switch from := arg.Type; {
	case from.Equal(to):
		return 0, true
	case from == types.Null:
		return 1, true
	case arg.isStringLiteral():
		return 20, !to.IsNested()
	case from.Kind == types.KindCategorical:
		return 1, to == types.String
	case from.IsInteger() && to.IsInteger():
		if extentOfType(to).covers(extentOfType(from)) {
			return 1, true
		}
		return 12, true // checked as it runs
	case from.IsNumber():
		return 10, to == types.Float64
	case from == types.Date, from.Kind == types.KindTimestamp && !from.Zoned:
		if to.Zoned {
			return 3, true
		}
		return 2, to.Kind == types.KindTimestamp
	}
	return 2, arg.Type.Zoned && to.Zoned
}

func (a Argument) isStringLiteral() bool { return a.Literal && a.Type == types.String }

// text gives the value of a constant string that is not NULL.
func (a Argument) text() (string, bool) {
	if a.Constant == nil || !a.Constant.Valid || a.Type != types.String {
		return "", false
	}
	return a.Constant.Text, true
}

// integer gives the value of a constant integer that is not NULL.
func (a Argument) integer() (int64, bool) {
	if a.Constant == nil || !a.Constant.Valid || !a.Type.IsInteger() {
		return 0, false
	}
	return a.Constant.Int.Int64(), a.Constant.Int.IsInt64()
}

func (a Argument) isNull() bool {
	return a.Type == types.Null || a.Constant != nil && !a.Constant.Valid
}

func typesOf(args []Argument) []types.Type {
	list := make([]types.Type, len(args))
	for i, arg := range args {
		list[i] = arg.Type
	}
	return list
}

func repeated(t types.Type, n int) []types.Type { return slices.Repeat([]types.Type{t}, n) }
