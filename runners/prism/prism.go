// Package prism registers the runner "prism": Beam's portable runner for one
// machine, started inside this process. It serializes DoFns and elements as a
// cluster does, so it finds the mistakes that the direct runner hides. It holds
// a job's data in memory.
package prism

import (
	"context"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"

	"github.com/sheaf/sheaf/runners"
	"github.com/sheaf/sheaf/runners/internal/portable"
)

func init() { runners.Register("prism", runners.Runner{Execute: execute}) }

// server serves all the jobs of the process, on a loopback port.
var server = sync.OnceValues(func() (jobpb.JobServiceClient, error) {
	return prism.CreateJobServer(context.Background(), prism.Options{})
})

func execute(ctx context.Context, p *beam.Pipeline, _ runners.Options) (runners.Outcome, error) {
	client, err := server()
	if err != nil {
		return runners.Outcome{}, err
	}
	return portable.Job{Options: runnerlib.JobOptions{Name: "sheaf", Loopback: true}}.Run(ctx, client, p)
}
