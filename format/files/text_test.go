package files

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/colpack/colpack/format"
	"github.com/colpack/colpack/internal/types"
)

func TestCSVAsPeopleSaveIt(t *testing.T) {
	t.Chdir(t.TempDir())
	const want = "id BIGINT|name VARCHAR|paid DECIMAL(18,2)|day DATE\n1|Ann|1234.50|2024-01-15\n2|Bo|-0.25|2024-02-03"
	for _, text := range []string{
		"id,name,paid,day\n1,Ann,1234.50,2024-01-15\n2,Bo,-0.25,2024-02-03",
		"\ufeffid\tname\tpaid\tday\r\n1\tAnn\t1234.5\t2024/01/15\r2\tBo\t-.25\t2024/2/3\n",
		"id;name;paid;day\n1;Ann;1.234,50;15.01.2024\n2;Bo;-0,25;03.02.2024\n",
		"id|name|paid|day|\n1|Ann|1 234.50|15 Jan 2024|\n2|Bo|−0.25|February 3, 2024|\n",
		"\"id\",\"name\",\"paid\",\"day\"\n\"1\",\"Ann\",\"1,234.50\",\"1/15/2024\"\n\"2\",\"Bo\",\"-0.25\",\"2/3/2024\"\n",
		"id, name, paid, day\n1, \"Ann\", 1234.50, 2024-01-15\n2, Bo, -0.25 , 2024-02-03\n",
		"Sales, week 3\n\nid,name,paid,day\n\n1,Ann,1234.50,2024-01-15\n,,,\n2,Bo,-0.25,2024-02-03\n\n\x1a",
		"Sales,,,\nid,name,paid,day\n1,Ann,1234.50,2024-01-15\nid,name,paid,day\n2,Bo,-0.25,2024-02-03\n",
		"sep=;\nid;name;paid;day\n1;Ann;1234.50;2024-01-15;\n2;Bo;-0.25;2024-02-03;\n",
	} {
		got, err := load(t, save(t, "t.csv", text), format.Options{})
		check(t, got, err, want)
	}
}

func TestTextFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct{ name, settings, text, want string }{
		{"t.csv", "", "a,b,c\n007,NA,\"\"\n1,2,\n", "a VARCHAR|b BIGINT|c VARCHAR\n007|NULL|\n1|2|NULL"},
		{"t.csv", "", "a,b\nNA,TRUE\nx,\"\"\n", "a VARCHAR|b BOOLEAN\nNA|true\nx|NULL"},
		{"t.csv", "", "a,b,c\n9223372036854775808,0.1234567,0.12345678901234567890123\n1,1e3,1\n",
			"a DECIMAL(38,0)|b DOUBLE|c DECIMAL(38,23)\n9223372036854775808|0.1234567|0.12345678901234567890123\n1|1000.0|1.00000000000000000000000"},
		{"t.csv", "", "a,b\n+4915112345678,1e999\n", "a VARCHAR|b VARCHAR\n+4915112345678|1e999"},
		{"t.csv", "", "a,b\n2024-01-01T10:00:00+02:00,1/13/2024 12:30 AM\n", "a TIMESTAMPTZ|b TIMESTAMP\n2024-01-01 08:00:00+00|2024-01-13 00:30:00"},
		{"t.csv", "", "a\n1\n\n2\n\n", "a BIGINT\n1\nNULL\n2"},
		{"t.csv", "", "a,b\n5\" nail,\"x\"\"\ny\"\n", "a VARCHAR|b VARCHAR\n5\" nail|x\"\ny"},
		{"t.csv", "", ",a,a,a_1\n1,2,3,4\n", "column1 BIGINT|a BIGINT|a_2 BIGINT|a_1 BIGINT\n1|2|3|4"},
		{"t.csv", "", "a,b\n", "a NULL|b NULL"},
		{"t.csv", "", "", "error: empty"},
		{"t.csv", "", "\xff\xfea\x00\n\x00\n\x4e\n\x00", "a VARCHAR\n上"},
		{"t.csv", "", "a\ncaf\xe9\n", "error: line 2: column \"a\" has bytes that are not UTF-8"},
		{"t.csv", "encoding=latin1", "a\ncaf\xe9\n", "a VARCHAR\ncafé"},
		{"t.csv", "", "a,b\n1,01/02/2024\n", "error: line 2: the dates in column \"b\""},
		{"t.csv", "date-order=mdy", "a,b\n1,01/02/2024\n", "a BIGINT|b DATE\n1|2024-01-02"},
		{"t.csv", "", "a,b\n13/02/2024,01/02/2024\n", "a DATE|b DATE\n2024-02-13|2024-02-01"},
		{"t.csv", "date-format=%d/%m/%y", "a,b\n1,01/02/24\n", "a BIGINT|b DATE\n1|2024-02-01"},
		{"t.csv", "", "a;b\nx;1.234\n", "error: --decimal"},
		{"t.csv", "decimal=comma", "a;b\nx;1.234\n", "a VARCHAR|b BIGINT\nx|1234"},
		{"t.csv", "", "a;b\n0,5;1.234\n", "a DECIMAL(18,1)|b BIGINT\n0.5|1234"},
		{"t.csv", "", "a,b\n1.234,1.234.567\n", "a DECIMAL(18,3)|b VARCHAR\n1.234|1.234.567"},
		{"t.csv", "", "x,1\ny,2\n", "error: --header=false"},
		{"t.csv", "header=false names=k,v", "x,1\ny,2\n", "k VARCHAR|v BIGINT\nx|1\ny|2"},
		{"t.csv", "", "a,b\nx,(kg)\nx,1\nx,2\nx,3\n", "error: --header=2"},
		{"t.csv", "header=2", "a,b\nx,(kg)\nx,1\n", "a VARCHAR|b BIGINT\nx|1"},
		{"t.csv", "", "name\nLee, Ann\nKim, Bo\n", "error: --skip 1"},
		{"t.csv", "", "id,score\n\nx,absent\ny,1\nz,2\n", "error: line 3: both this row and line 1"},
		{"t.csv", "", "Account,123\n\nid,score\ny,1\nz,2\n", "id VARCHAR|score BIGINT\ny|1\nz|2"},
		{"t.csv", "", ",b,c\nx,y,none\nx,y,1\nx,y,2\n", "column1 VARCHAR|b VARCHAR|c VARCHAR\nx|y|none\nx|y|1\nx|y|2"},
		{"t.csv", "", "a,b\nx,1\ny,2\nTotal,3\n\n", "error: line 4: the last row"},
		{"t.csv", "total-row=skip", "a,b\nx,1\nTotal,1\n", "a VARCHAR|b BIGINT\nx|1"},
		{"t.csv", "", "a,b\nShell,1\nTotal,5\n", "a VARCHAR|b BIGINT\nShell|1\nTotal|5"},
		{"t.csv", "", "a,b\n1,2\n3,4,5\n6,7\n", "error: line 3: the row has 3 fields"},
		{"t.csv", "", "a,b\r\n1,2\r\n3\r\n6,7\r\n", "error: line 3: the row has 1 field"},
		{"t.csv", "pad-short-rows=true null=-", "a,b\n-,x\n3\n6,y\n", "a BIGINT|b VARCHAR\nNULL|x\n3|NULL\n6|y"},
		{"t.csv", "", "a,b\n1,\"x\n2,y\n", "error: line 2: a quote opens"},
		{"t.csv", "", "a,b\n1,\"x\" y\n", "error: line 2: column \"b\" has a quote"},
		{"t.csv", "quote=none all-text=true", "a,b\n1,\"x\" y\n", "a VARCHAR|b VARCHAR\n1|\"x\" y"},

		{"t.jsonl", "", `{"a":1,"b":"1"}` + "\r\n\n" + `{"b":2,"a":1.5,"c":null}`, "a DECIMAL(18,1)|b VARCHAR|c NULL\n1.0|1|NULL\n1.5|2|NULL"},
		{"t.json", "", "[\n {\"a\": [ ], \"b\": {\"c\": \"\\ud83c\\udf75\\n\"}},\n {\"a\": [1, null]}\n]\n",
			"a BIGINT[]|b STRUCT(c VARCHAR)\n[]|{'c': '🍵\n'}\n[1, NULL]|NULL"},
		{"t.json", "", "{\n\"a\":\"2024-01-02\"\n}\n{\n\"a\":null}", "a DATE\n2024-01-02\nNULL"},
		{"t.json", "", `[1, {"x": 1}]`, "value BIGINT|x BIGINT\n1|NULL\nNULL|1"},
		{"t.json", "", `[{"a":[1]},{"a":{"b":2}}]`, "a VARCHAR\n[1]\n{\"b\":2}"},
		{"t.json", "", `[{"a":1},`, "error: the array never closes"},
		{"t.jsonl", "", "{\"a\":1}\n{\"a\":01}\n", "error: line 2: this is not JSON"},
		{"t.json", "", "[", "error: line 1: this is not JSON: the array never closes"},
		{"t.jsonl", "", "{\"a\":1}\n{\"a\":1,\"a\":2}\n", "error: line 2: the record has the key \"a\" twice"},
		{"t.jsonl", "", `{"a":"\ud83c"}`, "error: line 1: column \"a\""},
		{"t.jsonl", "", `{"a":` + strings.Repeat("[", 100), "error: nested more than 64"},
	} {
		t.Run(c.text, func(t *testing.T) {
			got, err := load(t, save(t, c.name, c.text), options(t, c.settings))
			check(t, got, err, c.want)
		})
	}
	got, err := load(t, save(t, "log", "a,\"b\r\n\nc\rd"), format.Options{Format: "lines"})
	check(t, got, err, "line VARCHAR\na,\"b\n\nc\nd")
}

