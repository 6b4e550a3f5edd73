package frame

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/engine/aggregate"
	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/types"
)

// Hash is the SHA-256 of the values in a *Chain or an Expr, whatever their
// spelling. Of the sources, only SQL has values: any other is data.
func Hash(of any) string {
	h := hasher{Hash: sha256.New()}
	h.write(reflect.ValueOf(of))
	return hex.EncodeToString(h.Sum(nil))
}

// hasher walks steps and syntax by reflection, so that no field can be forgotten.
type hasher struct {
	hash.Hash
	params map[string]types.Value
	bare   bool // a parameter may be written as a column is
}

func (h hasher) word(format string, args ...any) { fmt.Fprintf(h, format+";", args...) }

func (h hasher) write(v reflect.Value) {
	if kind := v.Kind(); (kind == reflect.Pointer || kind == reflect.Interface) && v.IsNil() {
		h.word("nil")
		return
	}
	switch {
	case h.writeCanonical(v.Interface()):
	case v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface:
		h.write(v.Elem())
	case v.Kind() == reflect.Struct:
		h.word("%s", v.Type().Name())
		for i := range v.NumField() {
			h.write(v.Field(i))
		}
	case v.Kind() == reflect.Slice:
		h.word("[%d]", v.Len())
		for i := range v.Len() {
			h.write(v.Index(i))
		}
	default:
		h.word("%#v", v.Interface())
	}
}

// writeCanonical writes the things that have several spellings, and reports whether x is one.
func (h hasher) writeCanonical(x any) bool {
	switch x := x.(type) {
	case sql.Pos:
	case sql.Ident:
		h.word("%q", x.Name)
	case *Chain:
		for _, link := range x.links() {
			if q, ok := link.source.(engine.SQL); ok {
				hasher{h.Hash, q.Params, false}.write(reflect.ValueOf(q.Query))
			} else if link.step != nil {
				h.write(reflect.ValueOf(link.step))
			}
		}
		h.word("end")
	case Expr:
		h.word("%q %t %t", x.Alias, x.Descending, x.NullsFirst)
		hasher{h.Hash, x.Params, true}.write(reflect.ValueOf(&x.Node))
	case *sql.Column, *sql.Param, *sql.Constant:
		if value, ok := h.valueOf(x); ok {
			h.constant(value)
		} else {
			h.word("column %q", dotted(x.(*sql.Column)))
		}
	case *sql.Literal:
		h.literal(x)
	case *sql.Subquery:
		h.word("subquery %t", x.Exists)
		h.write(reflect.ValueOf(x.Query))
	case *sql.Call:
		call := *x
		call.Name = function.UsualName(aggregate.UsualName(x.Name))
		if len(x.Args) == 1 && x.Name == "count" && sql.Format(x.Args[0]) == "*" {
			call.Args = nil
		}
		h.write(reflect.ValueOf(call))
	case *sql.Member:
		return h.writeAsIn(x)
	case *sql.Type:
		t, err := bind.TypeOf(x)
		if err != nil {
			return false
		}
		h.word("type %s", t)
	case *sql.Logic:
		h.word("logic %t", x.Or)
		h.write(reflect.ValueOf(flattened(x)))
	default:
		return false
	}
	return true
}

// valueOf gives the value of a constant or a parameter.
func (h hasher) valueOf(x any) (types.Value, bool) {
	switch x := x.(type) {
	case *sql.Constant:
		return x.Value, true
	case *sql.Column:
		value, ok := h.params[dotted(x)]
		return value, ok && h.bare
	case *sql.Param:
		names := slices.Sorted(maps.Keys(h.params))
		if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, x.Name) }); i >= 0 && !slices.Contains(names, x.Name) {
			return h.params[names[i]], true
		}
		return h.params[x.Name], true
	}
	return types.Value{}, false
}

// writeAsIn writes x IN a constant list as x IN (items), and reports whether m is that. The list's
// NULLs are passed over, as the binder does.
func (h hasher) writeAsIn(m *sql.Member) bool {
	list, ok := h.valueOf(m.Of)
	if !ok || !list.Valid || list.Type.Kind != types.KindList {
		return false
	}
	in := &sql.In{X: m.X}
	for _, item := range list.Items {
		if item.Valid {
			in.List = append(in.List, &sql.Constant{Value: item})
		}
	}
	h.write(reflect.ValueOf(in))
	return true
}

func flattened(l *sql.Logic) (terms []sql.Expr) {
	for _, arg := range l.Args {
		if inner, ok := arg.(*sql.Logic); ok && inner.Or == l.Or {
			terms = append(terms, flattened(inner)...)
		} else {
			terms = append(terms, arg)
		}
	}
	return terms
}

func (h hasher) literal(l *sql.Literal) {
	switch l.Kind {
	case sql.Null:
		h.constant(types.Value{})
	case sql.Bool:
		h.constant(types.BoolOf(l.Text == "true"))
	case sql.String:
		h.constant(types.TextOf(types.String, l.Text))
	default:
		if f, err := strconv.ParseFloat(l.Text, 64); err == nil && strings.ContainsAny(l.Text, "eE") {
			h.constant(types.FloatOf(types.Float64, f))
		} else {
			h.word("number %s", l.Text)
		}
	}
}

func (h hasher) constant(v types.Value) {
	if v.Valid && v.Type.IsNumber() {
		h.word("number %s", v)
	} else {
		h.word("%s %t %q", v.Type, v.Valid, v)
	}
}
