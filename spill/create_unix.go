//go:build unix

package spill

import (
	"errors"
	"os"
)

func createAndUnlink(folder string) (*os.File, error) {
	f, err := os.CreateTemp(folder, "colpack-spill-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(f.Name()); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}
