package fuzz

import "strings"

// kind is a family of types whose values can meet in one expression.
type kind int

const (
	integer kind = iota // small enough for arithmetic
	text
	decimal
	float
	date
	timestamp
	boolean
	extreme // integers up to the ends of their types
	wide    // decimals of 38 digits
	single  // 32-bit floats
	instant // timestamps with a zone
	scaled  // timestamps in units other than microseconds
	clock
	interval
	uuid
	blob
	label
	integers // lists, as is texts
	texts
	record
	mapping
	kinds
)

// kindLetters names the kinds in templates and in the names of columns.
const kindLetters = "isdfatbxwgzncvuyelmrp"

const labelType = "enum('low', 'mid', 'high', 'é')"

func kindOf(letter string) kind { return kind(strings.Index(kindLetters, letter)) }

func (k kind) isNested() bool { return k >= integers }

// typeNames has one type of each kind.
var typeNames = [kinds]string{
	"integer", "varchar", "decimal(9, 2)", "double", "date", "timestamp", "boolean", "bigint",
	"decimal(38, 10)", "float", "timestamptz", "timestamp_ms", "time", "interval", "uuid", "blob", labelType,
	"integer[]", "varchar[]", "struct(a integer, b varchar)", "map(varchar, integer)",
}

var literals = [kinds][]string{
	integer:   {"1", "0", "2", "3", "(-1)", "4", "16", "100", "255", "1001", "8192", "70000"},
	text:      {"'a'", "''", "'ab'", "'a1'", "'3'", "'B'", "'é'", "'twelve bytes'", "'https://example.com/a/2'"},
	decimal:   {"1.5", "0.00", "0.25", "(-0.01)", "1.005", "14.0", "99.99"},
	float:     {"1.5e0", "0e0", "(-2e0)", "0.03e0", "'nan'::double", "'inf'::double"},
	date:      {"date '2024-02-29'", "date '1970-01-01'", "date '2000-01-02'"},
	timestamp: {"timestamp '2024-02-28 23:00:01'", "timestamp '1970-01-01 00:00:00'"},
	boolean:   {"true", "false"},
	extreme:   {"0", "255", "(-2147483648)", "4294967296", "9223372036854775807", "9007199254740993"},
	wide:      {"0::decimal(38, 10)", "'123456789012345678901234.5'::decimal(38, 10)", "'-0.0000000001'::decimal(38, 10)"},
	single:    {"1.5::float", "'0.1'::float", "'nan'::float", "0::float"},
	instant:   {"timestamptz '2024-03-10 07:00:00+00'", "timestamptz '1970-01-01 05:30:00+05:30'"},
	scaled:    {"'2024-02-28 23:00:01'::timestamp_s", "'1969-12-31 23:59:59.25'::timestamp_ms"},
	clock:     {"time '00:00:00'", "time '00:00:02'", "time '23:59:59.999999'"},
	interval:  {"interval 0 second", "interval 2 day", "interval 90 minute", "interval '-1 day'"},
	uuid:      {"'00000000-0000-0000-0000-000000000001'::uuid", "'80000000-0000-0000-0000-000000000000'::uuid"},
	blob:      {"'a'::blob", "''::blob", `'\xFF\x00'::blob`},
	label:     {"'mid'::" + labelType, "'low'::" + labelType, "'é'::" + labelType},
	integers:  {"[1, 2]", "([]::integer[])", "[0]", "[2, null, 1]"},
	texts:     {"['a', 'b']", "([]::varchar[])", "['', null]"},
	record:    {"struct_pack(a := 1, b := 'a')", "struct_pack(a := null::integer, b := '')"},
	mapping:   {"map(['a', 'b'], [1, 2])", "map([]::varchar[], []::integer[])"},
}

// anyKind favours the kinds that most data has.
func anyKind(d *dice) kind {
	if d.oneIn(4) {
		return wide + kind(d.roll(int(kinds-wide)))
	}
	return pick(d, integer, integer, integer, text, text, decimal, float, date, timestamp, boolean, extreme)
}

// flatKind is any kind that is not nested.
func flatKind(d *dice) kind {
	if k := anyKind(d); !k.isNested() {
		return k
	}
	return text
}
