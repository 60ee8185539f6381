package bigtable

import (
	"context"
	"errors"
	"time"

	bt "cloud.google.com/go/bigtable"

	"github.com/sheaf/sheaf/io/table"
)

func (s *store) Tables(ctx context.Context) (names []string, err error) {
	err = s.call(ctx, func(ctx context.Context) (err error) {
		names, err = s.admin.Tables(ctx)
		return err
	})
	return names, err
}

func (s *store) Schema(ctx context.Context, name string) (table.Schema, error) {
	schema := table.Schema{Name: name}
	err := s.call(ctx, func(ctx context.Context) error {
		info, err := s.admin.TableInfo(ctx, name)
		if err != nil {
			return err
		}
		for _, f := range info.FamilyInfos {
			schema.Families = append(schema.Families, restrict(table.Family{Name: f.Name}, f.FullGCPolicy))
		}
		return nil
	})
	return schema, err
}

// restrict adds a garbage collection rule to f's policy. An intersection has no
// counterpart, so reads return what Bigtable has not yet collected under it.
func restrict(f table.Family, rule bt.GCPolicy) table.Family {
	switch rule := rule.(type) {
	case bt.MaxVersionsGCPolicy:
		if f.MaxVersions == 0 || int(rule) < f.MaxVersions {
			f.MaxVersions = int(rule)
		}
	case bt.MaxAgeGCPolicy:
		if age := time.Duration(rule).Truncate(time.Millisecond); f.TTL == 0 || age < f.TTL {
			f.TTL = age
		}
	case bt.UnionGCPolicy:
		for _, child := range rule.Children {
			f = restrict(f, child)
		}
	}
	return f
}

func gcPolicy(f table.Family) bt.GCPolicy {
	switch {
	case f.MaxVersions > 0 && f.TTL > 0:
		return bt.UnionPolicy(bt.MaxVersionsPolicy(f.MaxVersions), bt.MaxAgePolicy(f.TTL))
	case f.MaxVersions > 0:
		return bt.MaxVersionsPolicy(f.MaxVersions)
	case f.TTL > 0:
		return bt.MaxAgePolicy(f.TTL)
	}
	return bt.NoGcPolicy()
}

func (s *store) CreateTable(ctx context.Context, schema table.Schema, splits [][]byte) error {
	conf := &bt.TableConf{TableID: schema.Name, ColumnFamilies: map[string]bt.Family{}}
	for _, f := range schema.Families {
		conf.ColumnFamilies[f.Name] = bt.Family{GCPolicy: gcPolicy(f)}
	}
	for _, key := range splits {
		conf.SplitKeys = append(conf.SplitKeys, string(key))
	}
	return s.call(ctx, func(ctx context.Context) error { return s.admin.CreateTableFromConf(ctx, conf) })
}

func (s *store) DeleteTable(ctx context.Context, name string) error {
	return s.call(ctx, func(ctx context.Context) error { return s.admin.DeleteTable(ctx, name) })
}

func (s *store) SetFamily(ctx context.Context, name string, f table.Family) error {
	err := s.call(ctx, func(ctx context.Context) error {
		return s.admin.CreateColumnFamilyWithConfig(ctx, name, f.Name, bt.Family{GCPolicy: gcPolicy(f)})
	})
	if !errors.Is(err, table.ErrExists) {
		return err
	}
	return s.call(ctx, func(ctx context.Context) error { return s.admin.SetGCPolicy(ctx, name, f.Name, gcPolicy(f)) })
}

func (s *store) DeleteFamily(ctx context.Context, name, family string) error {
	return s.call(ctx, func(ctx context.Context) error { return s.admin.DeleteColumnFamily(ctx, name, family) })
}
