//go:build !amd64 || noasm

package kernels

func supportedLevel() int { return levelNone }
