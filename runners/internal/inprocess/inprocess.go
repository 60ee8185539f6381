// Package inprocess runs pipelines on a prism server inside this process.
package inprocess

import (
	"context"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"

	"github.com/sheaf/sheaf/internal/launch"
	"github.com/sheaf/sheaf/runners/internal/portable"
)

// server serves all the jobs of the process, on a loopback port.
var server = sync.OnceValues(func() (jobpb.JobServiceClient, error) {
	return prism.CreateJobServer(context.Background(), prism.Options{})
})

// Run runs a pipeline to its end. rewrite may be nil.
func Run(ctx context.Context, p *beam.Pipeline, rewrite portable.Rewrite) (launch.Outcome, error) {
	client, err := server()
	if err != nil {
		return launch.Outcome{}, err
	}
	return portable.Job{Options: runnerlib.JobOptions{Name: "sheaf", Loopback: true}, Rewrite: rewrite}.Run(ctx, client, p)
}
