package batch

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/travel"
)

// A Packer is a pointer to a struct that builds batches B from elements E.
// Its exported fields travel to the workers.
type Packer[E, B any] interface {
	// Add appends an element, and reports whether the batch is now full.
	Add(E) (full bool, err error)
	// Take returns the batch and starts a new one that shares no memory with it.
	Take() B
}

// A KVPacker is a Packer of key-value pairs.
type KVPacker[K, V, B any] interface {
	Add(K, V) (full bool, err error)
	Take() B
}

// RegisterPack makes a Packer usable with Pack. Call it from init, as
// RegisterPack[*myPacker]().
func RegisterPack[M Packer[E, B], E, B any]() {
	travel.RegisterElement[E]()
	travel.RegisterElement[B]()
	register.Emitter1[B]() // Beam prepares the emitter anew for each element
	travel.RegisterFast((*packFn[M, E, B]).ProcessElement)
}

// RegisterPackKV is RegisterPack for a KVPacker.
func RegisterPackKV[M KVPacker[K, V, B], K, V, B any]() {
	travel.RegisterElement[K]()
	travel.RegisterElement[V]()
	travel.RegisterElement[B]()
	register.Emitter1[B]()
	travel.RegisterFastKV((*packKVFn[M, K, V, B]).ProcessElement)
}

// Pack turns a PCollection of E into one of batches, for a sink: the batches
// are in the global window, and the elements' timestamps are dropped.
func Pack[M Packer[E, B], E, B any](s beam.Scope, col beam.PCollection, packer M) (beam.PCollection, error) {
	if err := Expect[E](col); err != nil {
		return beam.PCollection{}, err
	}
	return parDo(s.Scope("Pack"), &packFn[M, E, B]{Packing: packing[M, B]{Packer: packer}}, packer, Global(s, col))
}

// PackKV is Pack for a PCollection of key-value pairs.
func PackKV[M KVPacker[K, V, B], K, V, B any](s beam.Scope, col beam.PCollection, packer M) (beam.PCollection, error) {
	if err := ExpectKV[K, V](col); err != nil {
		return beam.PCollection{}, err
	}
	return parDo(s.Scope("Pack"), &packKVFn[M, K, V, B]{Packing: packing[M, B]{Packer: packer}}, packer, Global(s, col))
}

func parDo[F, M any](s beam.Scope, fn *F, inner M, col beam.PCollection) (beam.PCollection, error) {
	if err := check(fn, inner); err != nil {
		return beam.PCollection{}, err
	}
	return beam.ParDo(s, fn, col), nil
}

type taker[B any] interface {
	Take() B
}

type packing[M taker[B], B any] struct {
	Packer M

	started bool
}

// added handles the result of the packer's Add.
func (p *packing[M, B]) added(ctx context.Context, full bool, err error, emit func(B)) error {
	if err != nil {
		return job.Fail(ctx, err)
	}
	if p.started = true; full {
		return p.flush(ctx, emit)
	}
	return nil
}

func (p *packing[M, B]) flush(ctx context.Context, emit func(B)) error {
	if p.started {
		p.started = false
		emit(p.Packer.Take())
	}
	return ctx.Err()
}

type packFn[M Packer[E, B], E, B any] struct{ Packing packing[M, B] }

func (fn *packFn[M, E, B]) ProcessElement(ctx context.Context, e E, emit func(B)) error {
	full, err := fn.Packing.Packer.Add(e)
	return fn.Packing.added(ctx, full, err, emit)
}

func (fn *packFn[M, E, B]) FinishBundle(ctx context.Context, emit func(B)) error {
	return fn.Packing.flush(ctx, emit)
}

type packKVFn[M KVPacker[K, V, B], K, V, B any] struct{ Packing packing[M, B] }

func (fn *packKVFn[M, K, V, B]) ProcessElement(ctx context.Context, k K, v V, emit func(B)) error {
	full, err := fn.Packing.Packer.Add(k, v)
	return fn.Packing.added(ctx, full, err, emit)
}

func (fn *packKVFn[M, K, V, B]) FinishBundle(ctx context.Context, emit func(B)) error {
	return fn.Packing.flush(ctx, emit)
}
