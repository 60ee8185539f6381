package transforms

import (
	"bytes"
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/shuffle"
	"github.com/sheaf/sheaf/internal/staging"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/transforms/internal/store"
)

func init() {
	travel.Register[reduceFn]()
	travel.Register[sideReduceFn]()
}

// reduce gathers a table, shuffles the pairs and reduces them.
// The result is runs of pairs or, if there is a folder, its staged files.
func (all *steps) reduce(s beam.Scope, t *kiji.Table, folder *partFolder) (reduced, staged beam.PCollection, err error) {
	rows, err := all.rows(s, t)
	if err != nil {
		return reduced, staged, err
	}
	near := &sorter{Gatherer: all.gatherer, Combiner: all.combiner, Parts: all.opts.Parts, Sum: all.sum}
	runs, err := batch.SideMap(s.Scope("Gather"), rows, all.side(s, all.gatherer, all.combiner), near, counterGroup, all.opts.Rejects)
	if err != nil {
		return reduced, staged, err
	}
	s = s.Scope("Reduce")
	parts, err := shuffle.ByPart(s, runs, all.opts.Parts)
	if err != nil {
		return reduced, staged, err
	}
	far := &sideReduceFn{reduceFn{Reducer: all.reducer, Folder: folder, Stage: batch.NewStage[partResult](counterGroup, nil)}}
	if side := all.side(s, all.reducer); side.IsValid() {
		reduced, staged = beam.ParDo2(s, far, parts, beam.SideInput{Input: side})
	} else {
		reduced, staged = beam.ParDo2(s, &far.Fn, parts)
	}
	return reduced, staged, nil
}

// A partResult is a run of pairs, or else a file.
type partResult struct {
	pairs []byte
	file  staging.File
}

// reduceFn is the far end of the shuffle. It writes a part's file itself, since
// no runner promises to keep the order of what a DoFn emits.
type reduceFn struct {
	Reducer *step
	Folder  *partFolder // may be nil
	Stage   batch.Stage[partResult]
}

func (fn *reduceFn) Describe(plan *job.Plan) { fn.Reducer.describe(plan) }

func partEmitters(pairs func([]byte), file func(staging.File)) batch.Emitters[partResult] {
	return batch.Emitters[partResult]{Batch: func(_ beam.EventTime, r partResult) {
		if r.pairs != nil {
			pairs(r.pairs)
		} else {
			file(r.file)
		}
	}}
}

func (fn *reduceFn) ProcessElement(ctx context.Context, part int64, next func(*[]byte) bool, pairs func([]byte), file func(staging.File)) error {
	runs, err := shuffle.Merge(ctx, fn.Reducer.In.Key, next)
	if err != nil {
		fn.Stage.Discard()
		return job.Fail(ctx, err)
	}
	return job.Fail(ctx, fn.Stage.Go(ctx, 0, partEmitters(pairs, file), func(out *batch.Output[partResult]) error {
		err := fn.reducePart(ctx, int(part), runs.Groups(), out)
		if closeErr := runs.Close(); closeErr != nil {
			return closeErr
		}
		return err
	}))
}

func (fn *reduceFn) FinishBundle(ctx context.Context, pairs func([]byte), file func(staging.File)) error {
	return job.Fail(ctx, fn.Stage.Drain(ctx, partEmitters(pairs, file)))
}

func (fn *reduceFn) reducePart(ctx context.Context, part int, groups shuffle.Groups, out *batch.Output[partResult]) error {
	reduce := func(write func(pairs []byte) error) error {
		keys, err := fn.Reducer.reduceAll(ctx, sink{counters: &out.Tally, pairs: write}, groups)
		out.Add(CounterKeysProcessed, keys)
		return err
	}
	if fn.Folder == nil {
		return reduce(func(pairs []byte) error { return out.Emit(partResult{pairs: bytes.Clone(pairs)}) })
	}
	staged, err := fn.Folder.write(ctx, part, &out.Tally, reduce)
	for i := 0; i < len(staged) && err == nil; i++ {
		err = out.Emit(partResult{file: staged[i]})
	}
	return err
}

// reduceAll runs a fresh copy of the reducer over groups, and returns their number.
func (s *step) reduceAll(ctx context.Context, to sink, groups shuffle.Groups) (int64, error) {
	t, err := s.start(ctx, to)
	if err != nil {
		return 0, err
	}
	keys, err := t.reduce(to, groups)
	if err != nil {
		return 0, err
	}
	return keys, t.finish(to)
}

// sideReduceFn is reduceFn for a reducer with a PCollection store.
type sideReduceFn struct{ Fn reduceFn }

func (fn *sideReduceFn) Describe(plan *job.Plan) { fn.Fn.Describe(plan) }

func (fn *sideReduceFn) ProcessElement(ctx context.Context, part int64, next func(*[]byte) bool, side func(*store.Chunk) bool, pairs func([]byte), file func(staging.File)) error {
	store.LoadSide(specsOf(fn.Fn.Reducer), side)
	return fn.Fn.ProcessElement(ctx, part, next, pairs, file)
}

func (fn *sideReduceFn) FinishBundle(ctx context.Context, _ func(*store.Chunk) bool, pairs func([]byte), file func(staging.File)) error {
	return fn.Fn.FinishBundle(ctx, pairs, file)
}
