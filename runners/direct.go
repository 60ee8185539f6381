package runners

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/direct" //nolint:staticcheck // Deprecated, but by far the fastest on one machine.

	"github.com/sheaf/sheaf/internal/launch"
)

func init() { launch.Register("direct", launch.Runner{Execute: executeDirect, Serial: true}) }

func executeDirect(ctx context.Context, p *beam.Pipeline, _ launch.Options) (launch.Outcome, error) {
	result, err := direct.Execute(ctx, p)
	if err != nil {
		return launch.Outcome{}, err
	}
	return launch.Outcome{Metrics: result.Metrics()}, nil
}
