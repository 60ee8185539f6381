package transforms

import (
	"context"
	"errors"
	"reflect"

	"github.com/sheaf/sheaf/internal/shuffle"
	"github.com/sheaf/sheaf/internal/tally"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/transforms/internal/literal"
	"github.com/sheaf/sheaf/transforms/internal/store"
)

func init() { literal.Run = runLiteral }

// runLiteral runs a job on this goroutine, for package gathertest.
func runLiteral(ctx context.Context, job literal.Job) (result literal.Result, err error) {
	opts := job.Options.(GatherOptions)
	if !reflect.ValueOf(opts.Rows).IsZero() || opts.Rejects != nil {
		return result, errors.New("the options Rows and Rejects need a pipeline")
	}
	all, err := newSteps(ctx, job.Gatherer, "", opts)
	if err != nil {
		return result, err
	}
	if len(all.sides) > 0 {
		return result, errors.New("a PCollectionStore needs a pipeline; bind the name to a MapStore")
	}
	defer func() {
		for _, spec := range specsOf(all.gatherer, all.combiner, all.reducer) {
			store.Forget(spec)
		}
	}()
	rows, err := job.Rows(all.request)
	if err != nil {
		return result, err
	}
	to := sink{counters: new(tally.Tally), pairs: func(pairs []byte) error {
		result.Pairs = append(result.Pairs, pairs...)
		return nil
	}}
	err = all.gatherer.gatherAll(ctx, to, rows)
	for _, s := range []*step{all.combiner, all.reducer} {
		if s != nil && err == nil {
			groups := shuffle.NewTable(s.In.Key, 1, shuffle.NoSum)
			groups.Add(result.Pairs)
			result.Pairs = nil
			_, err = s.reduceAll(ctx, to, groups.Groups())
		}
	}
	result.Types, result.Counters = all.output().String(), to.counters.Sums()
	return result, err
}

// gatherAll runs a fresh copy of the gatherer over some rows.
func (s *step) gatherAll(ctx context.Context, to sink, rows []kiji.Row) error {
	t, err := s.start(ctx, to)
	if err != nil {
		return err
	}
	if err := t.gather(to, len(rows), func(i int) kiji.Row { return rows[i] }); err != nil {
		return err
	}
	return t.finish(to)
}
