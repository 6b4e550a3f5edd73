package files

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/fault"
)

// loadText reads one file. Its only errors are those that blame the input, by name.
func loadText(t *testing.T, path, text string, o format.Options) (table, error) {
	t.Helper()
	_ = os.Remove(path) // overwriting would make ext4 flush the file
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	got, err := load(t, []string{path}, o)
	if e, ok := errors.AsType[*fault.Error](err); err != nil && (!ok || e.Code == fault.Internal || !strings.Contains(err.Error(), path)) {
		t.Fatalf("got %v, want an error that names the file", err)
	}
	_ = got.String() // every value can be spelled
	return got, err
}

var csvSettings = []string{"all-text=true", "header=2", "skip=1", "separator=;", "quote='", "decimal=comma", "date-order=dmy", "pad-short-rows=true",
	"keep-blank-rows=true", "total-row=skip", "encoding=windows-1252", "null=-", "header=false", "date-format=%d%m%y"}

// FuzzCSV reads any text with any settings. It also makes the pieces of the text the values of a
// table, which must come back as they are.
func FuzzCSV(f *testing.F) {
	for i, seed := range []string{
		"id,name,price\n1,\"a, \"\"b\"\"\r\nc\",2.50\n2,,NA\n", "\ufeffsep=;\r\nday;amount\r\n31.01.2026;1.234,5\r\n01.02.2026;-7,25\r\n;;\r\n",
		"Report\n\nat\tok\tid\n2026-01-02T03:04:05.678+01:00\ttrue\t007\n2026-01-02 03:04:05Z\tFALSE\t1e9\n", "a|b|\r 1 | Jan 5, 2026 |\ra|b|\r2|5-Feb-26|",
		"item,n,share\nx,\"1,000\",5%\ny,$2,(3)\nTotal,1002,2\n", "\xff\xfea\x00,\x00b\x00\n\x001\x00,\x00\xe9\x00\n\x00", "n\n1\n\n99999999999999999999999999999999999999999\n-inf\n",
		"t,u,d\n12:30,123e4567-e89b-12d3-a456-426614174000,1/13/2026 3:04 PM\n", "a,b\n\"never closed,1\n" + strings.Repeat("2,3\n", 40),
	} {
		f.Add(seed, uint16(0))
		f.Add(seed, uint16(i*0x9e37+1))
	}
	path := filepath.Join(f.TempDir(), "input.csv")
	f.Fuzz(func(t *testing.T, text string, switches uint16) {
		var settings string
		for i, setting := range csvSettings {
			if switches>>i&1 != 0 {
				settings += " " + setting
			}
		}
		_, _ = loadText(t, path, text, options(t, settings))

		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return
		}
		values, quoted := strings.SplitAfter(text, "1"), "row,value\n"
		for row, value := range values {
			quoted += fmt.Sprintf("r%d,\"%s\"\n", row, strings.ReplaceAll(value, `"`, `""`))
		}
		got, err := loadText(t, path, quoted, options(t, "all-text=true separator=, header=true skip=0"))
		var found []string
		for _, row := range got.rows {
			found = append(found, row[1].Text)
		}
		if !slices.Equal(found, values) {
			t.Fatalf("wrote %q, read %q and %v", values, found, err)
		}
	})
}

// FuzzJSON reads any text as JSON. It also makes the text a string, which must come back as it is,
// and a line, which must give a row if the standard library takes it for an object.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"id":1,"name":"a\n\u00e9\ud83d\ude00","tags":["x",null],"at":{"day":"2026-01-02","n":-1.5e3}}`, "{\"a\":1}\r\n\n{\"a\":2.5,\"b\":true}\n{\"A\":\"x\",\"b\":null}",
		`[{"a":[[1],[]]}, {"a":[[2,3]],"b":{}}]`, "\ufeff{\n \"a\": 18446744073709551616,\n \"a\": [1,\"x\",{\"b\":NaN}]\n}{\"\":0}", `{"a":"cut`, "1\n[2]\n\"three\"",
	} {
		f.Add(seed)
	}
	path := filepath.Join(f.TempDir(), "input.json")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := loadText(t, path, text, format.Options{})
		if !utf8.ValidString(text) {
			return
		}
		var object map[string]json.RawMessage
		if json.Unmarshal([]byte(text), &object) == nil && len(object) > 0 && err == nil && len(got.rows) != 1 {
			t.Fatalf("an object gave %d rows", len(got.rows))
		}
		line, _ := json.Marshal(map[string]string{"value": "is " + text})
		if got, err := loadText(t, path, string(line), format.Options{}); err != nil || got.rows[0][0].Text != "is "+text {
			t.Fatalf("%s gave %v and %v", line, got, err)
		}
	})
}
