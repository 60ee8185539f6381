package cli

import (
	"errors"
	"flag"
	"maps"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/internal/launch"
	"github.com/sheaf/sheaf/internal/staging"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/pipelines"
)

// A Pipeline is a job that "run NAME" offers.
type Pipeline struct {
	// Summary is one line, and Help any number that follow it in the help.
	Summary, Help string
	// Flags, if set, declares the pipeline's own flags.
	Flags func(*flag.FlagSet)
	// Steps returns the Beam runs to make in turn, once the flags are parsed.
	Steps func(Settings) ([]pipelines.Step, error)
}

// Settings are the values of the flags that every pipeline has.
type Settings struct {
	Store string
	// Output is empty for standard output.
	Output string
	Write  files.WriteOptions
}

var registeredPipelines = map[string]Pipeline{}

// RegisterPipeline adds a pipeline to the command "run". Call it from init.
func RegisterPipeline(name string, p Pipeline) { registeredPipelines[name] = p }

func runCommand(a *app) *cobra.Command {
	var children []*cobra.Command
	for _, name := range slices.Sorted(maps.Keys(registeredPipelines)) {
		children = append(children, a.pipelineCommand(name, registeredPipelines[name]))
	}
	return group("run", "Run a ready-made pipeline", children...)
}

func (a *app) pipelineCommand(name string, p Pipeline) *cobra.Command {
	cmd := &cobra.Command{
		Use: name, Short: p.Summary, Long: p.Summary + ".\n\n" + p.Help,
		Example: "  sheaf run " + name,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			steps, err := p.Steps(Settings{Store: a.store, Output: a.output, Write: a.writeOptions()})
			if err != nil {
				return err
			}
			return a.runSteps(cmd, steps)
		},
	}
	if p.Flags != nil {
		own := flag.NewFlagSet(name, flag.ContinueOnError)
		p.Flags(own)
		cmd.Flags().AddGoFlagSet(own)
	}
	a.jobFlags(cmd)
	a.storeFlag(cmd)
	a.inputFlags(cmd)
	a.outputFlags(cmd)
	return cmd
}

func (a *app) runSteps(cmd *cobra.Command, steps []pipelines.Step) error {
	if _, err := launch.Lookup(a.runner); err != nil {
		return usageError{err}
	}
	if a.output != "" {
		// The last step would find a taken path only after the others had run.
		if _, err := staging.NewDestination(cmd.Context(), a.output, staging.Options{Overwrite: a.overwrite}); err != nil {
			return err
		}
	}
	for _, step := range steps {
		if len(steps) == 1 {
			step.Name = ""
		}
		if step.Prepare != nil && a.graphPath == "" {
			if err := step.Prepare(cmd.Context()); err != nil {
				return err
			}
		}
		_, err := a.runStep(cmd, step.Name, func(s beam.Scope) error { return step.Build(cmd.Context(), s, a.readOptions()) })
		if drawn := a.graphPath != "" && errors.Is(err, errNotRun); err != nil && !drawn {
			return err
		}
	}
	return nil
}
