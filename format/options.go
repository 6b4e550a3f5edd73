package format

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/memory"
	"github.com/colpack/colpack/internal/types"
	"github.com/colpack/colpack/internal/vfs"
)

// Options says how to read files. A zero field leaves the choice to the data.
type Options struct {
	Budget  *memory.Budget // required
	FS      vfs.FS         // where paths lead
	Stdin   io.Reader      // what the path "-" reads
	TempDir string         // where a pipe is spooled

	Format   string // csv, tsv, json, jsonl, lines, parquet or arrow
	Filename bool   // add each row's path as a column
	// Types declares the types of some columns.
	Types types.Schema
	// Target is the table that the rows are for. Text is read as its types,
	// except that integers, decimals and nested types may come out wider.
	Target types.Schema

	// The rest are described by Settings.
	Encoding      string
	Separator     byte
	Quote         byte
	NoQuotes      bool
	Skip          *int
	HeaderRows    *int
	Names         []string
	Nulls         []string
	AllText       bool
	DecimalMark   byte
	DateOrder     string
	DateFormat    string
	TotalRow      string
	KeepBlankRows bool
	PadShortRows  bool
	NoPartitions  bool
	Rejects       string
	MaxRejects    *float64 // a share of the rows, from 0 to 1
}

// WriteOptions says how to write a file.
type WriteOptions struct {
	Format      string // as in Options
	Compression string // gzip or zstd; Parquet also takes snappy and none
	NoHeader    bool
	Workers     int
	Account     *memory.Account // required
}

// Setting is an option that can be given as text: as a flag, or in SQL.
type Setting struct {
	Name, Help string
	Switch     bool // the name alone means true
	set        func(o *Options, value string) error
}

// Settings lists what Options.Set takes.
var Settings = []Setting{
	{"encoding", "encoding of text files, such as windows-1252 (default UTF-8, or as a byte order mark says)", false,
		func(o *Options, v string) error { o.Encoding = v; return nil }},
	{"separator", "character between fields, or tab", false,
		func(o *Options, v string) error { return setCharacter(&o.Separator, v) }},
	{"quote", "character around fields, or none", false, setQuote},
	{"skip", "number of lines above the header", false,
		func(o *Options, v string) error { return setCount(&o.Skip, v) }},
	{"header", "whether the first row holds names: true, false, or the number of header rows", true, setHeader},
	{"names", "column names, separated by commas, to use instead of the header's", false,
		func(o *Options, v string) error { o.Names = strings.Split(v, ","); return nil }},
	{"null", "text that means NULL in every column, instead of NA, N/A, null and NULL (repeatable)", false,
		func(o *Options, v string) error { o.Nulls = append(slices.Clip(o.Nulls), v); return nil }},
	{"all-text", "read every column without a declared type as text", true,
		func(o *Options, v string) error { return setSwitch(&o.AllText, v) }},
	{"decimal", "decimal mark: point or comma", false, setDecimalMark},
	{"date-order", "order of dates such as 01/02/2026: dmy or mdy", false,
		func(o *Options, v string) error { return setChoice(&o.DateOrder, v, "dmy", "mdy") }},
	{"date-format", "one more spelling of dates or timestamps, such as %d%m%y", false,
		func(o *Options, v string) error { o.DateFormat = v; return nil }},
	{"total-row", "what to do with a last row that is labelled as a total: keep or skip", false,
		func(o *Options, v string) error { return setChoice(&o.TotalRow, v, "keep", "skip") }},
	{"keep-blank-rows", "read a row of nothing but separators as NULLs", true,
		func(o *Options, v string) error { return setSwitch(&o.KeepBlankRows, v) }},
	{"pad-short-rows", "read the fields that a row lacks as NULLs", true,
		func(o *Options, v string) error { return setSwitch(&o.PadShortRows, v) }},
	{"no-partitions", "take no columns from folders named key=value", true,
		func(o *Options, v string) error { return setSwitch(&o.NoPartitions, v) }},
	{"rejects", "CSV file in which to set bad rows aside, instead of failing", false,
		func(o *Options, v string) error { o.Rejects = v; return nil }},
	{"max-rejects", "share of the rows that may be set aside (default 1%)", false, setMaxRejects},
}

// synonyms are the names that other tools have for Settings.
var synonyms = map[string]string{
	"sep": "separator", "delim": "separator", "delimiter": "separator", "nullstr": "null", "all-varchar": "all-text",
	"decimal-separator": "decimal", "dateformat": "date-format", "timestampformat": "date-format", "null-padding": "pad-short-rows",
}

// Set gives one of the Settings a value. An underscore may stand for a hyphen.
func (o *Options) Set(name, value string) error {
	key := strings.ReplaceAll(strings.ToLower(name), "_", "-")
	var known []string
	for _, s := range Settings {
		if s.Name != key && s.Name != synonyms[key] {
			known = append(known, s.Name)
		} else if err := s.set(o, value); err != nil {
			return fault.New(fault.InvalidArgument, "%s cannot be %q: %w", name, value, err)
		} else {
			return nil
		}
	}
	return fault.New(fault.InvalidArgument, "there is no option %q for reading files; there are %s", name, strings.Join(known, ", "))
}

func setSwitch(option *bool, value string) error {
	var ok bool
	if *option, ok = types.ParseBool(value); !ok {
		return errors.New("give true or false")
	}
	return nil
}

func setChoice(option *string, value string, choices ...string) error {
	if *option = strings.ToLower(value); !slices.Contains(choices, *option) {
		return errors.New("give " + strings.Join(choices, " or "))
	}
	return nil
}

func setCount(option **int, value string) error {
	n, err := strconv.Atoi(value)
	if err != nil || n < 0 {
		return errors.New("give a number from 0 up")
	}
	*option = &n
	return nil
}

func setCharacter(option *byte, value string) error {
	if value == "tab" || value == `\t` {
		value = "\t"
	}
	if len(value) != 1 || value == "\n" || value == "\r" {
		return errors.New("give one ASCII character")
	}
	*option = value[0]
	return nil
}

func setQuote(o *Options, value string) error {
	if o.NoQuotes = value == "none" || value == ""; o.NoQuotes {
		return nil
	}
	return setCharacter(&o.Quote, value)
}

func setHeader(o *Options, value string) error {
	if present, ok := types.ParseBool(value); ok {
		value = types.BoolOf(present).Int.String()
	}
	return setCount(&o.HeaderRows, value)
}

func setDecimalMark(o *Options, value string) error {
	switch value {
	case "point", ".":
		o.DecimalMark = '.'
	case "comma", ",":
		o.DecimalMark = ','
	default:
		return errors.New("give point or comma")
	}
	return nil
}

func setMaxRejects(o *Options, value string) error {
	number, isPercent := strings.CutSuffix(value, "%")
	percent, err := strconv.ParseFloat(number, 64)
	if err != nil || !isPercent || !(percent >= 0 && percent <= 100) {
		return errors.New("give a percentage, such as 5%")
	}
	o.MaxRejects = new(percent / 100)
	return nil
}
