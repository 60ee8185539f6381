package kiji

import (
	"context"
	"fmt"
	"time"

	"github.com/sheaf/sheaf/io/kiji/entity"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/table"
)

// Put sets one cell. It is the element of [Write].
type Put struct {
	// ID holds the components of the row's id, as for [entity.Format.New].
	ID []any
	// Key, if set, is the row's stored key, such as row.ID().Key(), in place of ID.
	Key []byte
	// Column is "family:qualifier".
	Column string
	// Value is nil or any type that [Cell.Decode] fills. For a counter it is the
	// count, which is set and not added, so that a retried bundle is harmless.
	Value any
	// Schema is the value's Avro schema. The default is the column's own.
	Schema string
	// Time is the cell's timestamp, to the millisecond. The default is one time for
	// the whole write.
	Time time.Time
}

// PutBatch is the element of [WriteBatches].
type PutBatch struct{ Puts []Put }

// putEncoder turns Puts into the store's mutations. It is for one goroutine.
type putEncoder struct {
	*codec
	now        int64
	ids        []entity.Value
	key, value []byte
	// About the column of the last Put, which the next one often shares:
	name, family string
	qualifier    []byte
	encoder      *cell.Encoder
}

// add appends a put to m or, if it returns an error, leaves m as it was.
func (e *putEncoder) add(m *table.Mutations, p *Put) error {
	key, err := e.rowKey(p)
	if err != nil {
		return fmt.Errorf("the id %v: %w", p.ID, err)
	}
	if err := e.addCell(m, key, p); err != nil {
		return fmt.Errorf("row %s, column %s: %w", e.layout.Keys().FromKey(key), p.Column, err)
	}
	return nil
}

func (e *putEncoder) rowKey(p *Put) (_ []byte, err error) {
	if len(p.Key) > 0 {
		return p.Key, nil
	}
	e.ids = e.ids[:0]
	for _, component := range p.ID {
		v, err := entity.ValueOf(component)
		if err != nil {
			return nil, err
		}
		e.ids = append(e.ids, v)
	}
	e.key, err = e.layout.Keys().AppendKey(e.key[:0], e.ids)
	return e.key, err
}

func (e *putEncoder) addCell(m *table.Mutations, key []byte, p *Put) (err error) {
	if e.encoder == nil || p.Column != e.name {
		column, stored, err := e.column(p.Column)
		if err != nil {
			return err
		}
		if e.encoder, err = e.encoders[column.Index](); err != nil {
			return err
		}
		e.name, e.family, e.qualifier = p.Column, column.Family.Stored, append(e.qualifier[:0], stored...)
	}
	if e.value, err = e.encoder.Append(e.value[:0], p.Value, p.Schema); err != nil {
		return err
	}
	timestamp := e.now
	if !p.Time.IsZero() {
		timestamp = p.Time.UnixMilli()
	}
	if err := table.CheckCell(key, e.qualifier, timestamp, e.value); err != nil {
		return err
	}
	m.Put(key, e.family, e.qualifier, timestamp, e.value)
	return nil
}

func (c *codec) mutations(puts []Put) (*table.Mutations, error) {
	m, e := table.NewMutations(c.physical, 0), putEncoder{codec: c, now: time.Now().UnixMilli()}
	for i := range puts {
		if err := e.add(m, &puts[i]); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Put writes cells outside a pipeline. If one cannot be encoded, none is written.
func (t *Table) Put(ctx context.Context, puts ...Put) error {
	m, err := t.mutations(puts)
	if err != nil {
		return err
	}
	return t.store.Apply(ctx, m)
}
