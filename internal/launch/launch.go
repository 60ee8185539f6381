// Package launch is the registry of runners: package runners looks them up in it,
// its subpackages add to it, and the command line lists it.
package launch

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/metrics"
)

// A Runner is a way to execute pipelines.
type Runner struct {
	// Execute runs the job. It stops the job when ctx is cancelled, and returns
	// an error for a job that ended in any state but done.
	Execute func(ctx context.Context, p *beam.Pipeline, opts Options) (Outcome, error)
	// Remote reports whether the workers may be on other machines. Nil means no.
	Remote func(Options) bool
	// Serial says that it processes one split at a time.
	Serial bool
}

// Options are those of runners.Options that concern a Runner.
type Options struct {
	Runner string
	Flags  map[string]string
	Status io.Writer
}

// An Outcome is what a Runner knows of a job that did not fail.
type Outcome struct {
	JobID   string
	Metrics metrics.Results
	// Pending says that the job was only submitted or staged.
	Pending bool
}

var registry = map[string]Runner{}

// Register makes a runner available by name. Call it from init.
func Register(name string, runner Runner) { registry[name] = runner }

// Names returns the names of the registered runners, sorted.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }

// Lookup also takes Beam's long names, such as DataflowRunner. The default is "direct".
func Lookup(name string) (Runner, error) {
	key := strings.TrimSuffix(strings.ToLower(cmp.Or(name, "direct")), "runner")
	runner, ok := registry[key]
	if !ok {
		return Runner{}, fmt.Errorf("unknown runner %q; this program has %s", name, strings.Join(Names(), ", "))
	}
	return runner, nil
}
