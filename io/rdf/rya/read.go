package rya

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/accumulo"
	"github.com/sheaf/sheaf/io/rdf"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/cell"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/io/table"
)

func init() {
	batch.RegisterMap[*decoder]()
	batch.RegisterUnpackKV[*rowKeyer]()
}

// ReadOptions configure [Read] and [Search]. The zero value selects every
// statement that has no visibility label.
type ReadOptions struct {
	// Prefix starts the tables' names. The default is [DefaultPrefix].
	Prefix string
	// Auths are the reader's authorizations.
	Auths []string
	// Pattern selects statements by their triple.
	Pattern Pattern
	// Graphs, if any, are the graphs to read. The zero Term is the default graph.
	Graphs []term.Term
	// TTL, if not zero, leaves out statements that are older than it when the
	// pipeline is built.
	TTL time.Duration
	// Layout is the table to read. The default is the one that suits the pattern
	// best, and otherwise spo.
	Layout Layout
	// SplitSize is about how many bytes of the table each initial split covers. The
	// default is that of [table.ReadOptions], or of [accumulo.ReadOptions].
	SplitSize int64
	// Validate makes a bad record of a statement that no RDF file can hold, such as
	// one with a space in an IRI. Rya stores those, and so does [Write].
	Validate bool
	// Rejects, if set, takes the visible rows that cannot be decoded. Otherwise
	// the first one fails the job.
	Rejects *files.Rejects
}

// Check reports options that are wrong whatever the store holds.
func (o ReadOptions) Check() error {
	if layouts := row.Layouts(); o.Layout != "" && !slices.Contains(layouts[:], o.Layout) {
		return fmt.Errorf("unknown layout %q; use spo, po or osp", o.Layout)
	}
	if o.TTL < 0 {
		return fmt.Errorf("the TTL, %v, is negative", o.TTL)
	}
	if o.SplitSize < 0 {
		return fmt.Errorf("the split size, %d, is negative", o.SplitSize)
	}
	for _, graph := range o.Graphs {
		if graph.Kind == term.KindLiteral || graph.Kind == term.KindTriple {
			return fmt.Errorf("the graph %v is neither an IRI nor a blank node", graph)
		}
	}
	return o.Pattern.rows().Check()
}

// Read returns a PCollection of [term.Statement]: those that match opts and that
// its authorizations allow, with their metadata.
//
// store is a URL, such as "local:DIR" or "bigtable://PROJECT/INSTANCE", or
// "accumulo:PATH" for a core table's export folder or RFiles. RFiles need opts.Layout.
func Read(s beam.Scope, store string, opts ReadOptions) (beam.PCollection, error) {
	s = s.Scope("rya.Read")
	batches, err := ReadBatches(s, store, opts)
	if err != nil {
		return beam.PCollection{}, err
	}
	return rdf.Unpack(s, batches)
}

// ReadBatches is [Read] for a PCollection of [term.Batch].
func ReadBatches(s beam.Scope, store string, opts ReadOptions) (beam.PCollection, error) {
	batches, _, err := read(s.Scope("rya.ReadBatches"), store, opts)
	return batches, err
}

// ReadKeyed is [Read] for pairs of a row, as []byte, and its [term.Statement], as
// RyaInputFormat gives them. An over-long row is whole, and an export's rows have
// no hash prefix.
func ReadKeyed(s beam.Scope, store string, opts ReadOptions) (beam.PCollection, error) {
	s = s.Scope("rya.ReadKeyed")
	batches, keyer, err := read(s, store, opts)
	if err != nil {
		return beam.PCollection{}, err
	}
	return batch.UnpackKV(s, batches, keyer)
}

func read(s beam.Scope, store string, opts ReadOptions) (beam.PCollection, *rowKeyer, error) {
	if err := opts.Check(); err != nil {
		return beam.PCollection{}, nil, err
	}
	if path, ok := strings.CutPrefix(store, ExportScheme); ok {
		exported, err := accumulo.Open(context.Background(), path)
		if err != nil {
			return beam.PCollection{}, nil, err
		}
		batches, layout, err := readExport(s, exported, newSelector(opts), opts)
		return batches, &rowKeyer{Layout: layout}, err
	}
	in, err := openInstance(store, opts.Prefix)
	if err != nil {
		return beam.PCollection{}, nil, err
	}
	rows := opts.Pattern.rows().Scan(opts.Layout, in.Hashed)
	batches, err := in.scan(s, cell.Core(rows.Layout), []table.Range{cell.KeyRange(rows.Start, rows.End)}, newSelector(opts), opts)
	return batches, &rowKeyer{rows.Layout, in.Hashed}, err
}

