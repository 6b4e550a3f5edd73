package dataset

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
	partsFolder     = ".parts"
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

func dataPath(folder, name string) string { return vfs.Join(folder, dataFolder, name) }

// listing is what a dataset's folder holds.
type listing struct {
	entries   []vfs.Entry
	manifests []manifestEntry // oldest first
}

type manifestEntry struct {
	vfs.Entry
	version int64
}

func list(fsys vfs.FS, folder string) (l listing, err error) {
	l.entries, err = fsys.List(folder)
	for _, entry := range l.entries {
		version, err := strconv.ParseInt(strings.TrimSuffix(entry.Name, manifestSuffix), 10, 64)
		if err == nil && entry.Name == manifestName(version) {
			l.manifests = append(l.manifests, manifestEntry{entry, version})
		}
	}
	slices.SortFunc(l.manifests, func(a, b manifestEntry) int { return cmp.Compare(a.version, b.version) })
	return l, err
}

func (l listing) latest() manifestEntry { return l.manifests[len(l.manifests)-1] }

// isVacant reports whether the folder holds nothing, or only what an unfinished
// first commit leaves.
func (l listing) isVacant() bool {
	locked := slices.ContainsFunc(l.entries, func(e vfs.Entry) bool { return e.Name == lockName })
	return !slices.ContainsFunc(l.entries, func(e vfs.Entry) bool {
		return e.Name != lockName && e.Name != rewriteLockName && e.Name != partsFolder && (e.Name != dataFolder || !locked) && !isStageName(e.Name, stagePrefix)
	})
}

func isNoFolder(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Is reports whether path is a dataset, sound or not.
func Is(fsys vfs.FS, path string) (bool, error) {
	l, err := list(fsys, path)
	if isNoFolder(err) {
		return false, nil
	}
	return len(l.manifests) > 0, err
}

// pinLatest pins the newest manifest. It starts from a fresh listing, if there is one.
func pinLatest(fsys vfs.FS, folder string, fresh *listing) (latest manifestEntry, pin io.Closer, err error) {
	for range maxRaces {
		var l listing
		if fresh != nil {
			l, fresh, err = *fresh, nil, nil
		} else {
			l, err = list(fsys, folder)
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return latest, nil, fault.New(fault.UnknownDataset, "there is no dataset at %s", folder)
		case err != nil && !isNoFolder(err):
			return latest, nil, err
		case len(l.manifests) == 0:
			return latest, nil, fault.New(fault.UnknownDataset, "%s is not a dataset: it has no manifest", folder)
		}
		latest = l.latest()
		if pin, err = mediumOf(fsys, folder).pin(vfs.Join(folder, latest.Name)); !errors.Is(err, fs.ErrNotExist) {
			return latest, pin, err
		}
	}
	return latest, nil, fault.New(fault.Conflict, "the newest manifest of %s cannot be locked", folder)
}

func readManifest(fsys vfs.FS, path string) (*Manifest, error) {
	data, err := fsys.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return decodeManifest(path, data)
}

// readLatest gives the newest manifest, and keeps no pin on it.
func readLatest(fsys vfs.FS, folder string) (*Manifest, error) {
	latest, pin, err := pinLatest(fsys, folder, nil)
	if err != nil {
		return nil, err
	}
	defer pin.Close()
	return readManifest(fsys, vfs.Join(folder, latest.Name))
}
