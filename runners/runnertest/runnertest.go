// Package runnertest registers a runner for testing that a pipeline is safe to
// retry. A cluster runs a bundle again when it loses a worker, and may run two
// attempts at once; neither the direct runner nor prism ever does.
package runnertest

import (
	"context"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/metrics"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"google.golang.org/protobuf/proto"

	"github.com/sheaf/sheaf/internal/launch"
	"github.com/sheaf/sheaf/runners/internal/inprocess"
)

// Twice is the runner's name. It is prism, but every bundle has a second attempt
// beside it. That attempt's side effects happen, while its outputs and counters
// are dropped. Standard output is not safe to retry, and gets everything twice.
const Twice = "twice"

// Once is the name of a scope whose DoFns are not copied. It is for a DoFn that
// gathers a test's results.
const Once = "runnertest.Once"

func init() { launch.Register(Twice, launch.Runner{Execute: execute}) }

// abandoned marks the ids and names of the second copies.
const abandoned = "_abandoned"

func execute(ctx context.Context, p *beam.Pipeline, _ launch.Options) (launch.Outcome, error) {
	outcome, err := inprocess.Run(ctx, p, copyStages)
	kept := outcome.Metrics.Query(func(m metrics.SingleResult) bool { return !strings.Contains(m.Transform(), abandoned) })
	outcome.Metrics = *metrics.NewResults(kept.Counters(), kept.Distributions(), kept.Gauges(), nil, nil)
	return outcome, err
}

// copyStages gives each chain of DoFns a copy, from one shuffle to the next.
// The copies end there, so only the first attempt's results go on.
func copyStages(model *pipepb.Pipeline) error {
	components := model.GetComponents()
	copies := map[string]*pipepb.PTransform{}
	for _, id := range fusible(components, model.GetRootTransformIds()) {
		second := proto.CloneOf(components.Transforms[id])
		second.UniqueName += abandoned
		for tag, output := range second.Outputs {
			dropped := proto.CloneOf(components.Pcollections[output])
			dropped.UniqueName += abandoned
			second.Outputs[tag], components.Pcollections[output+abandoned] = output+abandoned, dropped
		}
		copies[id+abandoned] = second
	}
	for id, second := range copies {
		var parDo pipepb.ParDoPayload
		if second.GetSpec().GetUrn() == graphx.URNParDo {
			if err := proto.Unmarshal(second.GetSpec().GetPayload(), &parDo); err != nil {
				return err
			}
		}
		for tag, input := range second.Inputs {
			if components.Pcollections[input+abandoned] != nil && parDo.GetSideInputs()[tag] == nil {
				second.Inputs[tag] = input + abandoned
			}
		}
		components.Transforms[id] = second
		model.RootTransformIds = append(model.RootTransformIds, id)
	}
	return nil
}

// fusible returns the transforms, among ids and within them, that a runner may
// put in one bundle with their neighbours.
func fusible(components *pipepb.Components, ids []string) (found []string) {
	for _, id := range ids {
		transform := components.Transforms[id]
		if strings.Contains(transform.GetUniqueName(), Once) {
			continue
		}
		switch transform.GetSpec().GetUrn() {
		case graphx.URNParDo, graphx.URNFlatten, graphx.URNWindow:
			found = append(found, id)
		case "":
			found = append(found, fusible(components, transform.GetSubtransforms())...)
		}
	}
	return found
}
