// Package sql turns SQL text, in DuckDB's dialect, into a syntax tree.
//
// The tree is plain data: it knows no table, column or type, and frames build it directly.
// Spellings that mean the same are one node. EXTRACT, POSITION, SUBSTRING, TRIM and AT TIME ZONE
// are calls, and DATE '...' is a cast. Chains of AND, OR and UNION are flat lists, so that a
// tree's depth is bounded by [MaxDepth] however long the text is.
package sql

// MaxDepth is how deeply expressions, and queries, may nest.
const MaxDepth = 1000
