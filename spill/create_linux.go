package spill

import (
	"os"

	"golang.org/x/sys/unix"
)

// createUnnamed makes a private file that never has a name, so that not even
// kill -9 leaves it behind.
func createUnnamed(folder string) (*os.File, error) {
	if f, err := os.OpenFile(folder, os.O_RDWR|unix.O_TMPFILE, 0o600); err == nil {
		return f, nil
	}
	return createAndUnlink(folder) // not every file system has O_TMPFILE
}
