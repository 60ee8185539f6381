package rya

import (
	"context"
	"slices"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/cell"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/io/table"
)

func init() { batch.RegisterMap[*encoder]() }

// An encoder turns statements into changes to their tables.
type encoder struct {
	Prefix  string
	Target  target
	Counter string // counts the statements, if set
	// Prepare, if set, comes before the first change.
	Prepare *preparation
	// Graph, Visibility and Time fill in what a statement lacks.
	Graph      string
	Visibility []byte
	Time       int64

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
		s.Visibility = wire.Str(e.Visibility)
	}
	if !s.Has(term.FieldTimestamp) {
		s.Timestamp = e.Time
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
	return files.BadRecord{Source: in.FileOf(i), Line: in.Line(i), Reason: reason.Error(), Data: []byte(s.String())}
}
