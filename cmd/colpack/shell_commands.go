package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// dotCommand is a line for the shell itself.
type dotCommand struct {
	name, argument, help string
	run                  func(ctx context.Context, argument string) error
}

func (s *shell) dotCommands() []dotCommand {
	return []dotCommand{
		{".tables", "", "list the tables", func(ctx context.Context, _ string) error {
			return s.runSQL(ctx, "show tables", resultFlags{outputFlags: outputFlags{format: s.results.format}})
		}},
		{".schema", "TABLE", "list a table's columns and types", func(ctx context.Context, table string) error {
			return s.runSQL(ctx, "describe "+table, resultFlags{outputFlags: outputFlags{format: s.results.format}})
		}},
		{".chart", "QUERY", "draw a result of two columns", func(ctx context.Context, query string) error {
			return s.runSQL(ctx, query, resultFlags{outputFlags{chart: true}, s.results.timer})
		}},
		{".read", "FILE", "run the statements in a file", func(ctx context.Context, path string) error {
			script, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			return s.runSQL(ctx, string(script), s.results)
		}},
		{".format", "FORMAT", "print results as a table, csv, tsv, json, jsonl or markdown", func(_ context.Context, format string) error {
			s.results.chart = false
			return s.results.format.Set(format)
		}},
		{".maxrows", "N", "cut a table to so many rows; 0 shows all", func(_ context.Context, text string) error {
			n, err := strconv.ParseUint(text, 10, 16)
			if err != nil {
				return errors.New("give a number from 0 to 65535")
			}
			s.results.maxRows = uint16(n)
			return nil
		}},
		{".timer", "on|off", "print each statement's time", func(_ context.Context, state string) error {
			if state != "on" && state != "off" {
				return errors.New("give on or off")
			}
			s.results.timer = state == "on"
			return nil
		}},
		{".help", "", "show this", func(context.Context, string) error {
			for _, c := range s.dotCommands() {
				say(s.stdout, "%-16s %s", c.name+" "+c.argument, c.help)
			}
			say(s.stdout, "\nSQL can read a file by its name: from 'trips.csv' limit 5;\nCtrl-R searches the history, and Ctrl-C cancels a query.")
			return nil
		}},
		{".quit", "", "leave, as Ctrl-D does", func(context.Context, string) error { return errQuit }},
	}
}

func (s *shell) dotCommand(ctx context.Context, line string) error {
	name, argument, _ := strings.Cut(strings.TrimSuffix(line, ";"), " ")
	argument = strings.TrimSpace(argument)
	if name == ".exit" {
		return errQuit
	}
	var names []string
	for _, c := range s.dotCommands() {
		switch names = append(names, c.name); {
		case c.name != name:
		case (argument == "") != (c.argument == ""):
			return fmt.Errorf("write %s", strings.TrimSpace(c.name+" "+c.argument))
		default:
			return c.run(ctx, argument)
		}
	}
	return fmt.Errorf("unknown command %s; there are %s", name, strings.Join(names, ", "))
}