func TestLateValuesDecideTypes(t *testing.T) {
	t.Chdir(t.TempDir())
	filler := strings.Repeat("x", 1000)
	for _, c := range []struct{ usual, late, wantType, wantFirst string }{
		{"1", "2.5", "DECIMAL(18,1)", "1.0"},
		{"1", "\"1,234.5\"", "DECIMAL(18,1)", "1.0"},
		{"4.10", "5.0.2", "VARCHAR", "4.10"},
		{"1", "01", "VARCHAR", "1"},
		{"", "true", "BOOLEAN", "NULL"},
		{`""`, "1", "BIGINT", "NULL"},
		{"01/02/2024", "01/13/2024", "DATE", "2024-01-02"},
		{"2024-01-02", "2024-01-02 10:00", "TIMESTAMP", "2024-01-02 00:00:00"},
	} {
		text := "a,b\n" + strings.Repeat(c.usual+","+filler+"\n", 2*sampleBytes/len(filler)) + c.late + ",y\n"
		got, err := load(t, save(t, "t.csv", text), format.Options{})
		if err != nil || got.schema[0].Type.String() != c.wantType || got.rows[0][0].String() != c.wantFirst || got.retyped > 1 {
			t.Errorf("%s then %s: got %v, %.60s after %d restarts", c.usual, c.late, err, got, got.retyped)
		}
	}
	text := strings.Repeat(`{"s":"`+filler+`","l":[]}`+"\n", 2*sampleBytes/len(filler)) + `{"l":[{"k":1}],"new":1}`
	got, err := load(t, save(t, "t.jsonl", text), format.Options{})
	got.rows = got.rows[max(len(got.rows)-1, 0):]
	check(t, got, err, "s VARCHAR|l STRUCT(k BIGINT)[]|new BIGINT\nNULL|[{'k': 1}]|1")
}

