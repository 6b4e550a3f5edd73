package function

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/functions.md")

const (
	manualPath  = "../../docs/functions.md"
	tablesBegin = "<!-- The rest is generated: go test ./engine/function -run Manual -update -->\n"
)

func tables() string {
	var b strings.Builder
	for _, t := range topics() {
		fmt.Fprintf(&b, "\n## %s\n\n| Function | Result | Other names |\n| --- | --- | --- |\n", t.title)
		for _, d := range t.functions {
			names := strings.Fields(d.names)
			usage := d.params
			if !isOperator(names[0]) {
				usage = names[0] + "(" + d.params + ")"
			}
			others := ""
			if len(names) > 1 {
				others = "`" + strings.Join(names[1:], "`, `") + "` "
			}
			fmt.Fprintf(&b, "| `%s` | %s | %s|\n", strings.ReplaceAll(usage, "|", `\|`), d.summary, others)
		}
	}
	return b.String()
}

func TestManualListsEveryFunction(t *testing.T) {
	page, err := os.ReadFile(manualPath)
	if err != nil {
		t.Fatal(err)
	}
	prose, listed, _ := strings.Cut(string(page), tablesBegin)
	if *update {
		if err := os.WriteFile(manualPath, []byte(prose+tablesBegin+tables()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if listed != tables() {
		t.Errorf("%s is out of date; run this test with -update", manualPath)
	}
}

func TestNamesAreDefinedOnce(t *testing.T) {
	seen := map[string]bool{}
	for _, topic := range topics() {
		for _, d := range topic.functions {
			for name := range strings.FieldsSeq(d.names) {
				if seen[name] {
					t.Errorf("%s is defined twice", name)
				}
				seen[name] = true
			}
		}
	}
}
