//go:build !linux

package main

// dropIdleCode needs Linux's /proc.
func dropIdleCode() {}
