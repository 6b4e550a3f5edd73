package engine

import (
	"cmp"
	"strings"

	"github.com/colpack/colpack/dataset"
	"github.com/colpack/colpack/engine/sql"
	"github.com/colpack/colpack/internal/fault"
	"github.com/colpack/colpack/internal/types"
)

func (r *Run) copyTo(s *sql.Copy, q SQL) (Written, error) {
	var o WriteOptions
	for _, option := range s.Options {
		if err := o.set(option.Name, option.Value); err != nil {
			return Written{}, fault.Locate(err, option.ByteOffset())
		}
	}
	if o.formatOf(r.fs(), s.Path) != datasetFormat { // as in DuckDB, a file is replaced
		o.Mode = dataset.Overwrite
	}
	return r.write(q, s.Path, o)
}

// set takes an option of COPY.
func (o *WriteOptions) set(name, value string) error {
	header, isBool := types.ParseBool(value)
	isSeparator := name == "delimiter" || name == "delim" || name == "sep"
	switch {
	case name == "format" && strings.EqualFold(value, "csv"):
		o.Format = cmp.Or(o.Format, "csv") // a delimiter may have made it TSV
	case name == "format" && strings.EqualFold(value, "json"):
		o.Format = "jsonl" // as in DuckDB
	case name == "format":
		o.Format = strings.ToLower(value)
	case name == "compression":
		o.Compression = strings.ToLower(value)
	case name == "header" && isBool:
		o.NoHeader = !header
	case isSeparator && value == ",":
		o.Format = "csv"
	case isSeparator && (value == "\t" || value == `\t`):
		o.Format = "tsv"
	default:
		return fault.New(fault.Unsupported, "the option %s %q of COPY is not supported; there are FORMAT, COMPRESSION, HEADER, and a comma or tab as DELIMITER", name, value)
	}
	return nil
}
