package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// readsFiles marks the flags that help lists apart, as few jobs need them.
const readsFiles = "reads-files"

// usage prints the examples first, and the flags in groups that are wrapped to the terminal.
func (a *app) usage(command *cobra.Command) error {
	section := func(title, body string) {
		if body = strings.TrimRight(body, "\n"); body != "" {
			fmt.Fprintf(a.stdout, "%s\n%s\n\n", a.stdout.paint(bold, title+":"), body)
		}
	}
	line := command.UseLine()
	if command.HasAvailableSubCommands() {
		line = command.CommandPath() + " COMMAND"
	}
	section("Usage", "  "+line)
	section("Examples", command.Example)

	var commands strings.Builder
	for _, c := range command.Commands() {
		if c.IsAvailableCommand() {
			fmt.Fprintf(&commands, "  %-*s %s\n", c.NamePadding(), c.Name(), c.Short)
		}
	}
	section("Commands", commands.String())

	var own, reading, resources pflag.FlagSet
	command.Flags().VisitAll(func(f *pflag.Flag) {
		switch {
		case command.Root().PersistentFlags().Lookup(f.Name) != nil:
			resources.AddFlag(f)
		case f.Annotations[readsFiles] != nil:
			reading.AddFlag(f)
		default:
			own.AddFlag(f)
		}
	})
	width := a.stdout.width()
	section("Flags", own.FlagUsagesWrapped(width))
	section("Reading files", reading.FlagUsagesWrapped(width))
	section("Resources", resources.FlagUsagesWrapped(width))
	return nil
}

// completeWith makes shells offer some values for a flag.
func completeWith(command *cobra.Command, flag string, values ...string) {
	// It fails only for a flag that does not exist.
	_ = command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}
