package transforms

import (
	"context"
	"errors"
	"iter"
	"math"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/staging"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/transforms/internal/shuffle"
	"github.com/sheaf/sheaf/transforms/internal/store"
)

func init() {
	batch.RegisterUnpackKV[*byPart]()
	batch.RegisterUnpackKV[*everyPart]()
	travel.Register[reduceFn]()
	travel.Register[sideReduceFn]()
}

// KeysProcessed counts the keys that a reducer has been given.
const KeysProcessed = "REDUCER_KEYS_PROCESSED"

// mergeBuffer is the size in bytes past which a part is sorted on a worker's disk.
var mergeBuffer = 128 << 20

// reduce shuffles runs of pairs and reduces them. The result is runs of pairs
// or, if there is a folder, its staged files.
func (all *steps) reduce(s beam.Scope, pairs beam.PCollection, folder *partFolder) (reduced, staged beam.PCollection, err error) {
	s = s.Scope("Reduce")
	near := &sorter{Types: all.gatherer.Out, Parts: all.opts.Parts, Sum: all.sum, Combiner: all.combiner}
	runs, err := batch.SideMap(s, pairs, all.side(s, all.combiner), near, counterGroup, nil)
	if err != nil {
		return reduced, staged, err
	}
	keyed, err := batch.UnpackKV(s, runs, &byPart{})
	if err != nil {
		return reduced, staged, err
	}
	seeds, err := batch.UnpackKV(s, beam.Impulse(s), &everyPart{all.opts.Parts})
	if err != nil {
		return reduced, staged, err
	}
	parts := beam.GroupByKey(s, beam.Flatten(s, keyed, seeds))
	far := &sideReduceFn{reduceFn{Reducer: all.reducer, Folder: folder, Stage: batch.NewStage[partResult](counterGroup, nil)}}
	if side := all.side(s, all.reducer); side.IsValid() {
		reduced, staged = beam.ParDo2(s, far, parts, beam.SideInput{Input: side})
	} else {
		reduced, staged = beam.ParDo2(s, &far.Fn, parts)
	}
	return reduced, staged, nil
}

type byPart struct{}

func (*byPart) Unpack(run sortedRun, emit func(int64, []byte)) error {
	emit(run.Part, run.Pairs)
	return nil
}

// everyPart makes each reducer run, and write its file, even if it has no keys.
type everyPart struct{ Parts int }

func (e *everyPart) Unpack(_ []byte, emit func(int64, []byte)) error {
	for part := range e.Parts {
		emit(int64(part), []byte{})
	}
	return nil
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
	limit := mergeBuffer
	if job.Serial(ctx) {
		limit = math.MaxInt // The runner holds the runs in memory anyway.
	}
	runs := shuffle.NewMerger(fn.Reducer.In.Key, limit)
	for run := []byte(nil); next(&run); run = nil {
		if err := runs.Add(run); err != nil {
			fn.Stage.Discard()
			return job.Fail(ctx, errors.Join(err, runs.Close()))
		}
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

func (fn *reduceFn) reducePart(ctx context.Context, part int, groups iter.Seq2[[]byte, shuffle.Values], out *batch.Output[partResult]) error {
	reduce := func(write func(pairs []byte) error) error {
		keys, err := fn.Reducer.reduceAll(ctx, sink{counters: &out.Tally, pairs: write}, groups)
		out.Add(KeysProcessed, keys)
		return err
	}
	if fn.Folder == nil {
		return reduce(func(pairs []byte) error { return out.Emit(partResult{pairs: pairs}) })
	}
	staged, err := fn.Folder.write(ctx, part, &out.Tally, reduce)
	for i := 0; i < len(staged) && err == nil; i++ {
		err = out.Emit(partResult{file: staged[i]})
	}
	return err
}

// reduceAll runs a fresh copy of the reducer over groups, and returns their number.
func (s *step) reduceAll(ctx context.Context, to sink, groups iter.Seq2[[]byte, shuffle.Values]) (int64, error) {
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
	store.LoadSide(fn.Fn.Reducer.specs(), side)
	return fn.Fn.ProcessElement(ctx, part, next, pairs, file)
}

func (fn *sideReduceFn) FinishBundle(ctx context.Context, _ func(*store.Chunk) bool, pairs func([]byte), file func(staging.File)) error {
	return fn.Fn.FinishBundle(ctx, pairs, file)
}
