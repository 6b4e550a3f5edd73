// Package tuning holds the switches that change how a query runs and never
// what it gives. Tests flip them and expect equal answers.
package tuning

import "context"

// Settings is a set of switches. The zero value is what users get.
type Settings struct {
	NoOptimizer bool // apply only the rewrites without which a plan cannot run
	SkipRule    int  // the optimizer's rule to leave out, counted from 1, unless a plan needs it
	NoPruning   bool // ignore zone maps and the filters that a running query finds
	ForceSpill  bool // behave as if memory were always short
	BatchRows   int  // the most rows in a scanned batch, when not zero
}

type key struct{}

// With gives settings to the queries that run under the context.
func With(ctx context.Context, s Settings) context.Context { return context.WithValue(ctx, key{}, s) }

// From gives the context's settings, or else the usual ones.
func From(ctx context.Context, usual Settings) Settings {
	if s, ok := ctx.Value(key{}).(Settings); ok {
		return s
	}
	return usual
}
