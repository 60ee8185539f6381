// Package runners runs a Beam pipeline and returns its counters.
//
// It adds what beam.Run leaves out: a cancelled job is an error, the error is
// the cause without the runner's wrapping, unfinished output is removed, and a
// job that cannot work on the chosen runner is refused before it starts.
//
// The direct runner is built in. The others register by blank import:
//
//	import _ "github.com/sheaf/sheaf/runners/prism"
package runners

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/launch"
)

// Options say where and how a pipeline runs. The zero value runs it quietly on
// the direct runner.
type Options struct {
	// Runner is "direct", the default, or the name of a subpackage that the
	// program imports.
	Runner string
	// Flags are Beam's own flags, by name, such as "project" or "endpoint".
	Flags map[string]string
	// Verbose sends Beam's own logging to standard error.
	Verbose bool
	// Status takes lines about a remote job, such as its id. The default is
	// standard error.
	Status io.Writer
	// Progress, if set, is called from one other goroutine while a job runs in
	// this process.
	Progress func(Progress)
}

func (o Options) forRunner() launch.Options {
	return launch.Options{Runner: o.Runner, Flags: o.Flags, Status: cmp.Or[io.Writer](o.Status, os.Stderr)}
}

// Init prepares Beam. Call it first in main: when a runner has started the
// program as one of its workers, Init serves the job and does not return.
// Registering DoFns or gatherers after Init is an error; do that in init.
func Init() {
	if isWorker() {
		flag.Parse()
	}
	initBeam()
}

func isWorker() bool { return slices.Contains(os.Args[1:], "--worker=true") }

// ballast spaces out garbage collections. A batched job holds little but
// allocates fast, and would otherwise spend much of its time marking Beam's
// own tables. The memory is never touched, so it takes no RAM itself.
var ballast []byte //nolint:unused // Being held is its whole use.

var initBeam = sync.OnceFunc(func() {
	ballast = make([]byte, 16<<20)
	if !beam.Initialized() {
		beam.Init()
	}
})

// Run runs a pipeline to its end. Cancelling ctx stops the job.
//
// A job that fails or is cancelled returns an error and publishes no file
// output. On runners whose workers are in this process, the error is the value
// that the transform returned, so errors.Is and errors.As work on it.
func Run(ctx context.Context, p *beam.Pipeline, opts Options) (Result, error) {
	start := time.Now()
	runner, err := launch.Lookup(opts.Runner)
	if err != nil {
		return Result{}, err
	}
	plan, err := job.Inspect(p)
	if err != nil {
		return Result{}, err
	}
	remote := runner.Remote != nil && runner.Remote(opts.forRunner())
	if remote {
		if err := checkReachable(plan, opts.Runner); err != nil {
			return Result{}, err
		}
		if !beam.Initialized() {
			return Result{}, errors.New("call runners.Init first in main: workers run this program too, and would each start the job again")
		}
		plan.Before, plan.Ready, opts.Progress = nil, nil, nil
	}
	Init()
	setLogging(opts.Verbose)

	outcome, err := execute(ctx, runner, p, plan, opts)
	for _, after := range plan.After {
		if afterErr := after(context.WithoutCancel(ctx), err != nil); err == nil {
			err = afterErr
		}
	}
	if err != nil {
		return Result{}, err
	}
	return Result{
		JobID:    outcome.JobID,
		Pending:  outcome.Pending,
		Counters: sumCounters(outcome.Metrics),
		Notes:    plan.Notes,
		Elapsed:  time.Since(start),
	}, nil
}

func execute(ctx context.Context, runner launch.Runner, p *beam.Pipeline, plan *job.Plan, opts Options) (launch.Outcome, error) {
	defer watch(plan, opts.Progress)()
	for _, before := range plan.Before {
		if err := before(ctx); err != nil {
			return launch.Outcome{}, err
		}
	}
	run := &job.Run{Serial: runner.Serial}
	// Cancelling releases the pool tasks that a failed job leaves waiting.
	jobCtx, cancel := context.WithCancel(run.Context(ctx))
	defer cancel()
	outcome, err := runner.Execute(jobCtx, p, opts.forRunner())
	switch {
	case ctx.Err() != nil:
		return launch.Outcome{}, fmt.Errorf("the job was stopped: %w", ctx.Err())
	case err != nil:
		return launch.Outcome{}, run.Cause(err)
	}
	for _, ready := range plan.Ready {
		if err := ready(ctx); err != nil {
			return launch.Outcome{}, err
		}
	}
	// Publishing is brief, and stopping half-way would help nobody.
	return outcome, run.Publish(context.WithoutCancel(ctx))
}

// checkReachable refuses the places that workers on other machines cannot use.
func checkReachable(plan *job.Plan, runner string) error {
	var errs []error
	told := map[string]bool{}
	for _, place := range slices.Concat(plan.Reads, plan.Writes) {
		if place.Fix != "" && !told[place.Fix] {
			told[place.Fix] = true
			errs = append(errs, fmt.Errorf("the workers of %s cannot reach %s: %s", runner, place.Name, place.Fix))
		}
	}
	return errors.Join(errs...)
}
