//go:build !unix

package vfs

// A mapping whose pages cannot be given back would break the memory limit, so
// here files are always read into buffers.
const canDropPages = false

func dropPages([]byte) {}
