package main

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// evict drops both engines' files from the page cache.
func (c *corpus) evict() error {
	for _, dir := range c.dirs {
		err := eachFile(dir, func(path string, _ int64) error {
			f, err := os.Open(path)
			if err != nil {
				return err
			}
			return errors.Join(f.Sync(), unix.Fadvise(int(f.Fd()), 0, 0, unix.FADV_DONTNEED), f.Close())
		})
		if err != nil {
			return err
		}
	}
	return nil
}
