package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/spf13/cobra"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/launch"
	"github.com/sheaf/sheaf/internal/staging"
	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/runners"
)

// errNotRun ends a command early, with success: its job was only drawn,
// submitted or staged, so there is no result to go on with.
var errNotRun = errors.New("the job has not run")

// run builds one job and runs it as the flags say. Its counters go into the
// summary, which is printed when the command ends. A command returns run's error
// as it is, since errNotRun may be among them.
func (a *app) run(cmd *cobra.Command, build func(beam.Scope) error) (runners.Result, error) {
	return a.runStep(cmd, "", build)
}

// runStep is run for a command of several jobs, each with a name.
func (a *app) runStep(cmd *cobra.Command, step string, build func(beam.Scope) error) (runners.Result, error) {
	if _, err := launch.Lookup(a.runner); err != nil {
		return runners.Result{}, usageError{err}
	}
	if step != "" {
		if err := checkWaits(cmd); err != nil {
			return runners.Result{}, err
		}
	}
	p, err := a.build(step, build)
	if err != nil {
		return runners.Result{}, err
	}
	if err := a.protectInputs(p); err != nil {
		return runners.Result{}, err
	}
	if a.graphPath != "" {
		return runners.Result{}, cmp.Or(a.draw(cmd.Context(), p), errNotRun)
	}
	if a.reportPath != "" {
		// A wrong path must not fail a job whose output is already in place.
		if err := checkWritable(cmd.Context(), a.reportPath); err != nil {
			return runners.Result{}, err
		}
	}
	display := newProgressDisplay(step, cmd.Flag("output") != nil && a.output == "")
	result, err := runners.Run(cmd.Context(), p, runners.Options{
		Runner: a.runner, Flags: beamFlags(cmd), Verbose: a.verbose, Progress: display.update,
	})
	display.clear()
	if err != nil {
		return result, err
	}
	if result.Pending {
		return result, errNotRun
	}
	a.jobs = append(a.jobs, newJobReport(step, result))
	return result, nil
}

func (a *app) build(step string, build func(beam.Scope) error) (*beam.Pipeline, error) {
	p, s := beam.NewPipelineWithRoot()
	if a.rejects = nil; a.skipBad || a.rejectsPath != "" {
		a.rejects = new(files.Rejects)
	}
	if err := build(s); err != nil || a.rejects == nil {
		return p, err
	}
	return p, files.WriteRejects(s, a.rejects, stepPath(a.rejectsPath, step), files.WriteOptions{Overwrite: a.overwrite})
}

// draw adds a job to the file of --graph-out.
func (a *app) draw(ctx context.Context, p *beam.Pipeline) error {
	if err := runners.WriteGraph(&a.graph, p); err != nil {
		return err
	}
	return writeFile(ctx, a.graphPath, a.graph.Bytes())
}

// protectInputs refuses to write over what this job or an earlier one reads, be
// it with an output, the report or the graph.
func (a *app) protectInputs(p *beam.Pipeline) error {
	plan, err := job.Inspect(p)
	if err != nil {
		return err
	}
	a.reads = append(a.reads, plan.Reads...)
	plan.Reads = a.reads
	for _, path := range []string{a.reportPath, a.graphPath} {
		if path != "" {
			plan.Writes = append(plan.Writes, vfs.PlaceOf(path))
		}
	}
	return plan.Check()
}

// stepPath gives each job of a command its own place: bad.jsonl becomes
// bad.import.jsonl, and the folder bad becomes bad/import.
func stepPath(path, step string) string {
	switch {
	case path == "" || step == "":
		return path
	case !staging.IsOneFile(path):
		return vfs.Join(path, step)
	}
	return vfs.Dir(path) + strings.Join(slices.Insert(strings.SplitN(vfs.Base(path), ".", 2), 1, step), ".")
}
