package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/sheaf/sheaf/io/table"
)

const formatVersion = 1

// catalog is the content of catalogFile. A published one is never changed.
type catalog struct {
	Format int                  `json:"format"`
	LastID tableID              `json:"last_id"`
	Tables map[string]tableInfo `json:"tables"`
}

type tableInfo struct {
	ID       tableID           `json:"id"`
	Families map[string]policy `json:"families"`
	Settled  footprint         `json:"settled"` // when it last held little garbage
}

type policy struct {
	MaxVersions int   `json:"max_versions,omitempty"`
	TTLMillis   int64 `json:"ttl_ms,omitempty"`
}

func policyOf(f table.Family) policy { return policy{f.MaxVersions, f.TTL.Milliseconds()} }

func (t tableInfo) schema(name string) table.Schema {
	s := table.Schema{Name: name}
	for _, family := range slices.Sorted(maps.Keys(t.Families)) {
		p := t.Families[family]
		s.Families = append(s.Families, table.Family{Name: family, MaxVersions: p.MaxVersions, TTL: time.Duration(p.TTLMillis) * time.Millisecond})
	}
	return s
}

func (t tableInfo) span() pebble.KeyRange {
	return pebble.KeyRange{Start: t.ID.start(), End: t.ID.end()}
}

func readCatalog(dir string) (*catalog, error) {
	path := filepath.Join(dir, catalogFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	c := new(catalog)
	err = json.Unmarshal(text, c)
	switch {
	case c.Format > formatVersion:
		return nil, fmt.Errorf("the local store %s has format version %d, and this release reads up to %d: upgrade sheaf", dir, c.Format, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	case c.Format < 1:
		return nil, fmt.Errorf("%s is damaged: it has no format version", path)
	}
	return c, nil
}

// write replaces the catalog file atomically and durably.
func (c *catalog) write(files vfs.FS, dir string) error {
	text, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return err
	}
	path := filepath.Join(dir, catalogFile)
	f, err := files.Create(path+".new", vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = f.Write(append(text, '\n'))
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := files.Rename(path+".new", path); err != nil {
		return err
	}
	d, err := files.OpenDir(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}

// publish stores a changed copy of the catalog. The caller holds s.mu.
func (s *store) publish(change func(*catalog)) error {
	old := s.catalog.Load()
	c := &catalog{Format: old.Format, LastID: old.LastID, Tables: map[string]tableInfo{}}
	maps.Copy(c.Tables, old.Tables)
	change(c)
	if err := c.write(s.fs, s.dir); err != nil {
		return err
	}
	s.catalog.Store(c)
	return nil
}

func (s *store) table(name string) (tableInfo, error) {
	t, ok := s.catalog.Load().Tables[name]
	if !ok {
		return t, fmt.Errorf("table %s %w", name, table.ErrNotFound)
	}
	return t, nil
}

// change runs f on a table while no other change runs.
func (s *store) change(ctx context.Context, name string, f func(tableInfo) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	t, err := s.table(name)
	if err != nil {
		return err
	}
	return f(t)
}

func (s *store) Tables(context.Context) ([]string, error) {
	return slices.Collect(maps.Keys(s.catalog.Load().Tables)), nil
}

func (s *store) Schema(_ context.Context, name string) (table.Schema, error) {
	t, err := s.table(name)
	return t.schema(name), err
}

func (s *store) CreateTable(_ context.Context, schema table.Schema, _ [][]byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.attach(); err != nil {
		return err
	}
	if _, err := s.table(schema.Name); err == nil {
		return table.ErrExists
	}
	return s.publish(func(c *catalog) {
		c.LastID++
		t := tableInfo{ID: c.LastID, Families: map[string]policy{}}
		for _, f := range schema.Families {
			t.Families[f.Name] = policyOf(f)
		}
		c.Tables[schema.Name] = t
	})
}

func (s *store) DeleteTable(ctx context.Context, name string) error {
	return s.change(ctx, name, func(t tableInfo) error {
		// A crash in between wastes space; the other order would leave a table
		// that looks empty.
		if err := s.publish(func(c *catalog) { delete(c.Tables, name) }); err != nil {
			return err
		}
		return s.engine.guard(func() error { return s.engine.Excise(ctx, t.span()) })
	})
}

func (s *store) SetFamily(ctx context.Context, name string, f table.Family) error {
	return s.change(ctx, name, func(t tableInfo) error {
		t.Families = maps.Clone(t.Families)
		t.Families[f.Name] = policyOf(f)
		return s.publish(func(c *catalog) { c.Tables[name] = t })
	})
}

func (s *store) DeleteFamily(ctx context.Context, name, family string) error {
	return s.change(ctx, name, func(t tableInfo) error {
		t.Families = maps.Clone(t.Families)
		delete(t.Families, family)
		// The cells go first, or a new family of that name could inherit them.
		if err := s.rewrite(ctx, name, t); err != nil {
			return err
		}
		return s.publish(func(c *catalog) { c.Tables[name] = t })
	})
}
