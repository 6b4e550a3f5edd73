//go:build !linux

package main

import "errors"

func (c *corpus) evict() error {
	return errors.New("--cold needs Linux")
}
