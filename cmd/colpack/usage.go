package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// takes checks the number of arguments, and says what they should be. most is -1 for any number.
func takes(least, most int, what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return usagef("%s takes %s, but got %s", command.Name(), what, counted(int64(len(args)), "argument"))
		}
		return nil
	}
}

// suggestFlag adds to the error of an unknown flag those that are spelled nearly so.
func suggestFlag(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	// Cobra measures likeness only between commands.
	flags := &cobra.Command{SuggestionsMinimumDistance: 2}
	command.Flags().VisitAll(func(f *pflag.Flag) {
		flags.AddCommand(&cobra.Command{Use: f.Name, Hidden: f.Hidden, Run: func(*cobra.Command, []string) {}})
	})
	if near := flags.SuggestionsFor(unknown.GetSpecifiedName()); near != nil {
		return fmt.Errorf("%w; did you mean --%s?", err, strings.Join(near, " or --"))
	}
	return err
}

// shieldComments puts a space before SQL that starts with a comment, which would be taken for a flag.
func shieldComments(args []string) []string {
	shielded := append([]string{}, args...) // Cobra takes nil to mean the process's own
	for i, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		if strings.HasPrefix(arg, "--") && strings.Contains(arg, "\n") && strings.ContainsAny(name, " \n") {
			shielded[i] = " " + arg
		}
	}
	return shielded
}
