package join

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/tally"
)

func init() { register.Emitter2[beam.X, beam.Y]() }

// keyFn turns a source's values into key-value pairs. C is a Keyer[K].
type keyFn[C, K any] struct {
	Combiner  C
	Tag       string
	Namespace tally.Namespace

	ctx    Context
	keyer  Keyer[K]
	record Tuple
}

func (fn *keyFn[C, K]) StartBundle(ctx context.Context, _ func(beam.X, beam.Y)) error {
	fn.ctx, fn.record = Context{ctx, new(tally.Tally)}, Tuple{[]string{fn.Tag}, make([]any, 1)}
	combiner, err := setUp(&fn.ctx, fn.Combiner)
	fn.keyer, _ = any(combiner).(Keyer[K])
	return job.Fail(ctx, err)
}

func (fn *keyFn[C, K]) ProcessElement(_ context.Context, value beam.Y, emit func(beam.X, beam.Y)) error {
	var key K
	fn.record.values[0] = value
	err := job.Catch(func() (err error) {
		key, err = fn.keyer.Key(&fn.ctx, fn.record)
		return err
	})
	switch {
	case err == nil:
		emit(key, value)
		return nil
	case errors.Is(err, Skip):
		fn.ctx.Count(CounterDiscarded)
	case errors.Is(err, NoKey):
		fn.ctx.Count(CounterNullKeys)
	default:
		return job.Fail(fn.ctx, fmt.Errorf("combiner %T on record %.200q of %s: %w", fn.keyer, fmt.Sprint(value), fn.Tag, err))
	}
	fn.ctx.Count(CounterRecords) // the others are counted further on
	return nil
}

func (fn *keyFn[C, K]) FinishBundle(ctx context.Context, _ func(beam.X, beam.Y)) error {
	err := cleanUp(&fn.ctx, fn.keyer)
	fn.ctx.counters.Publish(ctx, fn.Namespace)
	return job.Fail(ctx, err)
}
