// Package prism registers the runner "prism": Beam's portable runner for one
// machine, started inside this process. It serializes DoFns and elements as a
// cluster does, so it finds the mistakes that the direct runner hides. It holds
// a job's data in memory.
package prism

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/launch"
	"github.com/sheaf/sheaf/runners/internal/inprocess"
)

func init() { launch.Register("prism", launch.Runner{Execute: execute}) }

func execute(ctx context.Context, p *beam.Pipeline, _ launch.Options) (launch.Outcome, error) {
	return inprocess.Run(ctx, p, nil)
}
