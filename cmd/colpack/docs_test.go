package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// These tests run the examples of the manual. CONTRIBUTING.md has the rules that they follow.

const checkout = "../.."

// example is a fenced block of a page.
type example struct{ place, language, code string }

var (
	fence = regexp.MustCompile("(?ms)^ *```([^\n]*)\n(.*?)^ *```")
	needs = regexp.MustCompile(`^.*(?:#|//|--) needs: (.+)`)
)

// examplesOf lists a page's blocks, but for those that need what COLPACK_DOCS_NEEDS does not list.
func examplesOf(t *testing.T, page string) (examples []example) {
	text := string(must(os.ReadFile(page))(t))
	for _, at := range fence.FindAllStringSubmatchIndex(text, -1) {
		e := example{fmt.Sprint(filepath.Base(page), ":", strings.Count(text[:at[4]], "\n")+1), text[at[2]:at[3]], text[at[4]:at[5]]}
		if need := needs.FindStringSubmatch(e.code); need != nil && !slices.Contains(strings.Split(os.Getenv("COLPACK_DOCS_NEEDS"), ","), need[1]) {
			t.Logf("%s is not run: it needs %s", e.place, need[1])
			continue
		}
		examples = append(examples, e)
	}
	return examples
}

func pages(t *testing.T) []string {
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("starts processes, with sh")
	}
	return append(must(filepath.Glob(checkout+"/docs/*.md"))(t), checkout+"/README.md")
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// start runs a program in a folder, and gives its standard output.
func start(t *testing.T, place, folder string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), args[0], args[1:]...)
	command.Dir, command.Stderr = folder, &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Errorf("%s: %v\n%s", place, err, stderr.String())
	}
	return string(stdout)
}

// sampleFolder makes a folder with the sample as examples/trips.csv and trips.csv and, if asked, as
// trips.colpack.
func sampleFolder(t *testing.T, converted bool) string {
	folder := t.TempDir()
	start(t, "the sample", checkout, "sh", "-ec", `mkdir "$0/examples"; cp examples/*.csv "$0/examples"; cp examples/*.csv "$0"`, folder)
	if converted {
		start(t, "the sample", folder, "colpack", "convert", "trips.csv", "trips.colpack")
	}
	return folder
}

func TestShellAndSQLExamples(t *testing.T) {
	for _, page := range pages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			folder, output := "", ""
			for _, e := range examplesOf(t, page) {
				if folder == "" && (e.language == "sh" || e.language == "sql") {
					folder = sampleFolder(t, false)
				}
				switch e.language {
				case "sh":
					// The test binary is the command, so it need not be built again.
					output = start(t, e.place, folder, "sh", "-ec", strings.ReplaceAll(e.code, "go run ./cmd/colpack", "colpack"))
				case "sql":
					const script = `test -e trips.colpack || colpack convert trips.csv trips.colpack; colpack query -d . -- "$0"`
					output = start(t, e.place, folder, "sh", "-ec", script, e.code)
				case "text output":
					if output != e.code {
						t.Errorf("%s: the example above it prints\n%s", e.place, output)
					}
				case "go", "text":
				default:
					t.Errorf("%s: nothing runs a block of %q", e.place, e.language)
				}
			}
		})
	}
}

func TestHelpExamples(t *testing.T) {
	pages(t)
	root := newApp(nil, io.Discard, io.Discard).root()
	start(t, "colpack --help", sampleFolder(t, false), "sh", "-ec", root.Example)
	folder := sampleFolder(t, true)
	for _, command := range root.Commands() {
		if command.Example == "" {
			t.Errorf("%s has no example", command.Name())
		}
		start(t, command.Name()+" --help", folder, "sh", "-ec", "cp trips.csv trips-1.csv\n"+command.Example)
	}
}

// packages are those that a Go example can use without an import.
var packages = strings.Fields(`context database/sql errors fmt log math os strings time
	github.com/colpack/colpack github.com/colpack/colpack/s3 github.com/colpack/colpack/sqldriver`)

const goProgram = `package main

import (%s)

func main() {
	db, err := colpack.Open(colpack.Options{})
	if err == nil {
		err = pages[os.Args[1]](context.Background(), db)
	}
	if err != nil {
		log.Fatal(err)
	}
}

var pages = map[string]func(context.Context, *colpack.DB) error{
%s}
`

// TestGoExamples builds one program for all pages, as linking is what takes time.
func TestGoExamples(t *testing.T) {
	var functions, imports strings.Builder
	var withGo []string
	for _, page := range pages(t) {
		examples := slices.DeleteFunc(examplesOf(t, page), func(e example) bool { return e.language != "go" })
		if len(examples) == 0 {
			continue
		}
		withGo = append(withGo, page)
		fmt.Fprintf(&functions, "%q: func(ctx context.Context, db *colpack.DB) (err error) {\n", page)
		for _, e := range examples {
			fmt.Fprintf(&functions, "{\n//line %s\n%s%s\nif err != nil { return fmt.Errorf(\"%[1]s: %%w\", err) }\n", e.place, e.code, useVariables(t, e))
		}
		fmt.Fprintf(&functions, "return nil\n%s},\n", strings.Repeat("}", len(examples)))
	}
	for _, p := range packages {
		if regexp.MustCompile(`(?m)^[^"\n]*(?:"[^"\n]*"[^"\n]*)*\b` + path.Base(p) + `\.[A-Z]`).MatchString(goProgram + functions.String()) {
			fmt.Fprintf(&imports, "%q;", p)
		}
	}
	source, program := filepath.Join(t.TempDir(), "main.go"), filepath.Join(t.TempDir(), "examples")
	if err := os.WriteFile(source, fmt.Appendf(nil, goProgram, imports.String(), functions.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	if start(t, "the Go examples", checkout, "go", "build", "-ldflags=-s -w", "-o", program, source); t.Failed() {
		return
	}
	for _, page := range withGo {
		start(t, page, sampleFolder(t, true), program, page)
	}
}

// useVariables gives statements that use each variable that an example declares.
func useVariables(t *testing.T, e example) (uses string) {
	function := must(parser.ParseExprFrom(token.NewFileSet(), e.place, "func() {"+e.code+"}", 0))(t)
	for _, statement := range function.(*ast.FuncLit).Body.List {
		if assignment, ok := statement.(*ast.AssignStmt); ok && assignment.Tok == token.DEFINE {
			for _, left := range assignment.Lhs {
				if name := left.(*ast.Ident).Name; name != "_" {
					uses += "_ = " + name + ";"
				}
			}
		}
	}
	return uses
}
