package kiji

import (
	"encoding/binary"
	"errors"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/kiji/internal/sieve"
	"github.com/sheaf/sheaf/io/table"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[*Batch](), encodeBatch, decodeBatch)
	beam.RegisterCoder(reflect.TypeFor[Row](), encodeRow, decodeRow)
	batch.RegisterUnpack[*binder]()
	batch.RegisterUnpack[*rowUnpacker]()
}

// ReadOptions select the rows of a read. The zero value selects them all.
type ReadOptions struct {
	// StartRow is the first row and LimitRow the one after the last, spelt as for
	// [entity.Format.Parse]. They are compared as stored keys, salt included.
	StartRow, LimitRow string
	Filter             RowFilter
	// StripValues leaves every value in the store.
	StripValues bool
	// SplitSize is as in [table.ReadOptions]. It matters only in a pipeline.
	SplitSize int64
}

// Read returns a PCollection of [Row]: those of the table that have a requested
// cell and that opts selects. A wrong name in either is an error here.
func Read(s beam.Scope, t *Table, request DataRequest, opts ReadOptions) (beam.PCollection, error) {
	batches, err := ReadBatches(s, t, request, opts)
	if err != nil {
		return beam.PCollection{}, err
	}
	return batch.Unpack(s.Scope("kiji.Read"), batches, &rowUnpacker{})
}

// ReadBatches is [Read] as a PCollection of *[Batch], which spares each row
// Beam's cost per element.
func ReadBatches(s beam.Scope, t *Table, request DataRequest, opts ReadOptions) (beam.PCollection, error) {
	if t == nil {
		return beam.PCollection{}, errNoTable
	}
	s = s.Scope("kiji.ReadBatches")
	v, err := newView(t.codec, request)
	if err != nil {
		return beam.PCollection{}, err
	}
	all, err := v.sieve(opts)
	if err != nil {
		return beam.PCollection{}, err
	}
	query, rest := v.plan(all, true)
	cells, err := table.ReadBatches(s, t.ref.Store, t.physical, table.ReadOptions{Query: query, SplitSize: opts.SplitSize})
	if err != nil {
		return beam.PCollection{}, err
	}
	return batch.Unpack(s, cells, &binder{View: []byte(v.share()), Rest: rest})
}

// binder gives the store's batches their view.
type binder struct {
	View []byte
	Rest *sieve.Sieve
}

func (b *binder) Unpack(cells *table.Batch, emit func(*Batch)) error {
	v, err := findView(b.View)
	if err != nil {
		return err
	}
	if rows := v.batch(cells, b.Rest); rows.Len() > 0 {
		emit(rows)
	}
	return nil
}

type rowUnpacker struct{}

func (*rowUnpacker) Unpack(b *Batch, emit func(Row)) error {
	for i := range b.Len() {
		emit(b.Row(i))
	}
	return nil
}

// Between workers, a batch is the reference to its view and then its cells.

func encodeBatch(b *Batch) ([]byte, error) {
	ref := b.view.share()
	dst := binary.AppendUvarint(make([]byte, 0, len(ref)+b.cells.Size()), uint64(len(ref)))
	return b.cells.AppendBinary(append(dst, ref...))
}

func decodeBatch(data []byte) (*Batch, error) {
	size, width := binary.Uvarint(data)
	if width <= 0 || size > uint64(len(data)-width) {
		return nil, errors.New("kiji: damaged batch")
	}
	v, err := findView(data[width:][:size])
	if err != nil {
		return nil, err
	}
	b := &Batch{v, new(table.Batch)}
	return b, b.cells.UnmarshalBinary(data[width:][size:])
}

func encodeRow(r Row) ([]byte, error) {
	cells, alone := r.batch.cells, new(table.Batch)
	alone.AddRow(cells.Key(r.index))
	for i, end := cells.Span(r.index); i < end; i++ {
		alone.AddCell(cells.Family(i), cells.Qualifier(i), cells.Timestamp(i), cells.Value(i))
	}
	return encodeBatch(&Batch{r.batch.view, alone})
}

func decodeRow(data []byte) (Row, error) {
	b, err := decodeBatch(data)
	return Row{b, 0}, err
}
