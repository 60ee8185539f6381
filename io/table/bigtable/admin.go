package bigtable

import (
	"context"
	"errors"
	"path"
	"time"

	"cloud.google.com/go/bigtable/admin/apiv2/adminpb"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/sheaf/sheaf/io/table"
)

func (s *store) instancePath() string { return "projects/" + s.project + "/instances/" + s.instance }

func (s *store) tablePath(name string) string { return s.instancePath() + "/tables/" + name }

func (s *store) Tables(ctx context.Context) (names []string, err error) {
	err = s.call(ctx, func(ctx context.Context) error {
		names = nil
		for t, err := range s.admin.ListTables(ctx, &adminpb.ListTablesRequest{Parent: s.instancePath(), View: adminpb.Table_NAME_ONLY}).All() {
			if err != nil {
				return err
			}
			names = append(names, path.Base(t.Name))
		}
		return nil
	})
	return names, err
}

func (s *store) Schema(ctx context.Context, name string) (table.Schema, error) {
	schema := table.Schema{Name: name}
	err := s.call(ctx, func(ctx context.Context) error {
		t, err := s.admin.GetTable(ctx, &adminpb.GetTableRequest{Name: s.tablePath(name), View: adminpb.Table_SCHEMA_VIEW})
		for name, f := range t.GetColumnFamilies() {
			schema.Families = append(schema.Families, restrict(table.Family{Name: name}, f.GetGcRule()))
		}
		return err
	})
	return schema, err
}

// restrict adds a garbage collection rule to f's policy. An intersection has no
// counterpart, so reads return what Bigtable has not yet collected under it.
func restrict(f table.Family, rule *adminpb.GcRule) table.Family {
	if n := int(rule.GetMaxNumVersions()); n > 0 && (f.MaxVersions == 0 || n < f.MaxVersions) {
		f.MaxVersions = n
	}
	if age := rule.GetMaxAge().AsDuration().Truncate(time.Millisecond); age > 0 && (f.TTL == 0 || age < f.TTL) {
		f.TTL = age
	}
	for _, member := range rule.GetUnion().GetRules() {
		f = restrict(f, member)
	}
	return f
}

func columnFamily(f table.Family) *adminpb.ColumnFamily {
	versions := &adminpb.GcRule{Rule: &adminpb.GcRule_MaxNumVersions{MaxNumVersions: int32(f.MaxVersions)}}
	age := &adminpb.GcRule{Rule: &adminpb.GcRule_MaxAge{MaxAge: durationpb.New(f.TTL)}}
	rule := new(adminpb.GcRule)
	switch {
	case f.MaxVersions > 0 && f.TTL > 0:
		rule.Rule = &adminpb.GcRule_Union_{Union: &adminpb.GcRule_Union{Rules: []*adminpb.GcRule{versions, age}}}
	case f.MaxVersions > 0:
		rule = versions
	case f.TTL > 0:
		rule = age
	}
	return &adminpb.ColumnFamily{GcRule: rule}
}

func (s *store) CreateTable(ctx context.Context, schema table.Schema, splits [][]byte) error {
	families := map[string]*adminpb.ColumnFamily{}
	for _, f := range schema.Families {
		families[f.Name] = columnFamily(f)
	}
	request := &adminpb.CreateTableRequest{Parent: s.instancePath(), TableId: schema.Name, Table: &adminpb.Table{ColumnFamilies: families}}
	for _, key := range splits {
		request.InitialSplits = append(request.InitialSplits, &adminpb.CreateTableRequest_Split{Key: key})
	}
	return s.call(ctx, func(ctx context.Context) error {
		_, err := s.admin.CreateTable(ctx, request)
		return err
	})
}

func (s *store) DeleteTable(ctx context.Context, name string) error {
	return s.call(ctx, func(ctx context.Context) error {
		return s.admin.DeleteTable(ctx, &adminpb.DeleteTableRequest{Name: s.tablePath(name)})
	})
}

type modification = adminpb.ModifyColumnFamiliesRequest_Modification

func (s *store) SetFamily(ctx context.Context, name string, f table.Family) error {
	err := s.modify(ctx, name, &modification{Id: f.Name, Mod: &adminpb.ModifyColumnFamiliesRequest_Modification_Create{Create: columnFamily(f)}})
	if !errors.Is(err, table.ErrExists) {
		return err
	}
	return s.modify(ctx, name, &modification{Id: f.Name, Mod: &adminpb.ModifyColumnFamiliesRequest_Modification_Update{Update: columnFamily(f)}})
}

func (s *store) DeleteFamily(ctx context.Context, name, family string) error {
	return s.modify(ctx, name, &modification{Id: family, Mod: &adminpb.ModifyColumnFamiliesRequest_Modification_Drop{Drop: true}})
}

func (s *store) modify(ctx context.Context, name string, m *modification) error {
	return s.call(ctx, func(ctx context.Context) error {
		_, err := s.admin.ModifyColumnFamilies(ctx, &adminpb.ModifyColumnFamiliesRequest{Name: s.tablePath(name), Modifications: []*modification{m}})
		return err
	})
}
