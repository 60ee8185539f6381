package local

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/sheaf/sheaf/io/table"
)

// smallWrite is the size up to which a write is cheaper through Pebble's log
// than as a sorted file. Tests lower it.
var smallWrite = 2 << 20

func (s *store) Apply(ctx context.Context, m *table.Mutations) error {
	return s.change(ctx, m.Table, func(t tableInfo) error { return s.apply(ctx, t.ID, m) })
}

// apply commits batches for one table atomically. The caller holds s.mu.
func (s *store) apply(ctx context.Context, id tableID, batches ...*table.Mutations) error {
	b := s.engine.NewBatch()
	var key []byte
	for _, m := range batches {
		for mu := range m.All() {
			var err error
			switch mu.Op {
			case table.OpPut:
				key = appendTime(id.appendColumn(key[:0], mu.Row, mu.Family, mu.Qualifier), mu.Timestamp)
				err = b.Set(key, mu.Value, nil)
			case table.OpDeleteCells:
				// Newer cells come first, and an appended 0 steps over one key.
				key = id.appendColumn(key[:0], mu.Row, mu.Family, mu.Qualifier)
				end := append(appendTime(bytes.Clone(key), mu.Timestamp), 0)
				err = b.DeleteRange(appendTime(key, mu.End-1), end, nil)
			case table.OpDeleteFamily:
				key = appendFamily(id.appendRow(key[:0], mu.Row), mu.Family)
				err = b.DeleteRange(key, past(key), nil)
			case table.OpDeleteRow:
				key = id.appendRow(key[:0], mu.Row)
				err = b.DeleteRange(key, past(key), nil)
			}
			if err != nil {
				return err
			}
		}
	}
	name, size := batches[0].Table, b.Len()
	if err := s.engine.guard(func() error { return cmp.Or(b.Commit(pebble.Sync), b.Close()) }); err != nil {
		return err
	}
	if s.touched[name] += size; s.touched[name] > smallWrite {
		s.tidy(ctx, name, noLoad, anyDepth)
	}
	return nil
}

func (s *store) ApplyIf(ctx context.Context, schema table.Schema, row []byte, c table.Condition, m *table.Mutations) (held bool, err error) {
	err = s.change(ctx, schema.Name, func(t tableInfo) error {
		cell, found, err := s.newest(t.ID, schema, row, c.Family, c.Qualifier)
		if err != nil || !c.Holds(found, cell.Value) {
			return err
		}
		held = true
		return s.apply(ctx, t.ID, m)
	})
	return held, err
}

func (s *store) Increment(ctx context.Context, schema table.Schema, row []byte, family string, qualifier []byte, delta int64) (sum int64, err error) {
	err = s.change(ctx, schema.Name, func(t tableInfo) error {
		cell, found, err := s.newest(t.ID, schema, row, family, qualifier)
		switch {
		case err != nil:
			return err
		case found && len(cell.Value) != 8:
			return fmt.Errorf("the cell has %d bytes, and a counter has 8", len(cell.Value))
		case found:
			sum = int64(binary.BigEndian.Uint64(cell.Value))
		}
		sum += delta
		m := &table.Mutations{Table: schema.Name}
		m.Put(row, family, qualifier, max(cell.Timestamp, time.Now().UnixMilli()), binary.BigEndian.AppendUint64(nil, uint64(sum)))
		return s.apply(ctx, t.ID, m)
	})
	return sum, err
}

// newest returns a copy of a column's newest live cell.
func (s *store) newest(id tableID, schema table.Schema, row []byte, family string, qualifier []byte) (table.Cell, bool, error) {
	prefix := id.appendRow(nil, row)
	it, err := s.engine.NewIter(&pebble.IterOptions{LowerBound: prefix, UpperBound: past(prefix)})
	if err != nil {
		return table.Cell{}, false, err
	}
	cell, found, err := newest(it, id, schema, row, family, qualifier, time.Now())
	cell.Value = bytes.Clone(cell.Value)
	return cell, found, cmp.Or(err, it.Close())
}
