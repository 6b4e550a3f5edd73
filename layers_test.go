package colpack_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the top-level folders from the lowest up. A package imports only
// from its own layer and those below.
var layers = [][]string{
	{"kernels"}, {"internal"}, {"zonemap"}, {"format"}, {"chunk"}, {"dataset"},
	{"scan", "spill"}, {"engine"}, {"", "s3"}, {"cmd", "sqldriver", "examples"},
}

func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/colpack/colpack"
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	layerOf := func(path string) int {
		folder, _, _ := strings.Cut(strings.TrimPrefix(path[len(module):], "/"), "/")
		return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, folder) })
	}
	top := len(layers) - 1
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		from := layerOf(paths[0])
		for _, imported := range paths[1:] {
			if !strings.HasPrefix(imported, module) {
				continue
			}
			// Programs on top see only the public API.
			if to := layerOf(imported); to > from || from == top && to < top-1 {
				t.Errorf("%s must not import %s", paths[0], imported)
			}
		}
	}
}

func TestLocalProgramsDoNotLinkTheS3Client(t *testing.T) {
	linked, err := exec.Command("go", "list", "-deps", ".", "./sqldriver").Output()
	if err != nil || !strings.Contains(string(linked), "colpack/dataset") {
		t.Fatalf("cannot list the dependencies: %v", err)
	}
	for _, unwanted := range []string{"github.com/aws/", "colpack/s3"} {
		if strings.Contains(string(linked), unwanted) {
			t.Errorf("the root package links %s", unwanted)
		}
	}
}
