// Package tuning holds the switches that change how a query runs and never
// what it gives. Tests flip them and expect equal answers.
package tuning

// Settings is a set of switches. The zero value is what users get.
type Settings struct {
	NoOptimizer bool // apply only the rewrites without which a plan cannot run
	NoPruning   bool // ignore zone maps and the filters that a running query finds
	ForceSpill  bool // behave as if memory were always short
	BatchRows   int  // the most rows in a scanned batch, when not zero
}
