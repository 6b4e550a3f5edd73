package stage

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine"
	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/tuning"
	"github.com/colpack/colpack/internal/types"
)

// same compares the columns and the rows of two queries.
func (c *cluster) same(t *testing.T, got, want engine.Query) {
	t.Helper()
	describe := func(q engine.Query) string {
		columns, err := c.csv(t.Context(), engine.Description{Of: q})
		check(t, err)
		rows, err := c.csv(t.Context(), q)
		check(t, err)
		return columns + rows
	}
	if got, want := describe(got), describe(want); got != want {
		t.Errorf("got\n%.600s\ninstead of\n%.600s", got, want)
	}
}

func TestRetriesWriteEachRowOnce(t *testing.T) {
	for _, query := range []string{"from a", "from a where id * id = 2"} {
		for _, mode := range []dataset.Mode{dataset.New, dataset.Append} {
			c := newCluster(t, 1<<28, tuning.Settings{})
			c.addSamples(t)
			p, err := c.Plan(t.Context(), Query{SQL: query, Tables: c.tables, Grain: fine})
			check(t, err)
			target := Target{Path: filepath.Join(c.dir, "out.colpack"), Mode: mode, ID: "one"}
			var runs [2][]Part
			for i := range runs {
				check(t, c.runStages(t.Context(), p, func(task Task) error {
					part, err := c.Write(t.Context(), task, target, p.Schema)
					runs[i] = slices.Insert(runs[i], 0, part)
					return err
				}))
			}
			check(t, p.Close())
			if _, err := c.csv(t.Context(), engine.Dataset{Path: target.Path}); !errors.Is(err, fault.UnknownDataset) {
				t.Errorf("before the commit, reading gave %v", err)
			}
			for i, parts := range [][]Part{runs[1], runs[1], runs[0]} {
				result, err := c.Commit(t.Context(), target, parts)
				if check(t, err); result.Repeated != (i > 0) {
					t.Errorf("commit %d gave %+v", i, result)
				}
			}
			c.same(t, engine.Dataset{Path: target.Path}, parse(t, query))
		}
	}
}

func (c *cluster) convert(t *testing.T, conversion Conversion, paths ...string) error {
	shares, err := c.Divide(t.Context(), conversion, paths, Grain{})
	if err != nil {
		return err
	}
	surveys, parts := make([]Survey, len(shares)), []Part(nil)
	for i, share := range shares {
		if surveys[len(shares)-1-i], err = c.Survey(t.Context(), share); err != nil {
			return err
		}
	}
	decision, err := Decide(surveys)
	if err != nil {
		return err
	}
	for _, survey := range surveys {
		part, _, err := c.Convert(t.Context(), survey, decision)
		if err != nil {
			return err
		}
		if part != nil {
			parts = append(parts, part)
		}
	}
	_, err = c.Commit(t.Context(), conversion.Target, parts)
	return err
}

func writeFiles(t *testing.T, folder string, contents map[string]string) {
	for name, text := range contents {
		path := filepath.Join(folder, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		check(t, os.WriteFile(path, []byte(text), 0o666))
	}
}

func TestAllFilesDecideTheTypes(t *testing.T) {
	declared := types.Schema{{Name: "late", Type: types.Float32}}
	for name, contents := range map[string]map[string]string{
		"text": {
			"day=1/a.csv": "n,code,long,at,blank\n1,7,123456789012345678,2026-01-02,\n2,NA,1,2026-01-03,\n",
			"day=2/b.csv": "N;code;long;at;late\n2,5;007;1e300;2026-01-02 10:00:00;1\n",
			"day=x/c.csv": "",
		},
		"json": {
			"a.jsonl": `{"user": {"id": 1}, "tags": []}` + "\n",
			"b.jsonl": `{"late": 2, "user": {"name": "x", "id": 1.5}, "tags": ["y"]}` + "\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, folder := newCluster(t, 1<<28, tuning.Settings{}), t.TempDir()
			writeFiles(t, folder, contents)
			target := Target{Path: filepath.Join(c.dir, "out.colpack")}
			check(t, c.convert(t, Conversion{Target: target, Types: declared}, folder))
			c.same(t, engine.Dataset{Path: target.Path}, engine.Files{Paths: []string{folder}, Options: format.Options{Types: declared}})
		})
	}
}

func TestAppendLeavesOutTheFilesThatAreHeld(t *testing.T) {
	c, folder := newCluster(t, 1<<28, tuning.Settings{}), t.TempDir()
	target := Target{Path: filepath.Join(c.dir, "out.colpack"), Mode: dataset.Append}
	for _, files := range []map[string]string{{"a.csv": "code,n\nx,1\n"}, {"b.csv": "code,n\n5,2\n"}, nil} {
		writeFiles(t, folder, files)
		target.ID += "next"
		check(t, c.convert(t, Conversion{Target: target}, folder))
	}
	c.same(t, engine.Dataset{Path: target.Path}, engine.Files{Paths: []string{folder}})

	for code, conversion := range map[fault.Code]Conversion{
		fault.Exists:        {Target: Target{Path: target.Path}},
		fault.Unsupported:   {Target: target, Settings: [][2]string{{"rejects", "bad.csv"}}},
		fault.UnknownColumn: {Target: Target{Path: target.Path + "2"}, Types: types.Schema{{Name: "absent", Type: types.Bool}}},
	} {
		if err := c.convert(t, conversion, folder); !errors.Is(err, code) {
			t.Errorf("got %v instead of %s", err, code)
		}
	}
}
