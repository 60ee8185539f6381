package rya

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/rdf"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/visibility"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/io/table"
)

// WriteOptions configure [Write]. The zero value writes the three core tables.
type WriteOptions struct {
	// Prefix starts the tables' names. The default is [DefaultPrefix].
	Prefix string
	// HashPrefix starts the spo and po rows of a new instance with a hash, which
	// spreads similar IRIs over Bigtable's servers but slows ranges of subjects and
	// predicates. An instance that exists keeps its choice.
	HashPrefix bool
	// Graph is the IRI of the graph for statements in the default graph.
	Graph string
	// Visibility labels every statement whose visibility is absent or empty.
	Visibility string
	// Time is the timestamp, to the millisecond, of the statements that have none.
	// The default is when the pipeline is built.
	Time time.Time
	// Indexes are added to the instance, and given the statements that it already
	// holds. One that the instance has must have the same settings, or none.
	Indexes []Index
	// Rejects, if set, takes the statements that cannot be stored. Otherwise the
	// first one fails the job.
	Rejects *files.Rejects
	// Deferred leaves the store unchanged until the job runs. A [Read] of a new
	// instance can then be built only after that.
	Deferred bool
}

// Check reports options that are wrong whatever the store holds.
func (o WriteOptions) Check() error {
	if _, err := term.Parse("<" + o.Graph + ">"); o.Graph != "" && err != nil {
		return fmt.Errorf("the graph: %w", err)
	}
	_, err := checkIndexes(o.Indexes)
	return errors.Join(err, visibility.Check([]byte(o.Visibility)))
}

// Write stores a PCollection of [term.Statement] in the Rya instance at store,
// which is a URL such as "local:DIR" or "bigtable://PROJECT/INSTANCE".
//
// Missing tables are created when Write is called, unless opts defer that. Every
// timestamp is fixed by then, so retries are harmless. Of statements that differ only
// in value and timestamp, the newest is kept.
func Write(s beam.Scope, store string, statements beam.PCollection, opts WriteOptions) error {
	s = s.Scope("rya.Write")
	batches, err := rdf.Pack(s, statements)
	if err != nil {
		return err
	}
	return WriteBatches(s, store, batches, opts)
}

// WriteBatches is [Write] for a PCollection of [term.Batch].
func WriteBatches(s beam.Scope, store string, batches beam.PCollection, opts WriteOptions) error {
	s = s.Scope("rya.WriteBatches")
	if err := errors.Join(batch.Expect[term.Batch](batches), opts.Check()); err != nil {
		return err
	}
	indexes, _ := checkIndexes(opts.Indexes)
	var plan preparation
	_, err := withInstance(store, opts.Prefix, func(ctx context.Context, store *table.Store, in *instance) (err error) {
		if plan, err = planLoad(ctx, store, *in, opts.HashPrefix, indexes); err != nil || opts.Deferred {
			return err
		}
		return plan.apply(ctx, store)
	})
	if err != nil {
		return err
	}
	if opts.Time.IsZero() {
		opts.Time = time.Now()
	}
	in := &plan.Instance
	fn := &encoder{
		Prefix: in.Prefix, Target: in.everything(), Counter: CounterStatementsWritten, Prepare: &plan,
		Graph: opts.Graph, Visibility: []byte(opts.Visibility), Time: opts.Time.UnixMilli(),
	}
	changes, err := batch.Map(s, batch.Global(s, batches), fn, group, opts.Rejects)
	if err != nil {
		return err
	}
	var build []Index // those that lack the statements already stored
	for _, x := range indexes {
		if state := in.index(x.Kind); !state.Complete {
			build = append(build, state.Index)
		}
	}
	if len(build) > 0 {
		earlier, err := plan.backfill(s, build)
		if err != nil {
			return err
		}
		changes = beam.Flatten(s, changes, earlier)
	}
	return plan.commit(s, changes, &finishFn{Built: build, Load: true})
}

// planLoad checks a load's settings against the instance's record, if it has one.
func planLoad(ctx context.Context, store *table.Store, in instance, hashed bool, indexes []Index) (preparation, error) {
	err := in.read(ctx, store)
	isNew := errors.Is(err, table.ErrNotFound)
	switch {
	case isNew:
		in.Hashed = hashed
	case err != nil:
		return preparation{}, err
	case hashed && !in.Hashed:
		return preparation{}, fmt.Errorf("the Rya instance %s was created without hash prefixes: leave them off, or use another prefix", in.Prefix)
	}
	plan := preparation{Instance: in}
	for _, x := range indexes {
		if old := in.index(x.Kind); old == nil {
			plan.addIndex(x, isNew)
		} else if !in.has(x) && !x.equal(Index{Kind: x.Kind}) {
			return preparation{}, fmt.Errorf("the %s index of %s covers %s: change that with `sheaf rya index` or rya.BuildIndexes", x.Kind, in.Prefix, old.describe())
		}
	}
	return plan, nil
}
