// Package cli is sheaf's command line. A program that registers gatherers or
// pipelines of its own and then calls [Main] has the same commands as sheaf,
// with its own code available in them.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/runners"
)

// Exit statuses.
const (
	exitFailed     = 1
	exitUsage      = 2
	exitBrokenPipe = 128 + 13 // as a shell reports SIGPIPE
)

// Main runs the command in os.Args and exits. It is also a worker's entry point,
// so call it first in main.
func Main() {
	runners.Init()
	// With SIGPIPE ignored, a closed pipe is an error, and the job cleans up.
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second Ctrl-C ends the process at once.
	status := execute(ctx, os.Args[1:])
	for _, cleanUp := range atExit {
		cleanUp()
	}
	os.Exit(status)
}

// atExit removes what a command leaves behind, however it ended.
var atExit []func()

func execute(ctx context.Context, args []string) int {
	a := new(app)
	root := group(strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"),
		"Kiji gatherers, tagged joins and Rya's RDF on Apache Beam")
	root.Example = "  sheaf run households"
	root.SilenceErrors, root.SilenceUsage = true, true
	root.AddCommand(runCommand(a), gatherCommand(a), kijiCommand(a), joinCommand(a),
		rdfCommand(a), ryaCommand(a), tableCommand(a), catCommand(a), versionCommand())
	started := false
	prepare(root, &started)
	cmd := root
	args, err := templateArgs(args)
	if err == nil {
		root.SetArgs(hadoopSpelling(args))
		cmd, err = root.ExecuteContextC(ctx)
	}
	if err == nil || errors.Is(err, errNotRun) {
		err = a.finish(context.WithoutCancel(ctx))
	}
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, syscall.EPIPE):
		return exitBrokenPipe
	case misused || !started:
		fmt.Fprintf(os.Stderr, "%s: %v\nSee '%s --help'.\n", root.Name(), err, cmd.CommandPath())
		return exitUsage
	case ctx.Err() != nil:
		err = errors.New("interrupted")
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", root.Name(), err)
	return exitFailed
}

// hadoopSpelling accepts Hadoop's -conf, which has only one dash.
func hadoopSpelling(args []string) []string {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if args[i] == "-conf" {
			args[i] = "--conf"
		}
	}
	return args
}

// prepare completes a tree of commands. started tells an error from a command
// from one that cobra found in its arguments.
func prepare(cmd *cobra.Command, started *bool) {
	addBeamFlags(cmd)
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
	for _, child := range cmd.Commands() {
		prepare(child, started)
	}
}

// group returns a command that only holds others.
func group(name, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.ArbitraryArgs}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		var names []string
		for _, child := range cmd.Commands() {
			if child.IsAvailableCommand() {
				names = append(names, child.Name())
			}
		}
		return usagef("unknown command %q; choose from %s", args[0], strings.Join(names, ", "))
	}
	cmd.AddCommand(children...)
	for _, child := range children {
		if first, _, _ := strings.Cut(child.Example, "\n"); !strings.HasSuffix(first, `\`) && !strings.Contains(first, "#") {
			cmd.Example = strings.TrimPrefix(cmd.Example+"\n"+first, "\n")
		}
	}
	return cmd
}

// A usageError is a mistake in the command line. It exits with status 2.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }
