package batch

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/travel"
)

// An Unpacker is a pointer to a struct that emits the elements of a batch.
// Later DoFns may keep them. Its exported fields travel to the workers.
type Unpacker[B, E any] interface {
	Unpack(batch B, emit func(E)) error
}

// A KVUnpacker is an Unpacker of key-value pairs.
type KVUnpacker[B, K, V any] interface {
	Unpack(batch B, emit func(K, V)) error
}

// RegisterUnpack makes an Unpacker usable with Unpack. Call it from init, as
// RegisterUnpack[*myUnpacker]().
func RegisterUnpack[M Unpacker[B, E], B, E any]() {
	travel.RegisterElement[B]()
	travel.RegisterElement[E]()
	travel.Register[unpackFn[M, B, E]]()
	register.Emitter1[E]()
}

// RegisterUnpackKV is RegisterUnpack for a KVUnpacker.
func RegisterUnpackKV[M KVUnpacker[B, K, V], B, K, V any]() {
	travel.RegisterElement[B]()
	travel.RegisterElement[K]()
	travel.RegisterElement[V]()
	travel.Register[unpackKVFn[M, B, K, V]]()
	register.Emitter2[K, V]()
}

// Unpack turns a PCollection of batches into one of their elements.
func Unpack[M Unpacker[B, E], B, E any](s beam.Scope, col beam.PCollection, unpacker M) (beam.PCollection, error) {
	if err := Expect[B](col); err != nil {
		return beam.PCollection{}, err
	}
	return parDo(s.Scope("Unpack"), &unpackFn[M, B, E]{unpacker}, unpacker, col)
}

// UnpackKV is Unpack for batches of key-value pairs.
func UnpackKV[M KVUnpacker[B, K, V], B, K, V any](s beam.Scope, col beam.PCollection, unpacker M) (beam.PCollection, error) {
	if err := Expect[B](col); err != nil {
		return beam.PCollection{}, err
	}
	return parDo(s.Scope("Unpack"), &unpackKVFn[M, B, K, V]{unpacker}, unpacker, col)
}

type unpackFn[M Unpacker[B, E], B, E any] struct{ Unpacker M }

func (fn *unpackFn[M, B, E]) ProcessElement(ctx context.Context, batch B, emit func(E)) error {
	return job.Fail(ctx, fn.Unpacker.Unpack(batch, emit))
}

type unpackKVFn[M KVUnpacker[B, K, V], B, K, V any] struct{ Unpacker M }

func (fn *unpackKVFn[M, B, K, V]) ProcessElement(ctx context.Context, batch B, emit func(K, V)) error {
	return job.Fail(ctx, fn.Unpacker.Unpack(batch, emit))
}
