package main

import (
	"os"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
)

func TestCommand(t *testing.T) {
	log.LogLevel = "error"
	beam.Init()
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"1.csv": "zone,fare\na,1\nb,2\n", "2.csv": "zone,fare\na,0.5\n"} {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	const totals = "select zone, sum(fare) total from trips where zone <> $skip group by 1 order by 1"
	for _, step := range []struct {
		args []string
		want string
	}{
		{[]string{"check", "--stats"}, "shuffled_bytes=0\n"},
		{[]string{"convert", "*.csv", "trips.colpack", "--stats"}, "written_rows=3\n"},
		{[]string{"convert", "*.csv", "trips.colpack"}, "exists"},
		{[]string{"--dir", ".", "query", "--task_rows", "1", "--param", "skip=c", "--", totals}, "zone,total\na,1.5\nb,2.0\n"},
		{[]string{"explain", totals, "--table", "trips=trips.colpack", "--task_rows=1", "--param", "skip=c"}, "stage 1, tasks=2:\n"},
		{[]string{"query", "from trip", "--dir", "."}, "trips"},
		{[]string{"query", "--dir", ".", "select sum(zone::int) from trips"}, `error: cannot cast "a"`},
		{[]string{"query"}, "give query SQL"},
	} {
		var c command
		var out strings.Builder
		args, err := parse(c.flags(), step.args)
		if err == nil {
			err = c.run(t.Context(), args, &out, &out)
		}
		if err != nil {
			out.WriteString("error: " + err.Error())
		}
		if !strings.Contains(out.String(), step.want) {
			t.Errorf("%q gave %q, without %q", step.args, out.String(), step.want)
		}
	}
}
