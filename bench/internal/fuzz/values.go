package fuzz

import (
	"fmt"
	"strings"
)

// The functions here write a column's values as an expression of the row's number, i.

// sequence gives numbers from 0 to n-1 in one of the shapes that encodings seek.
func sequence(d *dice, n int) string {
	noise := fmt.Sprintf("(i * %d + %d) * (i + 31) %% 1000003", 7919+2*d.roll(500), d.roll(1000))
	return "(" + pick(d,
		fmt.Sprintf("%s %% %d", noise, n),
		fmt.Sprintf("%s %% %d", noise, n),
		fmt.Sprintf("%s %% %d", noise, n),
		fmt.Sprintf("i %% %d", n),
		fmt.Sprintf("least(i // %d, %d)", pick(d, 1, 1, 3, 100, 9000), n-1),
		fmt.Sprintf("i // %d * 7 %% %d", pick(d, 4, 50, 1000), n),
		fmt.Sprintf("%d // (1 + %s %% %d)", n-1, noise, n),
		fmt.Sprintf("case when i %% 97 = 3 then %d else %s %% %d end", n-1, noise, min(n, 4)),
	) + ")"
}

func storedValues(d *dice, k kind) string {
	values := presentValues(d, k)
	present := pick(d, "i % 3 > 0", "i % 7 > 0", sequence(d, 10)+" < 9", "i <> 2", "i // 70 % 2 = 0", "i % 50 < 4", "i % 11 > 0", "i % 211 < 2", "i < 9 or i > 8191")
	if !d.oneIn(2) {
		return values
	}
	return fmt.Sprintf("case when %s then %s end", present, values)
}

func presentValues(d *dice, k kind) string {
	n := pick(d, 1, 2, 5, 5, 5, 17, 17, 17, 17, 100, 100, 256, 257, 5000, 70000, 1000000)
	s := sequence(d, n)
	from := func(templates ...string) string { return strings.ReplaceAll(pick(d, templates...), "$", s) }
	switch k {
	case integer:
		return smallIntegers(d, s, n)
	case extreme:
		return from(
			oneOf(d, "bigint", "9223372036854775807", "-9223372036854775808", "0", "9007199254740993", "-1", "4294967296"),
			oneOf(d, "integer", "2147483647", "-2147483648", "0", "65536"),
			oneOf(d, "ubigint", "18446744073709551615", "9223372036854775808", "0", "1"),
			oneOf(d, "utinyint", "255", "0", "128"),
			oneOf(d, "uinteger", "4294967295", "0", "2147483648"),
			"$ * 9000000000007 - 4000000000000000000", "$ * 1000000007", "9223372036854775807 - $", "($ % 65536)::usmallint", "$::ubigint",
			"$::hugeint", "$::hugeint * 9223372036854775807 - 9223372036854775808")
	case decimal:
		return fmt.Sprintf("((%s - %d) * %s)::%s", s, pick(d, 0, 2, n/2), pick(d, "0.01", "0.25", "1.005", "7"),
			pick(d, "decimal(9, 2)", "decimal(15, 2)", "decimal(18, 4)", "decimal(24, 3)"))
	case wide:
		return from("$::decimal(38, 10)", "(($ - 2)::decimal(8, 0) * 1234567890123456.0000000007)::decimal(38, 10)", "($ + 922337200.5)::decimal(38, 10)")
	case float:
		return from("$ / 4 - 2", "$ / 100", "$ / 7", "($ / 8)::float::double", "case when i % 61 = 5 then 'nan'::double else $ / 10 end",
			"case when i % 11 = 3 then -0e0 else $ * 1e0 end", oneOf(d, "double", "1.5", "nan", "-0.0", "0", "inf", "-inf", "-2"))
	case single:
		return from("($ / 8)::float", "($ / 10 - 1)::float", oneOf(d, "float", "1.5", "nan", "-0.0", "0", "inf", "0.1"))
	case date:
		return fmt.Sprintf("date '%s' + (%s %% 40000)::integer", pick(d, "2024-02-27", "2024-02-27", "1969-12-29", "1999-12-30"), s)
	case timestamp, instant, scaled:
		moment := fmt.Sprintf("timestamp '%s' + to_microseconds(%s * %s)", pick(d, "2024-02-28 23:00:00", "2024-03-10 06:00:00", "1969-12-31 23:59:58"),
			s, pick(d, "1000000", "250001", "3600000000"))
		switch k {
		case instant:
			return "(" + moment + ")::timestamptz"
		case scaled:
			return "(" + moment + ")::" + pick(d, "timestamp_s", "timestamp_ms", "timestamp_ns")
		}
		return moment
	case boolean:
		return sequence(d, pick(d, 2, 2, 10)) + " <> 1"
	case clock:
		return from("time '00:00:00' + to_seconds($)", "time '23:59:58' + to_microseconds($ * 250001)")
	case interval:
		// No two spellings have one length, since either could stand for their group.
		return from("to_days($::integer - 1)", "to_seconds($ % 86400)", "to_months(($ % 30)::integer) + to_days(($ % 7)::integer) + to_microseconds(7)")
	case uuid:
		return from("md5($::varchar)::uuid", "lpad($::varchar, 32, '0')::uuid")
	case blob:
		return from("unhex(md5($::varchar))", "encode(repeat('a', $ % 3))", "unhex(hex($ + 4096))")
	case label:
		return oneOf(d, labelType, "mid", "low", "high", "é")
	case integers:
		return from("range($ % 4)::integer[]", "[$ % 3, nullif($ % 5, 1), $][1:1 + i % 3]", "[$::integer]")
	case texts:
		return from("string_split($::varchar, '1')", "['a', nullif($::varchar, '2'), 'a long element, é'][1:$ % 4]")
	case record:
		return from("struct_pack(a := nullif($, 2)::integer, b := 'a' || $ % 3)", "struct_pack(a := ($ % 2)::integer, b := nullif($::varchar, '1'))")
	case mapping:
		return from("map(['a', 'b' || $ % 3][1:$ % 3], [$::integer, nullif(i % 3, 1)::integer][1:$ % 3])")
	}
	return from(
		oneOf(d, "varchar", "a", "", "ab", "B", "b a", "é山🌲", "a%_", " a "),
		oneOf(d, "varchar", "twelve bytes", "twelve bytes.", "twelve byte", "fifteen bytes..", "fifteen bytes...", "seven b", "seven by"),
		"$::varchar", "$::varchar", "'a' || $", "'part ' || i // 40000 || ' of ' || $ % 3000", "lpad($::varchar, 9, '0')", "md5($::varchar)",
		"'https://example.com/a/' || $ || '/pääge?b=' || i % 3",
		fmt.Sprintf("repeat('ab ', %s %% %d) || $", sequence(d, 100), pick(d, 7, 7, 100)))
}

