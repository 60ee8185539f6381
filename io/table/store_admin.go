package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Tables returns the names of the store's tables, sorted.
func (s *Store) Tables(ctx context.Context) ([]string, error) {
	names, err := s.backend.Tables(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the tables of %s: %w", s.url, err)
	}
	slices.Sort(names)
	return names, nil
}

// Schema describes a table. For a missing table the error wraps [ErrNotFound]
// and lists those that exist.
func (s *Store) Schema(ctx context.Context, table string) (Schema, error) {
	schema, err := Schema{}, ErrNotFound
	if tableName.MatchString(table) {
		schema, err = s.backend.Schema(ctx, table)
	}
	if errors.Is(err, ErrNotFound) {
		s.schemas.Delete(table)
		err = fmt.Errorf("table %q %w in %s", table, ErrNotFound, s.url)
		if names, listErr := s.Tables(ctx); listErr == nil {
			err = fmt.Errorf("%w (tables: %s)", err, list(names))
		}
		return Schema{}, err
	}
	if err != nil {
		return Schema{}, s.wrap("describing", table, err)
	}
	s.schemas.Store(table, cachedSchema{schema.sorted(), time.Now()})
	return schema.sorted(), nil
}

type cachedSchema struct {
	Schema
	read time.Time
}

// schemaLife bounds how long another process's change to a table goes unseen.
// Bigtable has a low quota for describing tables, so reads and writes do not
// ask each time.
const schemaLife = 5 * time.Minute

// checked returns a table's schema once check accepts it. It asks the store
// again before it believes that a cached schema is unacceptable.
func (s *Store) checked(ctx context.Context, table string, check func(Schema) error) (Schema, error) {
	if v, ok := s.schemas.Load(table); ok {
		if c := v.(cachedSchema); time.Since(c.read) < schemaLife && check(c.Schema) == nil {
			return c.Schema, nil
		}
	}
	schema, err := s.Schema(ctx, table)
	if err != nil {
		return Schema{}, err
	}
	return schema, check(schema)
}

// withFamilies returns the schema of a table that must have the given families.
func (s *Store) withFamilies(ctx context.Context, table string, families ...string) (Schema, error) {
	return s.checked(ctx, table, func(schema Schema) error {
		for _, name := range families {
			if _, err := schema.Family(name); err != nil {
				return err
			}
		}
		return nil
	})
}

// maxSplits is the most initial splits that Bigtable accepts.
const maxSplits = 100

// CreateTable creates a table; if the name is in use the error wraps
// [ErrExists]. Splits are row keys at which Bigtable divides the new table, so
// that a bulk load reaches many servers from the start. Of more than 100, an
// evenly spaced 100 are used.
func (s *Store) CreateTable(ctx context.Context, schema Schema, splits ...[]byte) error {
	if err := schema.Validate(); err != nil {
		return err
	}
	splits = slices.DeleteFunc(slices.Clone(splits), func(k []byte) bool { return len(k) == 0 || len(k) > MaxRowKey })
	slices.SortFunc(splits, bytes.Compare)
	splits = slices.CompactFunc(splits, bytes.Equal)
	if n := len(splits); n > maxSplits {
		for i := range maxSplits {
			splits[i] = splits[(i+1)*n/(maxSplits+1)]
		}
		splits = splits[:maxSplits]
	}
	defer s.schemas.Delete(schema.Name)
	err := s.backend.CreateTable(ctx, schema.sorted(), splits)
	if errors.Is(err, ErrExists) {
		return fmt.Errorf("table %s %w in %s", schema.Name, ErrExists, s.url)
	}
	return s.wrap("creating", schema.Name, err)
}

// EnsureTable creates a table if it is missing, and otherwise adds the
// families that it lacks. Existing families keep their policies.
func (s *Store) EnsureTable(ctx context.Context, schema Schema, splits ...[]byte) error {
	if err := schema.Validate(); err != nil {
		return err
	}
	// Looking first spares writers of existing tables the right to create them.
	have, err := s.backend.Schema(ctx, schema.Name)
	if errors.Is(err, ErrNotFound) {
		if err = s.CreateTable(ctx, schema, splits...); !errors.Is(err, ErrExists) {
			return err
		}
		have, err = s.backend.Schema(ctx, schema.Name)
	}
	if err != nil {
		return s.wrap("describing", schema.Name, err)
	}
	for _, f := range schema.Families {
		if _, err := have.Family(f.Name); err != nil {
			if err := s.SetFamily(ctx, schema.Name, f); err != nil {
				return err
			}
		}
	}
	return nil
}

// DeleteTable deletes a table and its cells.
func (s *Store) DeleteTable(ctx context.Context, table string) error {
	if _, err := s.Schema(ctx, table); err != nil {
		return err
	}
	defer s.schemas.Delete(table)
	return s.wrap("deleting", table, s.backend.DeleteTable(ctx, table))
}

// SetFamily adds a family to a table, or changes its policy. A looser policy
// brings back retired cells that the store has not collected yet.
func (s *Store) SetFamily(ctx context.Context, table string, f Family) error {
	if err := (Schema{table, []Family{f}}).Validate(); err != nil {
		return err
	}
	if _, err := s.withFamilies(ctx, table); err != nil {
		return err
	}
	defer s.schemas.Delete(table)
	return s.wrap("changing", table, s.backend.SetFamily(ctx, table, f))
}

// DeleteFamily deletes a family and its cells from a table.
func (s *Store) DeleteFamily(ctx context.Context, table, family string) error {
	if _, err := s.withFamilies(ctx, table, family); err != nil {
		return err
	}
	defer s.schemas.Delete(table)
	return s.wrap("changing", table, s.backend.DeleteFamily(ctx, table, family))
}

// wrap says what was being done, and where, when err happened.
func (s *Store) wrap(doing, table string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s table %s in %s: %w", doing, table, s.url, err)
}
