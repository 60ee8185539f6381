package batch

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/travel"
)

// A SideMapper is a Mapper with a side input of S.
type SideMapper[In, Out, S any] interface {
	Mapper[In, Out]
	// Side is called on Beam's goroutine before each batch, while copies of the
	// Mapper may be running. It reads the side input once, and keeps it for them.
	Side(next func(*S) bool)
}

// RegisterSideMap is RegisterMap for a SideMapper.
func RegisterSideMap[M SideMapper[In, Out, S], In, Out, S any]() {
	RegisterMap[M]()
	travel.Register[sideMapFn[M, In, Out, S]]()
}

// SideMap is Map with a side input. If side is not valid it is plain Map, which
// spares the direct runner from holding all of col.
func SideMap[M SideMapper[In, Out, S], In, Out, S any](s beam.Scope, col, side beam.PCollection, mapper M, group string, rejects *Rejects) (beam.PCollection, error) {
	if !side.IsValid() {
		return Map(s, col, mapper, group, rejects)
	}
	if err := Expect[In](col); err != nil {
		return beam.PCollection{}, err
	}
	fn := &sideMapFn[M, In, Out, S]{mapFn[M, In, Out]{Mapper: mapper, Stage: NewStage[Out](group, rejects), Windowed: Windowed(col)}}
	if err := check(fn, mapper); err != nil {
		return beam.PCollection{}, err
	}
	out, bad := beam.ParDo2(s, fn, col, beam.SideInput{Input: side})
	rejects.Add(bad)
	return out, nil
}

type sideMapFn[M SideMapper[In, Out, S], In, Out, S any] struct{ Fn mapFn[M, In, Out] }

func (fn *sideMapFn[M, In, Out, S]) Describe(plan *job.Plan) { fn.Fn.Describe(plan) }

func (fn *sideMapFn[M, In, Out, S]) ProcessElement(ctx context.Context, time beam.EventTime, in In, side func(*S) bool, emit func(beam.EventTime, Out), reject func(beam.EventTime, BadRecord)) error {
	fn.Fn.Mapper.Side(side)
	return fn.Fn.ProcessElement(ctx, time, in, emit, reject)
}

func (fn *sideMapFn[M, In, Out, S]) FinishBundle(ctx context.Context, _ func(*S) bool, emit func(beam.EventTime, Out), reject func(beam.EventTime, BadRecord)) error {
	return fn.Fn.FinishBundle(ctx, emit, reject)
}