func TestDeclaredTypesAndRejects(t *testing.T) {
	t.Chdir(t.TempDir())
	paths := save(t, "t.csv", "id,code\n007,1\nx,2\n3,3,3\n4.0,4\n")
	o := format.Options{Types: types.Schema{{Name: "ID", Type: types.Int16}}, Target: types.Schema{{Name: "code", Type: types.String}}}
	got, err := load(t, paths, o)
	check(t, got, err, "error: --rejects")
	o.Rejects = "bad.csv"
	got, err = load(t, paths, o)
	check(t, got, err, "error: 2 of 4 rows are bad")
	o.MaxRejects = new(0.5)
	got, err = load(t, paths, o)
	check(t, got, err, "id SMALLINT|code VARCHAR\n7|1\n4|4")
	rejects, _ := os.ReadFile(o.Rejects)
	if text := string(rejects); !strings.Contains(text, "t.csv,3,") || !strings.Contains(text, `"3,3,3"`) || !strings.Contains(fmt.Sprint(got.summary), "bad.csv: 2") {
		t.Errorf("the rejects are\n%s\nand the summary is %q", text, got.summary)
	}
	got, err = load(t, save(t, "t.csv", "n\n1.5\nmany\n"), format.Options{Target: types.Schema{{Name: "n", Type: types.Int64}}})
	check(t, got, err, `error: line 3: column "n" has "many"`)
}

func TestAnyStringSurvivesAnyBlockBoundary(t *testing.T) {
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`"`, `""`, ",", "\n", "\r\n", "\r", " ", "\t", `\`, "a", "é", "1,2,3\n", "},", "]"}
	want := table{schema: types.Schema{{Name: "n", Type: types.Int64}, {Name: "a", Type: types.String}, {Name: "b", Type: types.String}}}
	for i := range 20_000 {
		row := []types.Value{types.IntOf(types.Int64, int64(i)), types.TextOf(types.String, ""), types.NullOf(types.String)}
		for range random.IntN(30) {
			v := &row[1+random.IntN(2)]
			v.Valid, v.Text = true, v.Text+pieces[random.IntN(len(pieces))]
		}
		want.rows = append(want.rows, row)
	}
	want.rows[9000][1].Text = strings.Repeat("long\n", 100_000)
	for _, name := range []string{"csv", "tsv", "jsonl", "json"} {
		got, err := load(t, save(t, "t."+name, write(t, want, format.WriteOptions{Format: name})), format.Options{})
		check(t, got, err, want.String())
	}
}

func TestAppendedNumbersWidenOnlyWhereTheyMust(t *testing.T) {
	t.Chdir(t.TempDir())
	early := strings.Repeat("1"+strings.Repeat(" ", 255)+"\n", sampleBytes/128)
	for _, c := range []struct {
		target     types.Type
		text, want string
	}{
		{types.Decimal(15, 2), "17\n1.5\n-9999999999999.99", "DECIMAL(15,2)\n-9999999999999.99"},
		{types.Decimal(15, 2), "17", "DECIMAL(15,2)\n17.00"},
		{types.Decimal(15, 2), "0.125", "DECIMAL(18,3)\n0.125"},
		{types.Decimal(4, 2), early + "100.25", "DECIMAL(18,2)\n100.25"},
		{types.Int16, "-9999", "SMALLINT\n-9999"},
		{types.Int16, "40000", "BIGINT\n40000"},
		{types.Uint64, "5", "UBIGINT\n5"},
		{types.Uint8, "5\n-5", "BIGINT\n-5"},
	} {
		got, err := load(t, save(t, "t.csv", "n\n"+c.text), format.Options{Target: types.Schema{{Name: "n", Type: c.target}}})
		got.rows = got.rows[max(len(got.rows)-1, 0):]
		check(t, got, err, "n "+c.want)
	}
}

func TestExportQuotesWhereverAMarkStands(t *testing.T) {
	t.Chdir(t.TempDir())
	want := table{schema: types.Schema{{Name: "a", Type: types.String}, {Name: "b", Type: types.String}}}
	for _, mark := range []string{",", `"`, "\r", "\n", "é"} {
		for at := range 20 {
			text := types.TextOf(types.String, strings.Repeat("x", at)+mark+strings.Repeat("y", 19-at))
			want.rows = append(want.rows, []types.Value{text, text})
		}
	}
	got, err := load(t, save(t, "t.csv", write(t, want, format.WriteOptions{Format: "csv"})), format.Options{})
	check(t, got, err, want.String())
}