func smallIntegers(d *dice, s string, n int) string {
	low := pick(d, 0, 0, 0, 0, 0, 1, 1, -3, -3, -n/2, 1000)
	fit := []string{"bigint", "integer"}
	if low+n < 30000 && low > -30000 {
		fit = append(fit, "smallint")
	}
	if low+n <= 127 && low >= -127 {
		fit = append(fit, "tinyint")
	}
	return fmt.Sprintf("(%s + %d)::%s", s, low, pick(d, fit...))
}

func oneOf(d *dice, typeName string, values ...string) string {
	return chosenBy(sequence(d, len(values)), typeName, values)
}

func chosenBy(number, typeName string, values []string) string {
	return fmt.Sprintf("(['%s'][1 + %s])::%s", strings.Join(values, "', '"), number, typeName)
}

// edges lists, for the types of each kind, the values at which functions go wrong.
// Each entry is a type and then its values, between bars.
var edges = [kinds][]string{
	integer: {
		"tinyint|0|1|-1|2|7|127|-128|-127|100", "smallint|0|1|-1|3|32767|-32768|256|12",
		"integer|0|1|-1|2|-2|5|10|-7|31|32|64|65|233|2147483647|-2147483648", "bigint|0|1|-1|2|3|4|-3|13|20|63|64|1000|-1000000",
	},
	extreme: {
		"bigint|0|1|-1|9223372036854775807|-9223372036854775808|9007199254740993|4294967296|3037000500",
		"ubigint|0|1|2|18446744073709551615|9223372036854775808|4294967296", "uinteger|0|1|7|4294967295|2147483648",
		"utinyint|0|1|3|255|128", "usmallint|0|2|65535|256",
		"hugeint|0|1|-1|170141183460469231731687303715884105727|-170141183460469231731687303715884105727|18446744073709551616|-9223372036854775809|10",
	},
	decimal: {
		"decimal(4, 1)|0|0.5|-0.5|1.5|2.5|-2.5|999.9|-999.9|127.5", "decimal(9, 3)|0|0.005|-0.015|1.25|999999.999|-3|99.995",
		"decimal(18, 6)|0|0.000001|-0.499999|999999999999.999999|2147483647.5|-12.345", "decimal(18, 0)|0|15|-25|999999999999999999",
		"decimal(4, 3)|0|0.999|-0.5|0.001", "decimal(19, 2)|0|92233720368547758.08|-1.05|99999999999999999.99",
	},
	wide: {
		"decimal(38, 10)|0|0.5|-1.5|9999999999999999999999999999.9999999999|-0.0000000001|18446744073709551616.25",
		"decimal(38, 0)|0|7|-15|99999999999999999999999999999999999999|-10000000000000000000",
		"decimal(38, 30)|0|0.5|-99999999.999999999999999999999999999999|1.25",
	},
	float:  {"double|0|-0.0|1|-1|0.5|-0.5|1.5|2.5|-2.5|0.1|nan|inf|-inf|1e308|5e-324|1e15|1e16|123456.789|1e-5|127.5|9223372036854775808|0.49999999999999994|100"},
	single: {"float|0|-0.0|1|-1.5|2.5|0.1|nan|inf|-inf|3.4e38|1e-45|16777216|123456.79|1e-5"},
	text: {
		"varchar||a|A|ab|abc|aXbXc| a |é|É|ǅß|İı|é山🌲|a%_|%|_|\\|a\\|.|a,b|a\"b|it''s|ab ab ab ab ab ab ab ab ab ab ab ab|%41+%zz|e\u0301o",
		"varchar|0|1|-1| 12 |1.5|-0.5|1e3|.5|5.|1_000|0x1F|127|128|99999999999|nan|-inf|true|F|t|x||00ff|YQ==",
		"varchar|2024-02-29|2023-02-29|2024-2-3|2024-02-29 12:00|2024-02-29T01:02:03.456789Z|2024-02-29 23:59:59+05:30|12:34:56|24:00:00|1 day|-2 hours 3 minutes|1.5 months|infinity|0001-01-01|[1, 2]|[a, NULL]|[]|[[1], [2, 3]]|{a: 1, b: x y}|{a=1, b=2}|[\"a,b\", ''c'']|low",
	},
	date: {"date|1970-01-01|1969-12-31|2024-02-29|2023-01-31|2021-01-03|2018-12-31|2000-12-31|1900-03-01|0001-01-01|9999-12-31|1582-10-10|0044-03-15 (BC)|12345-06-07|infinity|-infinity"},
	timestamp: {
		"timestamp|1970-01-01|1969-12-31 23:59:59.999999|2024-02-29 12:00:00.5|2023-01-31 23:30:00|2024-03-10 02:30:00|2024-11-03 01:30:00|2021-01-03 00:00:01|0001-01-01|9999-12-31 23:59:59.999999|infinity|-infinity",
	},
	instant: {"timestamptz|1970-01-01|1969-12-31 23:59:59.999999|2024-03-10 06:59:59|2024-03-10 07:00:00|2024-11-03 05:30:00|2024-11-03 06:30:00|2024-01-31 12:00:00.25|2100-07-01|infinity"},
	scaled: {
		"timestamp_ns|1970-01-01|1969-12-31 23:59:59.999999001|2024-02-29 12:00:00.123456489|2262-04-11|1677-09-23",
		"timestamp_ms|1970-01-01|1969-12-31 23:59:59.999|2024-02-29 12:00:00.5|9999-12-31", "timestamp_s|1970-01-01|1969-12-31 23:59:59|2024-02-29 12:00:01|0001-01-01",
	},
	clock:    {"time|00:00:00|23:59:59.999999|12:00:00|01:02:03.5|24:00:00"},
	interval: {"interval|0 days|1 month|30 days|1 day|24 hours|-1 day|-1 month|1 month -1 day|1 year 2 months 3 days 04:05:06.7|-90 minutes|1 microsecond|25 hours|100 years"},
}

// edgeValues fills a column with a kind's edges, if it has any.
func edgeValues(d *dice, k kind) string {
	if edges[k] == nil {
		return storedValues(d, k)
	}
	values := strings.Split(pick(d, edges[k]...), "|")
	number := fmt.Sprintf("(i * %d + %d) * (i + 31) %% 1000003 %% %d", 7919+2*d.roll(500), d.roll(1000), len(values))
	return chosenBy(number, values[0], values[1:]) // the number past the end gives NULL
}
