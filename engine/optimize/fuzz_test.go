package optimize

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/colpack/colpack/engine/bind"
	"github.com/colpack/colpack/engine/plan"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/scan"
)

// anyTable has one table under every name, so that the queries of other suites get further.
type anyTable struct {
	catalog
	other scan.Table
}

func (c anyTable) Table(name string) (bind.Source, error) {
	if c.catalog[name] == nil {
		return bind.Source{Table: c.other}, nil
	}
	return c.catalog.Table(name)
}

func (c anyTable) Files(bind.Files) (scan.Table, error) { return c.other, nil }

// suiteInputs gives the input of each case in the test suites that are SQL.
func suiteInputs(t testing.TB) (inputs []string) {
	input := regexp.MustCompile(`(?m)^[a-z].*\n((?:.+\n)+?)----$`)
	for _, pattern := range []string{"testdata/*", "../sql/testdata/*", "../bind/testdata/*", "../../testdata/sql/*"} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			text, _ := os.ReadFile(path) // a folder of failing inputs has none
			for _, match := range input.FindAllSubmatch(text, -1) {
				inputs = append(inputs, string(match[1]))
			}
		}
	}
	if len(inputs) < 100 {
		t.Fatalf("found only %d queries", len(inputs))
	}
	return inputs
}

var tokenPattern = regexp.MustCompile(`(?:'[^']*'|\w+|::|[<>!]=|\S)\s*`)

// splice edits whole tokens, which changed bytes seldom do. Each four bytes of edits put up to
// three tokens of the vocabulary in the place of up to three of the text.
func splice(text string, edits []byte, vocabulary []string) string {
	for ; len(edits) >= 4; edits = edits[4:] {
		tokens := tokenPattern.FindAllString(text, -1)
		at, from := int(edits[0])%(len(tokens)+1), (int(edits[1])<<8|int(edits[2]))%(len(vocabulary)-3)
		added := strings.Join(vocabulary[from:][:edits[3]&3], "")
		text = strings.Join(slices.Replace(tokens, at, min(at+int(edits[3]>>2&3), len(tokens)), " "+added+" "), "")
	}
	return text
}

// FuzzSQL parses, binds and plans any text. That gives a plan which could run, or an error that
// is the query's fault.
func FuzzSQL(f *testing.F) {
	inputs := suiteInputs(f)
	vocabulary := tokenPattern.FindAllString(strings.Join(inputs, " "), -1)
	for _, input := range inputs {
		f.Add(input, []byte(nil))
	}
	tables := anyTable{shop(f), describe(f, 1000, `
		id bigint 1000 0 1 1000
		a int 10 5 -5 5
		b int 100 0 0 99
		k smallint 3 0 1 3
		n bigint 500 1
		x double 900 9
		v decimal(9,2) 900 0 0.00 90.00
		s text 30 2
		d date 365 0 2026-01-01 2026-12-31
		ts timestamp 1000 0
		l int[] 0 0`)}
	f.Fuzz(func(t *testing.T, text string, edits []byte) {
		text = splice(text, edits[:min(len(edits), 16)], vocabulary)
		refused := func(err error) bool {
			e, ok := errors.AsType[*fault.Error](err)
			if err != nil && (!ok || e.Code == fault.Internal || e.Position > len(text) || e.Code == fault.Syntax && e.Position < 0) {
				t.Fatalf("%q gave %v", text, err)
			}
			return err != nil
		}
		t.Logf("%q", text)
		if _, err := sql.Parse(text); refused(err) {
			return
		}
		q, err := sql.ParseQuery(text)
		if refused(err) {
			return
		}
		bound, err := bind.Query(q, bind.Env{Catalog: tables})
		if refused(err) {
			return
		}
		if root, err := Plan(bound.Plan, tuning.Settings{}); !refused(err) {
			plan.Walk(root, func(n plan.Node) {
				if problem := problemOf(n); problem != "" {
					t.Fatalf("%q has a %T that %s", text, n, problem)
				}
			})
			plan.Explain(root, nil)
		}
	})
}
