package rya

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/rdf"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/cell"
	"github.com/sheaf/sheaf/io/rdf/rya/visibility"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/io/table"
)

func init() { batch.RegisterMap[*encoder]() }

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
// Missing tables are created when Write is called, unless opts defer that. A
// statement without a timestamp gets the time of the call, so retries are harmless.
// Of statements that differ only in value and timestamp, the newest is kept.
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
	in := &plan.Instance
	fn := &encoder{
		Prefix: in.Prefix, Target: in.everything(), Counter: counterWritten, Prepare: &plan,
		Graph: opts.Graph, Visibility: []byte(opts.Visibility), Now: time.Now().UnixMilli(),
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

// An encoder turns statements into changes to their tables.
type encoder struct {
	Prefix  string
	Target  target
	Counter string // counts the statements, if set
	// Prepare, if set, comes before the first change.
	Prepare *preparation
	// Graph, Visibility and Now fill in what a statement lacks.
	Graph      string
	Visibility []byte
	Now        int64

	cells   cell.Encoder
	words   vocabulary
	changes [cell.NumTables]*table.Mutations
	full    []*table.Mutations
}

func (e *encoder) Open(ctx context.Context, _ *batch.Output[*table.Mutations]) error {
	if e.Prepare == nil {
		return nil
	}
	return e.Prepare.ensure(ctx)
}

func (e *encoder) Map(_ context.Context, in term.Batch, out *batch.Output[*table.Mutations]) error {
	stored := 0
	for i, s := range in.All() {
		e.fill(s)
		if err := e.Target.cells(&e.cells, s, e.put); err == nil {
			stored++
		} else if err := out.Reject(badStatement(in, i, s, err)); err != nil {
			return err
		}
		if err := e.emitFull(out); err != nil {
			return err
		}
	}
	if e.Counter != "" {
		out.Add(e.Counter, int64(stored))
	}
	return nil
}

// put fills each batch of changes to its capacity, since the local store keeps
// them in memory until it sorts them.
func (e *encoder) put(c *cell.Cell) {
	if e.words.repeats(c) {
		return
	}
	const framing = 24
	m, size := e.changes[c.Table], framing+len(c.Row)+len(c.Qualifier)+len(c.Value)
	if m == nil || m.Size()+size > table.BatchSize {
		if m != nil {
			e.full = append(e.full, m)
		}
		m = table.NewMutations(e.Prefix+c.Table.String(), max(size, table.BatchSize))
		e.changes[c.Table] = m
	}
	m.Put(c.Row, cell.Family, c.Qualifier, c.Timestamp, c.Value)
}

func (e *encoder) fill(s *term.Statement) {
	if s.Graph.IsZero() && e.Graph != "" {
		s.Graph = term.IRI(e.Graph)
	}
	if s.Visibility == "" {
		s.Visibility = term.Borrow(e.Visibility)
	}
	if !s.Has(term.FieldTimestamp) {
		s.Timestamp = e.Now
	}
}

func (e *encoder) emitFull(out *batch.Output[*table.Mutations]) error {
	for _, m := range e.full {
		if err := out.Emit(m); err != nil {
			return err
		}
	}
	e.full = nil
	return nil
}

func (e *encoder) Close(_ context.Context, out *batch.Output[*table.Mutations]) error {
	e.full = slices.DeleteFunc(e.changes[:], func(m *table.Mutations) bool { return m == nil })
	return e.emitFull(out)
}

// badStatement describes statement i of a batch, which a sink refuses.
func badStatement(in term.Batch, i int, s *term.Statement, reason error) files.BadRecord {
	return files.BadRecord{Source: in.File, Line: in.Line(i), Reason: reason.Error(), Data: []byte(s.String())}
}
