//go:build unix && !linux

package spill

var createUnnamed = createAndUnlink
