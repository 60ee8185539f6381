package portable

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/sheaf/sheaf/runners/internal/spool"
)

// SpoolOption is the worker option that has a worker process use [spool.Intercept].
const SpoolOption = "sheaf_spool"

// window is how far a runner may send ahead. gRPC would choose by the network's
// delay, and so leave the runner holding data whenever the worker waits for a core.
const window = 16 << 20

type interceptorsKey struct{}

// WithInterceptor returns a context under which the workers in this process pass
// their streams through one more interceptor.
func WithInterceptor(ctx context.Context, interceptor grpc.StreamClientInterceptor) context.Context {
	return context.WithValue(ctx, interceptorsKey{}, append(interceptorsOf(ctx), interceptor))
}

func interceptorsOf(ctx context.Context) []grpc.StreamClientInterceptor {
	interceptors, _ := ctx.Value(interceptorsKey{}).([]grpc.StreamClientInterceptor)
	return slices.Clip(interceptors)
}

// Beam's worker connects through this variable, and offers no other hook.
func init() {
	dial := grpcx.Dial
	grpcx.Dial = func(ctx context.Context, endpoint string, timeout time.Duration) (*grpc.ClientConn, error) {
		interceptors := interceptorsOf(ctx)
		if beam.PipelineOptions.Get(SpoolOption) != "" {
			interceptors = append(interceptors, spool.Intercept)
		}
		if len(interceptors) == 0 {
			return dial(ctx, endpoint, timeout)
		}
		return grpc.NewClient("passthrough:///"+endpoint,
			grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
			grpc.WithStaticStreamWindowSize(window), grpc.WithStaticConnWindowSize(window),
			grpc.WithChainStreamInterceptor(interceptors...))
	}
}
