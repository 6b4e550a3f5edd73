package files

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vfs"
)

// formats lists the names of the formats.
var formats = []string{"csv", "tsv", "json", "jsonl", "lines", "parquet", "arrow"}

var (
	formatOfExtension = map[string]string{
		".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl",
		".parquet": "parquet", ".pq": "parquet", ".arrow": "arrow", ".arrows": "arrow", ".feather": "arrow",
	}
	compressionOfExtension = map[string]string{".gz": "gzip", ".zst": "zstd"}
)

// FormatOf gives what a path's extensions say, or nothing.
func FormatOf(path string) (format, compression string) {
	path = strings.ToLower(path)
	if compression = compressionOfExtension[filepath.Ext(path)]; compression != "" {
		path = strings.TrimSuffix(path, filepath.Ext(path))
	}
	return formatOfExtension[filepath.Ext(path)], compression
}

// Expand lists the files that paths, globs and folders stand for. A folder gives
// all its files of the format, or of any known one if that is empty.
func Expand(fsys vfs.FS, paths []string, format string) (all []string, err error) {
	for _, path := range paths {
		before := len(all)
		if vfs.IsRemote(path) {
			all, err = appendObjects(all, fsys, path, format)
		} else {
			all, err = appendLocal(all, path, format)
		}
		if err != nil {
			return nil, err
		}
		if len(all) == before {
			return nil, fault.New(fault.BadInput, "%s matches no file that can be read as a table", path)
		}
	}
	// Globs that overlap would otherwise double rows.
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(path string) (repeat bool) {
		repeat, seen[vfs.Clean(path)] = seen[vfs.Clean(path)], true
		return repeat
	}), nil
}

func appendLocal(all []string, path, format string) (_ []string, err error) {
	matches := []string{path}
	if _, err := os.Stat(path); err != nil && strings.ContainsAny(path, "*?[") {
		if matches, err = glob(path); err != nil {
			return nil, fault.New(fault.InvalidArgument, "%s: %w", path, err)
		}
	}
	for _, match := range matches {
		if info, statErr := os.Stat(match); match == "-" || statErr != nil || !info.IsDir() {
			all = append(all, match)
		} else if all, err = appendFolder(all, match, format); err != nil {
			return nil, fault.New(fault.BadInput, "%w", err)
		}
	}
	return all, nil
}

// isAside reports a name that tools give to files that are not data, such as _SUCCESS.
func isAside(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// walk visits all that is below a folder and not aside, in order of name.
func walk(folder string, visit func(path string, isFolder bool)) error {
	// The separator makes it follow a folder that is a link.
	root := filepath.Clean(folder) + string(filepath.Separator)
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == root || !isAside(entry.Name()):
			visit(path, entry.IsDir())
		case entry.IsDir():
			return fs.SkipDir
		}
		return nil
	})
}

// isOfFormat reports whether a folder's file is read as the format, or as any if that is empty.
func isOfFormat(path, format string) bool {
	own, _ := FormatOf(path)
	return format == "" && own != "" || format != "" && (own == format || own == "")
}

func appendFolder(all []string, folder, format string) ([]string, error) {
	err := walk(folder, func(path string, isFolder bool) {
		if !isFolder && isOfFormat(path, format) {
			all = append(all, path)
		}
	})
	return all, err
}

// glob is filepath.Glob, with ** for any depth of folders.
func glob(pattern string) (matches []string, err error) {
	above, below, deep := strings.Cut(pattern, "**")
	if !deep {
		matches, err = filepath.Glob(pattern)
		// As in a shell, a wildcard does not match a hidden file.
		return slices.DeleteFunc(matches, func(path string) bool {
			return filepath.Base(path)[0] == '.' && filepath.Base(pattern)[0] != '.'
		}), err
	}
	roots, err := filepath.Glob(filepath.Clean(above))
	if err != nil || below == "" {
		return roots, err
	}
	if !os.IsPathSeparator(below[0]) {
		below = "*" + below
	}
	literal := strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")
	for _, root := range roots {
		var folders []string
		if err := walk(root, func(path string, isFolder bool) {
			if isFolder {
				folders = append(folders, path)
			}
		}); err != nil {
			return nil, err
		}
		for _, folder := range folders {
			found, err := glob(filepath.Join(literal.Replace(folder), below))
			if err != nil {
				return nil, err
			}
			matches = append(matches, found...)
		}
	}
	sortPaths(matches)
	return matches, nil
}

// sortPaths puts paths in the order in which a walk of their folders meets them.
func sortPaths(paths []string) {
	key := func(path string) string { return strings.ReplaceAll(filepath.ToSlash(path), "/", "\x00") }
	slices.SortFunc(paths, func(a, b string) int { return strings.Compare(key(a), key(b)) })
}

// label is a column that a file's path gives.
type label struct {
	name  string
	value types.Value
}

// partitionsOf reads the folders named key=value in a path.
func partitionsOf(path string) (labels []label) {
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(path)), "/") {
		key, text, ok := strings.Cut(folder, "=")
		if !ok || key == "" {
			continue
		}
		if decoded, err := url.PathUnescape(text); err == nil {
			text = decoded
		}
		value := types.TextOf(types.String, strings.ToValidUTF8(text, "\ufffd"))
		for _, t := range []types.Type{types.Int64, types.Date} {
			if typed, ok := types.Parse(t, text); ok && typed.String() == text {
				value = typed
			}
		}
		if text == "__HIVE_DEFAULT_PARTITION__" || text == "NULL" {
			value = types.Value{}
		}
		labels = append(labels, label{key, value})
	}
	return labels
}
