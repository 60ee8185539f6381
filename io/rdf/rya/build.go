package rya

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/cell"
	"github.com/sheaf/sheaf/io/table"
)

func init() { travel.Register[finishFn]() }

// IndexOptions configure [BuildIndexes].
type IndexOptions struct {
	// Prefix starts the tables' names. The default is [DefaultPrefix].
	Prefix string
}

// BuildIndexes fills indexes from the core tables of an instance. An index that
// exists takes the new settings. Until the job has succeeded, [Search] refuses to
// use one that is new or changed.
//
// Statements of every visibility are indexed, and none is shown or counted.
func BuildIndexes(s beam.Scope, store string, indexes []Index, opts IndexOptions) error {
	s = s.Scope("rya.BuildIndexes")
	indexes, err := checkIndexes(indexes)
	if err != nil {
		return err
	}
	if len(indexes) == 0 {
		return errors.New("name an index to build: freetext, temporal or entity")
	}
	in, err := openInstance(store, opts.Prefix)
	if err != nil {
		return err
	}
	plan := preparation{Instance: *in}
	for _, x := range indexes {
		if !in.has(x) {
			plan.addIndex(x, false)
		}
	}
	changes, err := plan.backfill(s, indexes)
	if err != nil {
		return err
	}
	return plan.commit(s, changes, &finishFn{Built: indexes})
}

// backfill returns the changes that put the stored statements in some indexes.
func (p *preparation) backfill(s beam.Scope, indexes []Index) (beam.PCollection, error) {
	s = s.Scope("Backfill")
	stored, err := p.Instance.scan(s, cell.SPO, nil, selector{Unrestricted: true}, ReadOptions{})
	if err != nil {
		return beam.PCollection{}, err
	}
	return batch.Map(s, stored, &encoder{Prefix: p.Instance.Prefix, Target: target{Indexes: indexes}, Prepare: p}, group, nil)
}

// commit writes changes, then brings the record up to date.
func (p *preparation) commit(s beam.Scope, changes beam.PCollection, finish *finishFn) error {
	finish.Prepare = *p
	written, err := table.WriteAndCount(s, p.Instance.Store, changes, table.WriteOptions{NoCounters: true}) // they would count hidden statements
	if err != nil {
		return err
	}
	beam.ParDo0(s, finish, written)
	return nil
}

// A finishFn records what a job has achieved, once its changes are durable.
type finishFn struct {
	Prepare preparation
	Built   []Index // indexes that are now complete
	Load    bool    // the job is a load
	Quiet   bool    // leave the indexes out of the summary
}

func (fn *finishFn) Describe(plan *job.Plan) {
	for _, x := range fn.Built {
		if !fn.Quiet {
			plan.Notes = append(plan.Notes, "built the "+string(x.Kind)+" index over "+x.describe())
		}
	}
	plan.Before = append(plan.Before, func(ctx context.Context) error {
		in := &fn.Prepare.Instance
		return table.With(ctx, in.Store, func(store *table.Store) error {
			if err := fn.Prepare.apply(ctx, store); err != nil || !fn.Load {
				return err
			}
			return store.Apply(ctx, recordChange(in, columnLoading, true))
		})
	})
}

func (fn *finishFn) ProcessElement(ctx context.Context, _ int64) error {
	now := fn.Prepare.Instance
	if err := fn.Prepare.ensure(ctx); err != nil { // a job without input has not done it
		return job.Fail(ctx, err)
	}
	return job.Fail(ctx, table.With(ctx, now.Store, func(store *table.Store) error {
		if err := now.read(ctx, store); err != nil {
			return err
		}
		for _, x := range now.Indexes {
			if slices.ContainsFunc(fn.Built, x.equal) { // unless another job has changed it since
				if err := store.Apply(ctx, now.indexChange(indexState{x.Index, true})); err != nil {
					return err
				}
			}
		}
		if !fn.Load || !now.Loading {
			return nil
		}
		m := table.NewMutations(now.Prefix+recordTable, 0)
		m.DeleteCells([]byte(recordRow), cell.Family, []byte(columnLoading), table.TimeRange{})
		return store.Apply(ctx, m)
	}))
}
