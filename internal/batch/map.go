package batch

import (
	"context"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/travel"
)

// A Mapper is a pointer to a struct that turns one batch into any number of
// others. Its exported fields travel to the workers and are read-only there.
//
// Each goroutine works on its own shallow copy of it, made afresh for each
// bundle, so unexported fields can hold scratch state with no locks. A copy that
// is an [Opener] or a [Closer] is opened before its first batch and closed at
// the bundle's end. A Mapper may also be a [job.Describer].
type Mapper[In, Out any] interface {
	Map(ctx context.Context, in In, out *Output[Out]) error
}

// An Opener is a Mapper that prepares itself, and may emit as it does.
type Opener[Out any] interface {
	Open(ctx context.Context, out *Output[Out]) error
}

// A Closer is a Mapper that holds results back until its bundle ends. It is
// not closed if the bundle fails.
type Closer[Out any] interface {
	Close(ctx context.Context, out *Output[Out]) error
}

// RegisterMap makes a Mapper usable with Map. Call it from init, as
// RegisterMap[*myMapper]().
func RegisterMap[M Mapper[In, Out], In, Out any]() {
	travel.RegisterElement[In]()
	travel.RegisterElement[Out]()
	travel.Register[mapFn[M, In, Out]]()
}

// Map applies a Mapper to each element of col, a PCollection of In, on all
// cores, and returns a PCollection of Out. Order within a bundle, timestamps and
// windows are kept. Counters are reported under group. rejects may be nil.
func Map[M Mapper[In, Out], In, Out any](s beam.Scope, col beam.PCollection, mapper M, group string, rejects *Rejects) (beam.PCollection, error) {
	if err := Expect[In](col); err != nil {
		return beam.PCollection{}, err
	}
	fn := &mapFn[M, In, Out]{Mapper: mapper, Stage: NewStage[Out](group, rejects), Windowed: Windowed(col)}
	if err := check(fn, mapper); err != nil {
		return beam.PCollection{}, err
	}
	out, bad := beam.ParDo2(s, fn, col)
	rejects.Add(bad)
	return out, nil
}

// check looks at the inner value first, so that an error names its type.
func check[F, V any](fn *F, inner V) error {
	if err := travel.CheckFields(inner); err != nil {
		return err
	}
	return travel.Check(fn)
}

type mapFn[M Mapper[In, Out], In, Out any] struct {
	Mapper   M
	Stage    Stage[Out]
	Windowed bool

	mu   sync.Mutex
	idle []M
	last beam.EventTime
}

func (fn *mapFn[M, In, Out]) Describe(plan *job.Plan) { plan.Include(fn.Mapper) }

func (fn *mapFn[M, In, Out]) ProcessElement(ctx context.Context, time beam.EventTime, in In, emit func(beam.EventTime, Out), reject func(beam.EventTime, BadRecord)) error {
	fn.last = time
	err := fn.Stage.Go(ctx, time, Emitters[Out]{emit, reject}, func(out *Output[Out]) error {
		mapper, err := fn.take(ctx, out)
		if err != nil {
			return err
		}
		if err := mapper.Map(ctx, in, out); err != nil {
			return err
		}
		fn.mu.Lock()
		defer fn.mu.Unlock()
		fn.idle = append(fn.idle, mapper)
		return nil
	})
	if err == nil && fn.Windowed {
		return fn.FinishBundle(ctx, emit, reject)
	}
	return job.Fail(ctx, err)
}

// take returns an idle copy of the mapper, or opens a new one.
func (fn *mapFn[M, In, Out]) take(ctx context.Context, out *Output[Out]) (M, error) {
	fn.mu.Lock()
	if n := len(fn.idle) - 1; n >= 0 {
		defer fn.mu.Unlock()
		mapper := fn.idle[n]
		fn.idle = fn.idle[:n]
		return mapper, nil
	}
	fn.mu.Unlock()
	mapper := travel.Copy(fn.Mapper)
	if opener, ok := any(mapper).(Opener[Out]); ok {
		return mapper, opener.Open(ctx, out)
	}
	return mapper, nil
}

func (fn *mapFn[M, In, Out]) FinishBundle(ctx context.Context, emit func(beam.EventTime, Out), reject func(beam.EventTime, BadRecord)) error {
	emitters := Emitters[Out]{emit, reject}
	if err := fn.Stage.Drain(ctx, emitters); err != nil {
		return job.Fail(ctx, err)
	}
	mappers := fn.idle
	fn.idle = nil
	for _, mapper := range mappers {
		if closer, ok := any(mapper).(Closer[Out]); ok {
			work := func(out *Output[Out]) error { return closer.Close(ctx, out) }
			if err := fn.Stage.Go(ctx, fn.last, emitters, work); err != nil {
				return job.Fail(ctx, err)
			}
		}
	}
	return job.Fail(ctx, fn.Stage.Drain(ctx, emitters))
}
