// Package runnertest registers a runner for testing that a pipeline is safe to
// retry. A cluster runs a bundle again when it loses a worker, and may run two
// attempts at once; neither the direct runner nor prism ever does.
package runnertest

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/metrics"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"google.golang.org/protobuf/proto"

	"github.com/sheaf/sheaf/runners"
	"github.com/sheaf/sheaf/runners/internal/inprocess"
)

// Twice is the runner's name. It is prism, but a second copy of each DoFn gets
// every element too. That copy's side effects happen, while its outputs and
// counters are dropped, like those of an attempt that a runner gave up on.
const Twice = "twice"

// Once is the name of a scope whose DoFns are not copied. It is for a DoFn that
// gathers a test's results.
const Once = "runnertest.Once"

func init() { runners.Register(Twice, runners.Runner{Execute: execute}) }

// abandoned marks the ids and names of the second copies.
const abandoned = "_abandoned"

func execute(ctx context.Context, p *beam.Pipeline, _ runners.Options) (runners.Outcome, error) {
	outcome, err := inprocess.Run(ctx, p, copyDoFns)
	kept := outcome.Metrics.Query(func(m metrics.SingleResult) bool { return !strings.Contains(m.Transform(), abandoned) })
	outcome.Metrics = *metrics.NewResults(kept.Counters(), kept.Distributions(), kept.Gauges(), nil, nil)
	return outcome, err
}

func copyDoFns(model *pipepb.Pipeline) error {
	components := model.GetComponents()
	for _, id := range slices.Sorted(maps.Keys(components.Transforms)) {
		first := components.Transforms[id]
		if first.GetSpec().GetUrn() != graphx.URNParDo || strings.Contains(first.GetUniqueName(), Once) {
			continue
		}
		second := proto.CloneOf(first)
		second.UniqueName += abandoned
		for tag, output := range second.Outputs {
			dropped := proto.CloneOf(components.Pcollections[output])
			dropped.UniqueName += abandoned
			second.Outputs[tag], components.Pcollections[output+abandoned] = output+abandoned, dropped
		}
		components.Transforms[id+abandoned] = second
		model.RootTransformIds = append(model.RootTransformIds, id+abandoned)
	}
	return nil
}
