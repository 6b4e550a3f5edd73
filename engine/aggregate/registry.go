package aggregate

import (
	"maps"
	"slices"
	"strings"

	"github.com/colpack/colpack/engine/function"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

// definition is one aggregate function.
type definition struct {
	aliases []string
	usage   string
	// signature gives the parameter and result types, or false.
	signature func(args []function.Argument) (params []types.Type, result types.Type, ok bool)
	// start makes the accumulator. It is nil for a holistic aggregate.
	start   func(Spec, limits) accumulator
	ordered bool
	// carriesNulls is how many leading arguments may be NULL in a row that counts.
	carriesNulls int
}

var registry = map[string]definition{
	"count":                 {usage: "count(*) or count(x)", signature: counting, start: startCount},
	"approx_count_distinct": {usage: "approx_count_distinct(x)", signature: counting, start: startSketch},
	"count_if":              {aliases: []string{"countif"}, usage: "count_if(condition)", signature: taking(types.HugeInt, types.Bool), start: startSum},
	"sum":                   {aliases: []string{"fsum"}, usage: "sum(number)", signature: summing, start: startSum},
	"avg":                   {aliases: []string{"mean"}, usage: "avg(number or interval)", signature: averaging, start: startAverage},
	"min":                   {usage: "min(x)", signature: choosing(1), start: startExtreme(false)},
	"max":                   {usage: "max(x)", signature: choosing(1), start: startExtreme(true)},
	"bool_and":              {aliases: []string{"every"}, usage: "bool_and(condition)", signature: taking(types.Bool, types.Bool), start: startExtreme(false)},
	"bool_or":               {usage: "bool_or(condition)", signature: taking(types.Bool, types.Bool), start: startExtreme(true)},
	"arg_min":               {aliases: []string{"argmin", "min_by"}, usage: "arg_min(x, key)", signature: choosing(2), start: startPick(byLastArgument, false)},
	"arg_max":               {aliases: []string{"argmax", "max_by"}, usage: "arg_max(x, key)", signature: choosing(2), start: startPick(byLastArgument, true)},
	"first":                 {aliases: []string{"arbitrary"}, usage: "first(x)", signature: carrying, start: startPick(byPosition, false), ordered: true, carriesNulls: 1},
	"last":                  {usage: "last(x)", signature: carrying, start: startPick(byPosition, true), ordered: true, carriesNulls: 1},
	"any_value":             {usage: "any_value(x)", signature: carrying, start: startPick(byPosition, false), ordered: true},

	"var_samp":    {aliases: []string{"variance", "var"}, usage: "var_samp(number)", signature: ofFloats(1), start: startMoments(sampleCovariance)},
	"var_pop":     {usage: "var_pop(number)", signature: ofFloats(1), start: startMoments(populationCovariance)},
	"stddev_samp": {aliases: []string{"stddev", "std"}, usage: "stddev_samp(number)", signature: ofFloats(1), start: startMoments(rootOf(sampleCovariance))},
	"stddev_pop":  {usage: "stddev_pop(number)", signature: ofFloats(1), start: startMoments(rootOf(populationCovariance))},
	"covar_samp":  {usage: "covar_samp(y, x)", signature: ofFloats(2), start: startMoments(sampleCovariance)},
	"covar_pop":   {usage: "covar_pop(y, x)", signature: ofFloats(2), start: startMoments(populationCovariance)},
	"corr":        {usage: "corr(y, x)", signature: ofFloats(2), start: startMoments(correlation)},

	"median":        {usage: "median(x)", signature: median},
	"quantile_cont": {usage: "quantile_cont(x, fraction or list of them)", signature: quantile(true)},
	"quantile_disc": {aliases: []string{"quantile"}, usage: "quantile_disc(x, fraction or list of them)", signature: quantile(false)},
	"mode":          {usage: "mode(x)", signature: choosing(1)},
	"string_agg":    {aliases: []string{"group_concat", "listagg"}, usage: "string_agg(text [, constant separator])", signature: joining, ordered: true},
	"list":          {aliases: []string{"array_agg"}, usage: "list(x)", signature: listing, ordered: true},
}

// Names lists every name and alias, sorted.
func Names() []string {
	names := slices.Collect(maps.Keys(registry))
	for _, d := range registry {
		names = append(names, d.aliases...)
	}
	slices.Sort(names)
	return names
}

// UsualName gives the aggregate that a lower-case alias stands for, and any other name as it is.
func UsualName(name string) string {
	for usual, d := range registry {
		if slices.Contains(d.aliases, name) {
			return usual
		}
	}
	return name
}

// Resolve finds the aggregate with a lower-case name or alias, for args.
func Resolve(name string, args []function.Argument) (*Call, error) {
	usual := UsualName(name)
	d, ok := registry[usual]
	if !ok {
		return nil, fault.New(fault.UnknownFunction, "unknown aggregate %q", name)
	}
	params, result, ok := d.signature(args)
	if !ok {
		given := make([]string, len(args))
		for i, a := range args {
			given[i] = a.Type.String()
		}
		return nil, fault.New(fault.TypeMismatch, "%s cannot take (%s); use %s", name, strings.Join(given, ", "), d.usage)
	}
	return &Call{Name: usual, Params: params, Result: result, Ordered: d.ordered, Holistic: d.start == nil}, nil
}
