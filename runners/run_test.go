package runners_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/runners"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func init() {
	register.Function2x1(waitForCancel)
	register.Function1x0(divideByLength)
}

var (
	started = make(chan struct{})
	running atomic.Int32
)

// waitForCancel ends late and without an error, as a DoFn that ignores its
// context would.
func waitForCancel(ctx context.Context, _ []byte) error {
	running.Add(1)
	defer running.Add(-1)
	select {
	case started <- struct{}{}:
	case <-ctx.Done():
	}
	<-ctx.Done()
	time.Sleep(50 * time.Millisecond)
	return nil
}

func TestACancelledJobIsAnErrorAndLeavesNothingRunning(t *testing.T) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		ctx, cancel := context.WithCancel(t.Context())
		go func() { <-started; cancel() }()
		p, s := beam.NewPipelineWithRoot()
		beam.ParDo0(s, waitForCancel, beam.Impulse(s))
		if _, err := runners.Run(ctx, p, runners.Options{Runner: runner}); !errors.Is(err, context.Canceled) {
			t.Errorf("got error %v", err)
		}
		if running.Load() != 0 {
			t.Error("Run returned while a DoFn was running")
		}
	})
}

func divideByLength(word string) { fmt.Println(1 / len(word)) }

func TestAPanicIsAnErrorWithoutAStackTrace(t *testing.T) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		_, err := testkit.Try(t, runner, func(s beam.Scope) error {
			beam.ParDo0(s, divideByLength, beam.Create(s, ""))
			return nil
		})
		if err == nil || !strings.Contains(err.Error(), "divide by zero") || strings.Contains(err.Error(), "goroutine") {
			t.Errorf("got error %v", err)
		}
	})
}

func TestAnUnknownRunnerListsTheOthers(t *testing.T) {
	_, err := runners.Run(t.Context(), beam.NewPipeline(), runners.Options{Runner: "samza"})
	if err == nil || !strings.Contains(err.Error(), "direct, prism") {
		t.Errorf("got error %v", err)
	}
}
