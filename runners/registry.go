package runners

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/metrics"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // Deprecated, but by far the fastest on one machine.
)

// A Runner is a way to execute pipelines. Only the subpackages need this type.
type Runner struct {
	// Execute runs the job. It stops the job when ctx is cancelled, and returns
	// an error for a job that ended in any state but done.
	Execute func(ctx context.Context, p *beam.Pipeline, opts Options) (Outcome, error)
	// Remote reports whether the workers may be on other machines. Nil means no.
	Remote func(Options) bool

	serial bool // one split at a time
}

// An Outcome is what a Runner knows of a job that did not fail.
type Outcome struct {
	JobID   string
	Metrics metrics.Results
	// Pending says that the job was only submitted or staged.
	Pending bool
}

var registry = map[string]Runner{"direct": {Execute: executeDirect, serial: true}}

// Register makes a runner available by name. Call it from init.
func Register(name string, runner Runner) { registry[name] = runner }

// Names returns the names of the registered runners, sorted.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }

// Check reports whether name is that of a registered runner.
func Check(name string) error {
	_, err := lookup(name)
	return err
}

func lookup(name string) (Runner, error) {
	key := strings.TrimSuffix(strings.ToLower(cmp.Or(name, "direct")), "runner")
	runner, ok := registry[key]
	if !ok {
		return Runner{}, fmt.Errorf("unknown runner %q; this program has %s", name, strings.Join(Names(), ", "))
	}
	return runner, nil
}

func executeDirect(ctx context.Context, p *beam.Pipeline, _ Options) (Outcome, error) {
	result, err := direct.Execute(ctx, p)
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Metrics: result.Metrics()}, nil
}
