package transforms

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/kv"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

func init() {
	batch.RegisterUnpack[*labeller]()
	travel.Register[unpackFn]()
	register.Emitter2[beam.X, beam.Y]()
}

// A Batch holds serialized pairs. It is the element of [GatherBatches]; read it
// with [Pairs]. Its fields are exported only for Beam, and may change.
type Batch struct {
	Types string
	Data  []byte
}

// A Pair is a key and its value.
type Pair[K, V any] struct {
	Key   K
	Value V
}

// Pairs decodes a batch. It is an error if its pairs are not of the types K and V.
func Pairs[K, V any](b Batch) ([]Pair[K, V], error) {
	types, err := datum.PairOf[K, V]()
	if err != nil {
		return nil, err
	}
	if types.String() != b.Types {
		return nil, fmt.Errorf("the pairs are of %s, not of %s", b.Types, types.String())
	}
	var pairs []Pair[K, V]
	keys, values := datum.NewCodec[K](types.Key), datum.NewCodec[V](types.Value)
	for key, value := range kv.All(b.Data) {
		k, keyErr := keys.Decode(key)
		v, valueErr := values.Decode(value)
		if err := cmp.Or(keyErr, valueErr); err != nil {
			return nil, err
		}
		pairs = append(pairs, Pair[K, V]{k, v})
	}
	return pairs, nil
}

type labeller struct{ Types string }

func (l *labeller) Unpack(pairs []byte, emit func(Batch)) error {
	emit(Batch{l.Types, pairs})
	return nil
}

// unpack turns runs of pairs into Beam's key-value pairs. It cannot use
// batch.UnpackKV, since the types are known only once a reducer has been chosen.
func unpack(s beam.Scope, pairs beam.PCollection, types datum.PairType) (beam.PCollection, error) {
	key, value := types.Key.Go, types.Value.Go
	for _, t := range []reflect.Type{key, value} {
		if err := travel.CheckElement(t); err != nil {
			return beam.PCollection{}, err
		}
		if _, err := (beam.EncodedType{T: t}).MarshalJSON(); err != nil {
			return beam.PCollection{}, fmt.Errorf("a PCollection cannot hold a %v; make it a field of a struct", t)
		}
	}
	fn := &unpackFn{Types: types, Key: beam.EncodedType{T: key}, Value: beam.EncodedType{T: value}}
	return beam.ParDo(s.Scope("Unpack"), fn, pairs,
		beam.TypeDefinition{Var: beam.XType, T: key}, beam.TypeDefinition{Var: beam.YType, T: value}), nil
}

type unpackFn struct {
	Types      datum.PairType
	Key, Value beam.EncodedType
}

func (fn *unpackFn) ProcessElement(ctx context.Context, pairs []byte, emit func(beam.X, beam.Y)) error {
	keys, values := fn.Types.Key.Decoder(fn.Key.T), fn.Types.Value.Decoder(fn.Value.T)
	for key, value := range kv.All(pairs) {
		k, keyErr := keys(key)
		v, valueErr := values(value)
		if keyErr != nil || valueErr != nil {
			return job.Fail(ctx, cmp.Or(keyErr, valueErr))
		}
		emit(k, v)
	}
	return ctx.Err()
}
