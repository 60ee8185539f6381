package transforms

import (
	"cmp"
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/kv"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/transforms/internal/datum"
	"github.com/sheaf/sheaf/transforms/internal/store"
)

func init() {
	travel.RegisterElement[store.Chunk]()
	travel.Register[chunkFn]()
}

// side returns the one side input that holds all the PCollection stores of
// some steps. It is not valid if there are none.
func (all *steps) side(s beam.Scope, of ...*step) beam.PCollection {
	var chunks []beam.PCollection
	for _, spec := range specsOf(of...) {
		if col, ok := all.sides[spec.ID]; ok {
			s := s.Scope("Store")
			chunks = append(chunks, beam.ParDo(s, &chunkFn{ID: spec.ID, Types: spec.Types}, batch.Global(s, col)))
		}
	}
	if len(chunks) == 0 {
		return beam.PCollection{}
	}
	return beam.Flatten(s, chunks...)
}

// chunkFn serializes the pairs of a PCollection store.
type chunkFn struct {
	ID    string
	Types datum.PairType

	pairs, key, value []byte
}

func (fn *chunkFn) ProcessElement(ctx context.Context, key beam.X, value beam.Y, emit func(store.Chunk)) error {
	var keyErr, valueErr error
	fn.key, keyErr = fn.Types.Key.Append(fn.key[:0], key)
	fn.value, valueErr = fn.Types.Value.Append(fn.value[:0], value)
	if fn.pairs = kv.Append(fn.pairs, fn.key, fn.value); len(fn.pairs) >= batch.TargetSize {
		fn.FinishBundle(emit)
	}
	return job.Fail(ctx, cmp.Or(keyErr, valueErr))
}

func (fn *chunkFn) FinishBundle(emit func(store.Chunk)) {
	if len(fn.pairs) > 0 {
		emit(store.Chunk{ID: fn.ID, Pairs: fn.pairs})
		fn.pairs = nil
	}
}