// cells returns a PCollection of *table.Batch. The store's own counters are left
// out, since they would count what the reader may not see.
func (in *instance) cells(s beam.Scope, t cell.Table, ranges []table.Range, splitSize int64) (beam.PCollection, error) {
	return table.ReadBatches(s, in.Store, in.name(t), table.ReadOptions{Query: table.Query{Ranges: ranges}, SplitSize: splitSize, NoCounters: true})
}

// scan returns the selected statements in some ranges of a table; none means all.
// Of opts, it takes the split size and the rejects.
func (in *instance) scan(s beam.Scope, t cell.Table, ranges []table.Range, sel selector, opts ReadOptions) (beam.PCollection, error) {
	cells, err := in.cells(s, t, ranges, opts.SplitSize)
	if err != nil {
		return beam.PCollection{}, err
	}
	return batch.Map(s, cells, &decoder{Instance: *in, Table: t, Selector: sel}, group, opts.Rejects)
}

// A decoder turns a table's cells into the statements that its selector keeps.
type decoder struct {
	Instance instance
	Table    cell.Table
	Selector selector

	filter *filter
	cells  cell.Decoder
}

func (d *decoder) Describe(plan *job.Plan) {
	if !d.Selector.Unrestricted {
		plan.Notes = append(plan.Notes, d.Instance.notes()...)
		plan.Notes = append(plan.Notes, d.Selector.Query.notes(&d.Selector.Index)...)
	}
}

func (d *decoder) Open(context.Context, *batch.Output[term.Batch]) (err error) {
	d.filter, err = d.Selector.compile()
	return err
}

func (d *decoder) Map(_ context.Context, in *table.Batch, out *batch.Output[term.Batch]) error {
	defer in.Release() // this is the cells' only consumer
	name := d.Instance.name(d.Table)
	kept := term.Batch{File: name}
	var s term.Statement
	for c := range eachCell(d.Table, in) {
		label, err := cell.Visibility(c.Qualifier)
		if err != nil {
			return fmt.Errorf("table %s: %w", name, err)
		}
		if !d.filter.allows(label) {
			continue
		}
		isData, err := d.cells.Decode(c, d.Instance.Hashed, &s)
		if err != nil {
			if err := out.Reject(files.BadRecord{Source: name, Reason: err.Error(), Data: bytes.Clone(c.Row)}); err != nil {
				return err
			}
		}
		if isData && d.filter.keeps(&s) && d.filter.answers(&d.cells, c, &s) {
			if kept.Count == 0 {
				kept.Grow(in.Size())
			}
			if err := d.filter.add(&kept, &s, out); err != nil {
				return err
			}
		}
	}
	return d.filter.emit(out, kept)
}

// eachCell yields the cells of a batch, each in the same Cell.
func eachCell(t cell.Table, b *table.Batch) iter.Seq[*cell.Cell] {
	return func(yield func(*cell.Cell) bool) {
		c := cell.Cell{Table: t}
		for r := range b.Len() {
			c.Row = b.Key(r)
			for i, end := b.Span(r); i < end; i++ {
				if c.Qualifier, c.Value, c.Timestamp = b.Qualifier(i), b.Value(i), b.Timestamp(i); !yield(&c) {
					return
				}
			}
		}
	}
}

// A rowKeyer pairs each statement with its row.
type rowKeyer struct {
	Layout Layout
	Hashed bool
}

func (k *rowKeyer) Unpack(b term.Batch, emit func([]byte, term.Statement)) error {
	var e row.Encoder
	for _, s := range b.All() {
		key, err := e.Encode(s)
		if err != nil {
			return err
		}
		emit(key.AppendRow(nil, k.Layout, k.Hashed), *s)
	}
	return nil
}
