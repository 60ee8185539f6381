package engine

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

// The counters that every join has. Package join describes them.
const (
	CounterGroups       = "GROUPS"
	CounterLargestGroup = "LARGEST_GROUP"
	CounterUnmatched    = "UNMATCHED:"
	CounterResults      = "RESULTS"
	CounterSpilledBytes = "SPILLED_BYTES"
	CounterHotKeys      = "HOT_KEYS"
)

// bucketFn joins the blocks of one bucket, or of one fragment of a hot key.
type bucketFn[L Logic] struct{ Crew crew[L] }

func (fn *bucketFn[L]) Describe(plan *job.Plan) {
	plan.Notes = append(plan.Notes, fmt.Sprintf("join strategy: %s (%s)", fn.Crew.Plan.Strategy, fn.Crew.Plan.Reason))
	guardMemory(plan, fn.Crew.Plan.Least)
}

func (fn *bucketFn[L]) ProcessElement(ctx context.Context, time beam.EventTime, key []byte, next func(*[]byte) bool,
	emit func(beam.EventTime, beam.X, beam.Y), reject func(beam.EventTime, batch.BadRecord),
) error {
	plan := &fn.Crew.Plan
	bucket := kernel.NewBucket(len(plan.Names), plan.Limits)
	for block := []byte(nil); next(&block); {
		if err := bucket.Add(block); err != nil {
			bucket.Close()
			fn.Crew.Stage.Discard()
			return job.Fail(ctx, err)
		}
	}
	spread, fragment := 0, false
	if !plan.Windowed {
		time = endOfTime
		spread, fragment = kernel.Fragment(bucketOf(key), plan.Buckets, len(plan.Names))
	}
	outputs := emitters{pair: emit, reject: reject}
	err := fn.Crew.start(ctx, time, outputs, func(w *worker, out *Output) (err error) {
		defer bucket.Close()
		if fragment {
			err = w.joinFragment(bucket, spread, out)
		} else {
			err = w.joinBucket(bucket, out)
		}
		if bucket.Spilled() > 0 {
			out.Add(CounterSpilledBytes, bucket.Spilled())
		}
		return err
	})
	if err == nil && plan.Windowed {
		err = fn.Crew.Stage.Drain(ctx, outputs.forStage())
	}
	return job.Fail(ctx, err)
}

func (fn *bucketFn[L]) FinishBundle(ctx context.Context, emit func(beam.EventTime, beam.X, beam.Y), reject func(beam.EventTime, batch.BadRecord)) error {
	return fn.Crew.finish(ctx, emitters{pair: emit, reject: reject})
}

func (w *worker) joinFragment(bucket *kernel.Bucket, spread int, out *Output) error {
	return bucket.Groups(&w.table, func(g *kernel.Group) error {
		if g.Sides[spread].Len == 0 {
			return nil // only copies came here, and their key is not unmatched
		}
		return w.join(g, out)
	})
}

func (w *worker) joinBucket(bucket *kernel.Bucket, out *Output) error {
	var groups, largest int64
	unmatched := make([]int64, len(w.plan.Names))
	err := bucket.Groups(&w.table, func(g *kernel.Group) error {
		var size int64
		matched, joinedElsewhere := true, false
		for i := range g.Sides {
			side := &g.Sides[i]
			size += side.Len + side.Elsewhere
			if side.Len == 0 {
				matched, joinedElsewhere = matched && side.Elsewhere > 0, joinedElsewhere || side.Elsewhere > 0
			}
		}
		groups, largest = groups+1, max(largest, size)
		for i := 0; !matched && i < len(g.Sides); i++ {
			unmatched[i] += g.Sides[i].Len + g.Sides[i].Elsewhere
		}
		switch {
		case joinedElsewhere:
			return nil
		case w.plan.Cap > 0 && size > w.plan.Cap:
			return w.divert(g, size, out)
		}
		return w.join(g, out)
	})
	out.Add(CounterGroups, groups)
	out.Max(CounterLargestGroup, largest)
	for i, n := range unmatched {
		out.Add(CounterUnmatched+w.plan.Names[i], n)
	}
	return err
}

// divert rejects every row of a key that is over the cap.
func (w *worker) divert(g *kernel.Group, size int64, out *Output) error {
	reason := fmt.Sprintf("key %s has %d values, more than the limit of %d", w.ShowKey(g.Key), size, w.plan.Cap)
	if !out.SkipsBad() {
		return batch.BadRecord{Reason: reason}
	}
	for source := range g.Sides {
		for value, err := range g.Sides[source].All() {
			if err == nil {
				err = out.Reject(batch.BadRecord{Source: w.plan.Names[source], Reason: reason, Data: w.ShowRow(source, g.Key, value)})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
