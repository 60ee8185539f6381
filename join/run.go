package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/tally"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/join/internal/codec"
	"github.com/sheaf/sheaf/join/internal/engine"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

func init() { travel.RegisterFastKV((*encodeFn).ProcessElement) }

// run builds the join of checked sources, whose results have type KV<key, result>.
func run[L engine.Logic](s beam.Scope, kind kernel.Kind, sc schema, sources []Source, logic L, result reflect.Type, opts Options) (beam.PCollection, error) {
	plan, err := engine.NewPlan(kind, sc.Tags, windowed(sources[0].col), engine.Options(opts))
	if err != nil {
		return beam.PCollection{}, err
	}
	encode := func(i int, _ func() beam.PCollection) (beam.PCollection, error) {
		src := sources[i]
		fn := &encodeFn{Plan: plan, Schema: sc, Source: i, Namespace: tally.NewNamespace(engine.Group)}
		fn.Sessions = src.col.WindowingStrategy().Fn.Kind == window.Sessions
		return beam.ParDo(s.Scope(src.tag), fn, src.col), nil
	}
	return engine.Join(s, plan, encode, logic, sc.Key.T, result, opts.Rejects)
}

// encodeFn packs the elements of one source into blocks.
type encodeFn struct {
	Plan      engine.Plan
	Schema    schema
	Source    int
	Sessions  bool
	Namespace tally.Namespace

	keys, values *codec.Codec
	partitioner  *kernel.Partitioner
	key, value   []byte
	records      int64
}

func (fn *encodeFn) StartBundle(ctx context.Context, _ func(engine.Parcel)) error {
	if fn.Sessions && job.Serial(ctx) {
		return job.Fail(ctx, errors.New("the direct runner merges the sessions of different keys, which would join the wrong rows; use prism or another runner"))
	}
	keys, values, err := fn.Schema.codecs()
	if err != nil {
		return job.Fail(ctx, err)
	}
	fn.keys, fn.values, fn.partitioner, fn.records = keys, values[fn.Source], fn.Plan.Partitioner(fn.Source), 0
	return nil
}

func (fn *encodeFn) ProcessElement(ctx context.Context, key beam.X, value beam.Y, emit func(engine.Parcel)) (err error) {
	fn.records++
	// A semi or anti join needs only the second input's keys, unless it may reject rows.
	needed := fn.Source == 0 || !fn.Plan.Kind.Filters() || fn.Plan.Cap > 0
	if fn.key, err = fn.keys.Append(fn.key[:0], key); err == nil && needed {
		fn.value, err = fn.values.Append(fn.value[:0], value)
	}
	switch {
	case err != nil:
		return job.Fail(ctx, fmt.Errorf("encoding the value of key %v in %s: %w", key, fn.Schema.Tags[fn.Source], err))
	case fn.Plan.Windowed:
		emit(engine.NewParcel([]kernel.Routed{{Block: kernel.Single(fn.Source, fn.key, fn.value)}}))
	default:
		if fn.partitioner.Add(fn.key, fn.value); fn.partitioner.Ready() {
			emit(engine.NewParcel(fn.partitioner.Take()))
			return job.Fail(ctx, cmp.Or(ctx.Err(), engine.CheckMemory()))
		}
	}
	return nil
}

func (fn *encodeFn) FinishBundle(ctx context.Context, emit func(engine.Parcel)) {
	for _, parcel := range engine.Parcels(fn.partitioner.Flush()) {
		emit(parcel)
	}
	var counters tally.Tally
	counters.Add(CounterRecords, fn.records)
	counters.Add(CounterKeyed, fn.records)
	counters.Publish(ctx, fn.Namespace)
}
