package main

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/colpack/colpack"
)

// candidate is something that could stand at the cursor.
type candidate struct{ text, group string }

// complete gives the word that ends at the cursor, and what it could become. before is the entry up
// to the cursor.
func (s *shell) complete(ctx context.Context, entry, before string) (typed string, candidates []candidate) {
	offer := func(group string, texts []string) {
		for _, text := range texts {
			// What the terminal would obey cannot be put on the line.
			if strings.HasPrefix(strings.ToLower(text), strings.ToLower(typed)) && colpack.Printable(text) == text {
				candidates = append(candidates, candidate{text, group})
			}
		}
	}
	switch start := strings.LastIndexFunc(before, isBetweenWords); {
	case isDotCommand(before) && !strings.Contains(before, " "):
		typed = before
		for _, c := range s.dotCommands() {
			offer("commands", []string{c.name})
		}
		return typed, candidates
	case strings.Count(before, "'")%2 == 1:
		typed = before[strings.LastIndexByte(before, '\'')+1:]
		offer("files", pathsLike(typed))
		return typed, candidates
	case strings.Count(before, `"`)%2 == 1:
		typed = before[strings.LastIndexByte(before, '"'):]
	default:
		typed = strings.TrimLeftFunc(before[max(start, 0):], isBetweenWords)
	}

	tables := s.tableNames(ctx)
	earlier := strings.Fields(strings.ToLower(strings.TrimSuffix(before, typed)))
	offer("tables", spelled(tables))
	if len(earlier) > 0 && slices.Contains([]string{"from", "join", "into", "describe", ".schema"}, earlier[len(earlier)-1]) {
		return typed, candidates
	}
	offer("columns", spelled(s.columnNames(ctx, entry, tables)))
	if typed != "" {
		offer("keywords", colpack.Keywords())
		offer("functions", slices.DeleteFunc(colpack.Functions(), func(name string) bool { return slices.Contains(colpack.Keywords(), name) }))
	}
	return typed, candidates
}

func isBetweenWords(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// spelled puts in quotes the names that need them.
func spelled(names []string) []string {
	texts, keywords := slices.Clone(names), colpack.Keywords()
	for i, name := range names {
		if name == "" || unicode.IsDigit(rune(name[0])) || strings.ContainsFunc(name, isBetweenWords) || slices.Contains(keywords, strings.ToLower(name)) {
			texts[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
		}
	}
	return texts
}

// The helpers below offer nothing where they fail: the statement will report the failure.

func (s *shell) tableNames(ctx context.Context) (names []string) {
	for row, err := range s.db.SQL("show tables").Rows(ctx) {
		if name, ok := row.Text(0); ok && err == nil {
			names = append(names, name)
		}
	}
	return names
}

// columnNames lists the columns of the tables and files that the entry names, or else of all tables.
func (s *shell) columnNames(ctx context.Context, entry string, tables []string) (names []string) {
	var frames []*colpack.Frame
	for _, match := range regexp.MustCompile(`(?i)\b(?:from|join)\s+'([^']+)'`).FindAllStringSubmatch(entry, -1) {
		frames = append(frames, s.db.FileWith(colpack.ReadOptions{Sample: true}, match[1]))
	}
	words := func(text string) string {
		return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), isBetweenWords), " ") + " "
	}
	written := words(entry)
	named := slices.DeleteFunc(slices.Clone(tables), func(table string) bool { return !strings.Contains(written, words(table)) })
	if len(named)+len(frames) == 0 {
		named = tables
	}
	for _, table := range named {
		if sampled, ok := s.tables.samples[table]; ok {
			frames = append(frames, sampled)
		} else {
			frames = append(frames, s.db.Table(table))
		}
	}
	for _, frame := range frames {
		columns, _ := frame.Columns(ctx)
		for _, c := range columns {
			names = append(names, c.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func pathsLike(typed string) (paths []string) {
	folder, start := filepath.Split(typed)
	entries, _ := os.ReadDir(filepath.Clean(folder))
	for _, entry := range entries {
		switch path := folder + strings.ReplaceAll(entry.Name(), "'", "''"); {
		case strings.HasPrefix(entry.Name(), ".") && start == "":
		case entry.IsDir() && filepath.Ext(path) != ".colpack":
			paths = append(paths, path+"/")
		default:
			paths = append(paths, path+"'")
		}
	}
	return paths
}
