package types

import (
	"testing"
	"time"
)

func TestTextReadsAndSpells(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct {
		t          Type
		text, want string
	}{
		{Bool, " Y", "true"},
		{Int8, "-128", "-128"},
		{Int8, "128", refused},
		{Int32, " 1_000 ", "1000"},
		{Int32, "-1.5", "-2"},
		{Int32, "0x1f", "31"},
		{Int32, "", refused},
		{Uint64, "18446744073709551615", "18446744073709551615"},
		{HugeInt, "-170141183460469231731687303715884105728", "-170141183460469231731687303715884105728"},
		{HugeInt, "170141183460469231731687303715884105728", refused},
		{Decimal(5, 2), "-.005", "-0.01"},
		{Decimal(5, 2), "1e2", "100.00"},
		{Decimal(5, 2), "1e-9", "0.00"},
		{Decimal(5, 2), "999.995", refused},
		{Decimal(38, 30), "1e-10", "0.000000000100000000000000000000"},
		{Decimal(38, 30), "1e-30", "0.000000000000000000000000000001"},
		{Float64, "1e15", "1000000000000000.0"},
		{Float64, "1e16", "1e+16"},
		{Float64, "0.00001", "1e-05"},
		{Float64, "-Infinity", "-inf"},
		{Float64, "1e999", refused},
		{Float32, "0.1", "0.1"},
		{Date, "2020/1/2", "2020-01-02"},
		{Date, "2021-02-29", refused},
		{Date, "0001-01-01 (BC)", "0001-01-01 (BC)"},
		{Date, "12345-01-01", "12345-01-01"},
		{Date, "-infinity", "-infinity"},
		{Time, "10:00:00.1234567", "10:00:00.123456"},
		{Timestamp, "1969-12-31T23:59:59.250", "1969-12-31 23:59:59.25"},
		{Timestamp, "2020-01-01 01:00:00+02", "2020-01-01 01:00:00"},
		{TimestampTZ, "2020-01-01 1:2:3.120+05:30", "2019-12-31 19:32:03.12+00"},
		{TimestampOf(Nanoseconds, false), "2300-01-01", refused},
		{Interval, "1 year 2 months 3 days 04:05:06.5", "1 year 2 months 3 days 04:05:06.5"},
		{Interval, "14 months 1 day 100 hours ago", "-1 year -2 months -1 day -100:00:00"},
		{Interval, "-00:30:00", "-00:30:00"},
		{Interval, "1.5 months", "1 month 15 days"},
		{Interval, "3 parsecs", refused},
		{UUID, "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{Binary, `\x00a\x5c`, `\x00a\x5C`},
	} {
		got := refused
		if v, ok := Parse(c.t, c.text); ok {
			got = v.String()
		}
		if got != c.want {
			t.Errorf("%s %q: got %s, want %s", c.t, c.text, got, c.want)
		}
	}
}

func TestNestedText(t *testing.T) {
	list := NestedOf(List(String), []Value{TextOf(String, "a b"), TextOf(String, "it's"), NullOf(String)})
	record := NestedOf(Struct(Field{"tags", list.Type}), []Value{list})
	if got, want := record.String(), `{'tags': [a b, 'it\'s', NULL]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCivilDatesMatchTheStandardLibrary(t *testing.T) {
	for days := int64(-1_000_000); days < 1_000_000; days += 13 {
		want := time.Unix(days*secondsPerDay, 0).UTC()
		year, month, day := CivilOf(days)
		if year != want.Year() || month != int(want.Month()) || day != want.Day() || DaysOf(year, month, day) != days {
			t.Fatalf("day %d: got %d-%d-%d, want %v", days, year, month, day, want)
		}
	}
}
