package runnertest_test

import (
	"context"
	"fmt"
	"log"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/runners"
	"github.com/sheaf/sheaf/runners/runnertest"
)

func init() { register.Function2x0(deposit) }

var balance atomic.Int64

// deposit is not safe to retry.
func deposit(ctx context.Context, amount int64) {
	balance.Add(amount)
	beam.NewCounter("bank", "DEPOSITED").Inc(ctx, amount)
}

func Example() {
	p, s := beam.NewPipelineWithRoot()
	beam.ParDo0(s, deposit, beam.CreateList(s, []int64{20, 30}))
	result, err := runners.Run(context.Background(), p, runners.Options{Runner: runnertest.Twice})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("deposited", result.Counter("DEPOSITED"), "but the balance is", balance.Load())
	// Output: deposited 50 but the balance is 100
}
