package files

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/vfs"
)

// appendObjects adds the objects that a path, glob or folder in object storage
// stands for, by the rules for local files. It takes one listing.
func appendObjects(all []string, fsys vfs.FS, pattern, format string) ([]string, error) {
	_, key, _ := strings.Cut(strings.TrimPrefix(pattern, vfs.Scheme), "/")
	wildcard := strings.IndexAny(key, "*?[")
	if key != "" && !strings.HasSuffix(key, "/") {
		// Without the right to list, S3 denies what does not exist.
		if _, err := fsys.StatObject(pattern); err == nil {
			return append(all, pattern), nil
		} else if !errors.Is(err, fs.ErrNotExist) && (wildcard < 0 || !errors.Is(err, fs.ErrPermission)) {
			return nil, err
		}
	}
	prefix := vfs.Clean(pattern) + "/"
	if wildcard >= 0 {
		prefix = pattern[:len(pattern)-len(key)+wildcard]
	}
	folder := prefix[:strings.LastIndexByte(prefix, '/')+1]
	var steps []string
	if wildcard >= 0 {
		steps = stepsOf(vfs.Clean(pattern)[len(folder):])
	}
	for _, step := range steps {
		if _, err := path.Match(step, ""); err != nil {
			return nil, fault.New(fault.InvalidArgument, "%s: %w", pattern, err)
		}
	}
	entries, err := fsys.ListObjects(prefix, true)
	before := len(all)
	for _, e := range entries {
		if name := prefix + e.Name; matchesObject(steps, strings.Split(name[len(folder):], "/"), format) {
			all = append(all, name)
		}
	}
	sortPaths(all[before:])
	return all, err
}

// stepsOf cuts a glob at its slashes, and gives ** a step of its own.
func stepsOf(pattern string) (steps []string) {
	for step := range strings.SplitSeq(pattern, "/") {
		if rest, deep := strings.CutPrefix(step, "**"); deep && rest != "" {
			steps, step = append(steps, "**"), "*"+rest
		}
		steps = append(steps, step)
	}
	return steps
}

// matchesObject reports whether the steps match names, or match a folder of
// which names go on to a file of the format.
func matchesObject(steps, names []string, format string) bool {
	switch {
	case len(names) == 0:
		return len(steps) == 0
	case len(steps) == 0:
		return !slices.ContainsFunc(names, isAside) && isOfFormat(names[len(names)-1], format)
	case steps[0] == "**":
		return matchesObject(steps[1:], names, format) || len(names) > 1 && !isAside(names[0]) && matchesObject(steps, names[1:], format)
	}
	matches, _ := path.Match(steps[0], names[0])
	hidden := strings.HasPrefix(names[0], ".") && !strings.HasPrefix(steps[0], ".")
	return matches && !hidden && matchesObject(steps[1:], names[1:], format)
}
