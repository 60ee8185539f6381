package kiji

import (
	"context"
	"fmt"
	"reflect"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/table"
)

func init() {
	beam.RegisterCoder(reflect.TypeFor[Put](), encodePut, decodePut)
	beam.RegisterCoder(reflect.TypeFor[*PutBatch](), encodePutBatch, decodePutBatch)
	batch.RegisterPack[*putPacker]()
	batch.RegisterMap[*putMapper]()
}

// WriteOptions are the options of [Write] and [WriteBatches].
type WriteOptions struct {
	// Time is the timestamp of the puts that have none. The default is when the
	// pipeline is built, so that a retried bundle writes the same cells.
	Time time.Time
	// Rejects, if set, takes the puts that do not fit the layout. Otherwise the
	// first of them fails the job.
	Rejects *files.Rejects
}

func millisOrNow(t time.Time) int64 {
	if t.IsZero() {
		t = time.Now()
	}
	return t.UnixMilli()
}

// Write stores a PCollection of [Put] in a table.
func Write(s beam.Scope, t *Table, puts beam.PCollection, opts WriteOptions) error {
	batches, err := batch.Pack(s.Scope("kiji.Write"), puts, &putPacker{})
	if err != nil {
		return fmt.Errorf("kiji.Write: %w", err)
	}
	return WriteBatches(s, t, batches, opts)
}

// WriteBatches is [Write] for a PCollection of *[PutBatch].
func WriteBatches(s beam.Scope, t *Table, batches beam.PCollection, opts WriteOptions) error {
	if t == nil {
		return errNoTable
	}
	s = s.Scope("kiji.WriteBatches")
	mutations, err := batch.Map(s, batches, &putMapper{Table: t.share(), Now: millisOrNow(opts.Time)}, counterGroup, opts.Rejects)
	if err != nil {
		return fmt.Errorf("kiji.WriteBatches: %w", err)
	}
	return table.WriteBatches(s, t.ref.Store, mutations, table.WriteOptions{})
}

type putPacker struct{ puts []Put }

// putsPerBatch keeps a batch of ordinary cells near the usual size.
const putsPerBatch = 2048

func (p *putPacker) Add(put Put) (bool, error) {
	if p.puts == nil {
		p.puts = make([]Put, 0, putsPerBatch)
	}
	p.puts = append(p.puts, put)
	return len(p.puts) == putsPerBatch, nil
}

func (p *putPacker) Take() *PutBatch {
	b := &PutBatch{p.puts}
	p.puts = nil
	return b
}

type putMapper struct {
	Table tableRef
	Now   int64
}

func (p *putMapper) Map(_ context.Context, b *PutBatch, out *batch.Output[*table.Mutations]) error {
	c, err := p.Table.codec()
	if err != nil {
		return err
	}
	m, e := table.NewMutations(c.physical, 48*len(b.Puts)), putEncoder{codec: c, now: p.Now}
	for i := range b.Puts {
		put := &b.Puts[i]
		if err := e.add(m, put); err != nil {
			record := batch.BadRecord{Source: "table " + c.ref.Table, Reason: err.Error(), Data: fmt.Appendf(nil, "%+v", put.Value)}
			if err := reject(out, record, err); err != nil {
				return err
			}
		}
	}
	return out.Emit(m)
}

// reject skips a bad record, unless the fault lies with the store and not the record.
func reject[T any](out *batch.Output[T], record batch.BadRecord, cause error) error {
	if cell.IsStoreError(cause) {
		return cause
	}
	return out.Reject(record)
}
