package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/colpack/colpack"
	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"
)

func (a *app) describe() *cobra.Command {
	var read readFlags
	var output outputFlags
	command := &cobra.Command{
		Use:   "describe PATH...",
		Short: "Summarize each column: NULLs, range, quartiles and a histogram",
		Example: `  colpack describe trips.csv
  colpack describe trips.colpack --format json`,
		Args: takes(1, -1, "a dataset or files"),
		RunE: a.withDB(func(ctx context.Context, db *colpack.DB, paths []string) error {
			source, err := read.open(db, paths...)
			if err != nil {
				return err
			}
			// Each column is read by itself, which text would make slow and a pipe impossible.
			if slices.ContainsFunc(paths, isReadWhole) {
				table, err := source.Collect(ctx)
				if err != nil {
					return err
				}
				defer table.Close()
				source = table.Frame()
			}
			summaries, err := summarize(ctx, db, source)
			if err != nil {
				return err
			}
			if a.stdout.isTerminal() && output.format == "" && !output.isFile() {
				printSummaries(a.stdout, summaries)
				return nil
			}
			_, err = a.print(ctx, tabulateSummaries(db, summaries), output)
			return err
		}),
	}
	read.addTo(command)
	output.addTo(command)
	return command
}

func isReadWhole(path string) bool {
	extension := filepath.Ext(filepath.Clean(path))
	return extension != ".colpack" && extension != ".parquet"
}

func tabulateSummaries(db *colpack.DB, summaries []summary) *colpack.Frame {
	rows := make([][]any, len(summaries))
	for i, s := range summaries {
		var histogram *string
		if s.histogram != nil {
			histogram = new(sparkline(s.histogram))
		}
		rows[i] = []any{s.Name, s.Type, s.Values, s.Nulls, s.Distinct, s.Min, s.Max, s.Q25, s.Median, s.Q75, s.commonest, histogram}
	}
	return db.FromRows(strings.Fields("column type values nulls approx_distinct min max q25 median q75 commonest histogram"), rows...)
}

// printSummaries gives each column two lines, as one would not fit a terminal.
func printSummaries(out *screen, summaries []summary) {
	const valueWidth = 30
	shown := func(value string) string { return runewidth.Truncate(colpack.Printable(value), valueWidth, "…") }
	for _, s := range summaries {
		facts := []string{colpack.Printable(s.Type), counted(s.Nulls, "null")}
		if s.Distinct != nil {
			facts = append(facts, "~"+humanize.Comma(*s.Distinct)+" distinct")
		}
		fmt.Fprintln(out, out.paint(bold, colpack.Printable(s.Name))+"  "+out.paint(faint, strings.Join(facts, ", ")))

		var details []string
		for i, value := range []*string{s.Min, s.Q25, s.Median, s.Q75, s.Max} {
			if value != nil {
				details = append(details, []string{"min ", "25% ", "median ", "75% ", "max "}[i]+shown(*value))
			}
		}
		if s.commonest != nil && s.histogram[0] > 1 {
			details = append(details, fmt.Sprintf("commonest %s (%s)", shown(*s.commonest), counted(s.histogram[0], "row")))
		}
		lead := out.paint(cyan, runewidth.FillRight(sparkline(s.histogram), mostBars))
		for _, line := range wrap(details, out.width()-mostBars-4) {
			fmt.Fprintf(out, "  %s  %s\n", lead, line)
			lead = strings.Repeat(" ", mostBars)
		}
	}
	if len(summaries) > 0 {
		rows := summaries[0].Values + summaries[0].Nulls
		fmt.Fprintln(out, out.paint(faint, "("+counted(rows, "row")+", "+counted(int64(len(summaries)), "column")+")"))
	}
}

// wrap joins phrases into lines of some width, without splitting one.
func wrap(phrases []string, width int) (lines []string) {
	for _, phrase := range phrases {
		if last := len(lines) - 1; last >= 0 && runewidth.StringWidth(lines[last]+"  "+phrase) <= width {
			lines[last] += "  " + phrase
		} else {
			lines = append(lines, phrase)
		}
	}
	return lines
}

// sparkline has a bar for each count. Only zero is blank.
func sparkline(counts []int64) string {
	levels := []rune(" ▁▂▃▄▅▆▇█")
	bars := make([]rune, len(counts))
	for i, n := range counts {
		most := max(slices.Max(counts), 1)
		bars[i] = levels[(n*8+most-1)/most]
	}
	return string(bars)
}
