package join

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/coder"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/typex"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/tally"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/join/internal/codec"
	"github.com/sheaf/sheaf/join/internal/engine"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

func init() {
	travel.RegisterFastKV((*encodeFn).ProcessElement)
}

// A Source is a tagged input of a join. Make it with [Tag.Of].
type Source struct {
	tag   string
	col   beam.PCollection
	value reflect.Type
}

func newSource[V any](tag string, col beam.PCollection) Source {
	return Source{tag, col, reflect.TypeFor[V]()}
}

// schema names the sources and gives their types. It travels to the workers.
type schema struct {
	Tags   []string
	Key    beam.EncodedType
	Values []beam.EncodedType
}

// codecs returns new codecs for the key and each source's values.
func (sc schema) codecs() (key *codec.Codec, values []*codec.Codec, err error) {
	if key, err = codec.ForKeys(sc.Key.T); err != nil {
		return nil, nil, fmt.Errorf("%v cannot be a key, because equal keys might not meet: %w", sc.Key.T, err)
	}
	values = make([]*codec.Codec, len(sc.Values))
	for i, t := range sc.Values {
		if values[i], err = codec.ForValues(t.T, beamCoder); err != nil {
			return nil, nil, fmt.Errorf("the values of %s cannot be shuffled: %w", sc.Tags[i], err)
		}
	}
	return key, values, nil
}

// beamCoder returns the coder that is registered with Beam for a type, such as
// a protocol buffer, or nil.
func beamCoder(t reflect.Type) *codec.Custom {
	if coder.LookupCustomCoder(t) == nil {
		return nil
	}
	enc, dec := beam.NewElementEncoder(t), beam.NewElementDecoder(t)
	return &codec.Custom{
		Encode: func(v any) ([]byte, error) {
			var buf bytes.Buffer
			err := enc.Encode(v, &buf)
			return buf.Bytes(), err
		},
		Decode: func(data []byte) (any, error) { return dec.Decode(bytes.NewReader(data)) },
	}
}

// kvTypes returns the types in a PCollection of key-value pairs.
func kvTypes(tag string, col beam.PCollection) (key, value reflect.Type, err error) {
	if !col.IsValid() {
		return nil, nil, fmt.Errorf("input %s is not a valid PCollection", tag)
	}
	if !typex.IsKV(col.Type()) {
		return nil, nil, fmt.Errorf("input %s is a PCollection of %v, not of key-value pairs", tag, col.Type())
	}
	parts := col.Type().Components()
	return parts[0].Type(), parts[1].Type(), nil
}

// newSchema checks that the sources are key-value pairs that can be joined.
func newSchema(key reflect.Type, sources []Source) (schema, error) {
	sc := schema{Key: beam.EncodedType{T: key}}
	for _, src := range sources {
		k, v, err := kvTypes(src.tag, src.col)
		switch {
		case err != nil:
			return sc, err
		case k != key || v != src.value:
			return sc, fmt.Errorf("input %s is a PCollection of KV<%v,%v>, not of KV<%v,%v>", src.tag, k, v, key, src.value)
		case !src.col.WindowingStrategy().Equals(sources[0].col.WindowingStrategy()):
			return sc, fmt.Errorf("inputs %s and %s are windowed differently", sources[0].tag, src.tag)
		}
		sc.Tags, sc.Values = append(sc.Tags, src.tag), append(sc.Values, beam.EncodedType{T: v})
	}
	if _, _, err := sc.codecs(); err != nil {
		return sc, err
	}
	for _, t := range append([]beam.EncodedType{sc.Key}, sc.Values...) {
		if err := checkElement(t.T); err != nil {
			return sc, err
		}
	}
	return sc, nil
}

func checkElement(t reflect.Type) error {
	err := travel.CheckElement(t)
	if errors.Is(err, travel.ErrUnregistered) {
		return fmt.Errorf("%w; call beam.RegisterType(reflect.TypeFor[%v]()) in an init function", err, t)
	}
	return err
}

// windowed reports whether elements must keep their own windows or panes.
func windowed(col beam.PCollection) bool {
	ws := col.WindowingStrategy()
	return ws.Fn.Kind != window.GlobalWindows || !reflect.DeepEqual(ws.Trigger, window.DefaultWindowingStrategy().Trigger) && ws.Trigger != nil
}

// run builds the join of checked sources, whose results have type KV<key, result>.
func run[L engine.Logic](s beam.Scope, kind kernel.Kind, sc schema, sources []Source, logic L, result reflect.Type, opts Options) (beam.PCollection, error) {
	plan, err := engine.NewPlan(kind, sc.Tags, windowed(sources[0].col), engine.Options(opts))
	if err != nil {
		return beam.PCollection{}, err
	}
	parcels := make([]beam.PCollection, len(sources))
	for i, src := range sources {
		fn := &encodeFn{Plan: plan, Schema: sc, Source: i, Namespace: tally.NewNamespace(engine.Group)}
		fn.Sessions = src.col.WindowingStrategy().Fn.Kind == window.Sessions
		parcels[i] = beam.ParDo(s.Scope(src.tag), fn, src.col)
	}
	return engine.Join(s, plan, parcels, logic, sc.Key.T, result, opts.Rejects)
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
