package dataset

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
)

// The names in a dataset's folder. Nothing else in it is ever touched.
const (
	manifestSuffix  = ".manifest"
	chunkSuffix     = ".chunks"
	deletedSuffix   = ".deleted"
	rewriteLockName = "rewrite.lock"
	dataFolder      = "data"
	lockName        = "commit.lock"
	stagePrefix     = ".writing-"

	idLetters = 26 // of rand.Text
)

// maxRaces bounds how often a step starts again because others got in between.
const maxRaces = 100

func manifestName(version int64) string { return fmt.Sprintf("%012d%s", version, manifestSuffix) }

func newID() string { return strings.ToLower(rand.Text()[:idLetters]) }

func isID(s string) bool {
	return len(s) == idLetters && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

func hasID(name, suffix string) bool {
	id, ok := strings.CutSuffix(name, suffix)
	return ok && isID(id)
}

func isStageName(name, prefix string) bool {
	id, ok := strings.CutPrefix(name, prefix)
	return ok && isID(id)
}

// versions lists the manifests in a folder, oldest first.
func versions(folder string) ([]int64, error) {
	entries, err := os.ReadDir(folder)
	var found []int64
	for _, entry := range entries {
		version, err := strconv.ParseInt(strings.TrimSuffix(entry.Name(), manifestSuffix), 10, 64)
		if err == nil && entry.Name() == manifestName(version) {
			found = append(found, version)
		}
	}
	slices.Sort(found)
	return found, err
}

// Is reports whether path is a dataset, sound or not.
func Is(path string) bool {
	found, _ := versions(path)
	return len(found) > 0
}

// isVacant reports whether path is a folder that holds nothing, or only what an
// unfinished first commit leaves.
func isVacant(path string) bool {
	entries, err := os.ReadDir(path)
	locked := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == lockName })
	return err == nil && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() != lockName && e.Name() != rewriteLockName && (e.Name() != dataFolder || !locked) && !isStageName(e.Name(), stagePrefix)
	})
}

// lockLatest takes a shared lock on the newest manifest, and gives its path.
func lockLatest(folder string) (string, *vfs.Lock, error) {
	for range maxRaces {
		found, err := versions(folder)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return "", nil, fault.New(fault.UnknownDataset, "there is no dataset at %s", folder)
		case err != nil && !errors.Is(err, syscall.ENOTDIR):
			return "", nil, err
		case len(found) == 0:
			return "", nil, fault.New(fault.UnknownDataset, "%s is not a dataset: it has no manifest", folder)
		}
		path := filepath.Join(folder, manifestName(found[len(found)-1]))
		lock, err := vfs.TryShare(path)
		if lock != nil {
			// A cleaner removes a manifest while it holds the lock.
			if _, err = os.Stat(path); err == nil {
				return path, lock, nil
			}
			err = errors.Join(err, lock.Close())
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", nil, err
		}
	}
	return "", nil, fault.New(fault.Conflict, "the newest manifest of %s cannot be locked", folder)
}

func readManifest(path string) (*Manifest, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return decodeManifest(path, data)
}

// readLatest gives the newest manifest, and keeps no lock on it.
func readLatest(folder string) (*Manifest, error) {
	path, lock, err := lockLatest(folder)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	return readManifest(path)
}
