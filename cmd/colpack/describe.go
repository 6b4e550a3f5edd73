package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/colpack/colpack"
	"github.com/spf13/cobra"
)

func (a *app) describe() *cobra.Command {
	var read readFlags
	var output outputFlags
	command := &cobra.Command{
		Use:   "describe PATH...",
		Short: "Print each column's type, NULLs, distinct values and range",
		Args:  cobra.MinimumNArgs(1),
		RunE: a.withDB(func(ctx context.Context, db *colpack.DB, paths []string) error {
			source, err := read.open(db, paths...)
			if err != nil {
				return err
			}
			summary, err := summarizeColumns(ctx, db, source)
			if err != nil {
				return err
			}
			_, err = a.print(ctx, summary, output)
			return err
		}),
	}
	read.addTo(command)
	output.addTo(command)
	return command
}

// summarizeColumns aggregates all columns in one pass, and gives each of them a row.
func summarizeColumns(ctx context.Context, db *colpack.DB, source *colpack.Frame) (*colpack.Frame, error) {
	columns, err := source.Columns(ctx)
	if err != nil {
		return nil, err
	}
	if err := db.Register("source", source); err != nil {
		return nil, err
	}
	var aliases, summaries []string
	var params []any
	for i, c := range columns {
		values := "approx_count_distinct(%[1]s), 'min': min(%[1]s)::text, 'max': max(%[1]s)::text"
		if strings.HasSuffix(c.Type, "[]") || strings.HasPrefix(c.Type, "STRUCT") || strings.HasPrefix(c.Type, "MAP") {
			values = "null::bigint, 'min': null::text, 'max': null::text"
		}
		alias := fmt.Sprint("c", i)
		aliases, params = append(aliases, alias), append(params, c.Name, c.Type)
		summaries = append(summaries, fmt.Sprintf(
			"{'column': ?, 'type': ?, 'values': count(%[1]s), 'nulls': count(*) - count(%[1]s), 'approx_distinct': "+values+"}", alias))
	}
	return db.SQL(fmt.Sprintf("select unnest([%s], recursive := true) from source as s(%s)",
		strings.Join(summaries, ", "), strings.Join(aliases, ", ")), params...), nil
}
