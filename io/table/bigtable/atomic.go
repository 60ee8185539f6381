package bigtable

import (
	"context"
	"encoding/binary"
	"errors"
	"time"

	bt "cloud.google.com/go/bigtable"

	"github.com/sheaf/sheaf/io/table"
)

func (s *store) ApplyIf(ctx context.Context, schema table.Schema, row []byte, c table.Condition, m *table.Mutations) (bool, error) {
	var ifMatched, ifNot *bt.Mutation = bt.NewMutation(), nil
	for mu := range m.All() {
		addMutation(ifMatched, mu)
	}
	if c.Test == table.Absent {
		ifMatched, ifNot = nil, ifMatched
	}
	var matched bool
	err := s.call(ctx, func(ctx context.Context) error {
		cond := bt.NewCondMutation(predicate(schema, c, time.Now()), ifMatched, ifNot)
		return s.data.Open(schema.Name).Apply(ctx, string(row), cond, bt.GetCondMutationResult(&matched))
	})
	return err == nil && matched != (c.Test == table.Absent), err
}

func (s *store) Increment(ctx context.Context, schema table.Schema, row []byte, family string, qualifier []byte, delta int64) (sum int64, err error) {
	rule := bt.NewReadModifyWrite()
	rule.Increment(family, string(qualifier), delta)
	err = s.call(ctx, func(ctx context.Context) error {
		result, err := s.data.Open(schema.Name).ApplyReadModifyWrite(ctx, string(row), rule)
		if err != nil {
			return err
		}
		cells := result[family]
		if len(cells) == 0 || len(cells[0].Value) != 8 {
			return errors.New("the answer holds no counter")
		}
		sum = int64(binary.BigEndian.Uint64(cells[0].Value))
		return nil
	})
	return sum, err
}
