package bind

import (
	"slices"

	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// FunctionCatalog is a Catalog that also has functions of the caller's own.
type FunctionCatalog interface {
	Catalog
	Functions() []*function.Call
}

// FunctionNames lists the built-in functions of every kind.
func FunctionNames() []string {
	return slices.Concat(function.Names(), windowAndAggregateNames(), specialForms)
}

// registered resolves a function that is not built in.
func (b *binder) registered(name string, args []function.Argument) (*function.Call, error) {
	known := FunctionNames()
	if catalog, ok := b.Catalog.(FunctionCatalog); ok {
		for _, c := range catalog.Functions() {
			if c.Name != name {
				known = append(known, c.Name)
			} else if slices.EqualFunc(args, c.Params, fitsParameter) {
				return c, nil
			} else {
				return nil, fault.New(fault.TypeMismatch, "%s takes arguments of the types %v", name, c.Params)
			}
		}
	}
	return nil, Unknown(fault.UnknownFunction, "function", name, known)
}

// fitsParameter allows the casts that keep a value, or fail where they cannot.
func fitsParameter(arg function.Argument, param types.Type) bool {
	switch t := arg.Type; {
	case t.Equal(param) || t == types.Null:
		return true
	case param.IsInteger():
		return t.IsInteger()
	case param.IsNumber():
		return t.IsNumber()
	case param.Kind == types.KindTimestamp:
		return t.Kind == types.KindTimestamp || t == types.Date
	case param.Kind == types.KindList && t.Kind == types.KindList:
		return fitsParameter(function.Argument{Type: t.Element()}, param.Element())
	}
	return param == types.String && arg.Type.Kind == types.KindCategorical
}
