package kiji

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/kiji/internal/meta"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

func TestCreateListAndDrop(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		ctx := t.Context()
		tbl := createHomes(t, url, put(1, "info:zip", 1, 1))
		equal(t, fmt.Sprint(must(List(ctx, url, "")), must(List(ctx, url, "default"))), "[kiji://.env/default/] [kiji://.env/default/homes/]")
		if _, err := Create(ctx, url, homesURI, homesDesc(layout.Short)); !errors.Is(err, table.ErrExists) {
			t.Errorf("creating it again: %v", err)
		}
		for uri, want := range map[string]string{"prod/homes": "(Kiji instances: default)", "default/hoems": "(tables: homes)", "default": "does not name"} {
			_, err := Open(ctx, url, uri)
			fails(t, err, want)
		}
		_, err := Create(ctx, url, "default/other", homesDesc(layout.Short))
		fails(t, err, "for a table named homes")
		_, err = Create(ctx, url, "an_instance_whose_name_is_far_too_long_to_fit/homes", homesDesc(layout.Short))
		fails(t, err, "1 to 50")

		check(t, Drop(ctx, url, tbl.URI()))
		if err := Drop(ctx, url, homesURI); !errors.Is(err, table.ErrNotFound) {
			t.Errorf("dropping it again: %v", err)
		}
		equal(t, dump(t, createHomes(t, url)), nil)
	})
}

// lackingEvents returns a table whose store has no family for events.
func lackingEvents(t *testing.T, url string) *Table {
	tbl := createHomes(t, url, put(1, "info:zip", 1, 1))
	check(t, tbl.store.DeleteFamily(t.Context(), tbl.physical, "C"))
	return opened(t)(Open(t.Context(), url, homesURI))
}

func TestReadingACopyThatLacksAFamilyChangesNothing(t *testing.T) {
	onRunnersAndStores(t, func(t *testing.T, runner, url string) {
		tbl, want := lackingEvents(t, url), `{"@id":["a",1],"info":{"zip":1}}`
		equal(t, dump(t, tbl), []string{want})
		_, got, err := exported(t, runner, tbl, Request("info", "events"), ExportOptions{})
		equal(t, must(got, err), []string{want + "\n"})
		equal(t, len(scanRows(t, tbl, Request("events"), ReadOptions{})), 0)
		equal(t, len(scanRows(t, tbl, Request("info"), ReadOptions{Filter: HasData("events:x")})), 0)
		equal(t, len(scanRows(t, tbl, Request("info"), ReadOptions{Filter: HasData("events:x").Or(HasData("info:zip"))})), 1)
		paged := DataRequest{Columns: []Column{{Name: "info"}, {Name: "events", PageSize: 2}}}
		for c, err := range scanRows(t, tbl, paged, ReadOptions{})[0].Paged(t.Context(), "events") {
			t.Errorf("paging gave %v, %v", c, err)
		}
		equal(t, len(must(tbl.store.Schema(t.Context(), tbl.physical)).Families), 1)
	})
}

func TestAWriteAddsTheFamilyThatACopyLacks(t *testing.T) {
	onRunnersAndStores(t, func(t *testing.T, runner, url string) {
		tbl, row := lackingEvents(t, url), `{"@id":["a",2],"events":{"x":"y"}}`
		must(importFile(t, runner, tbl, "rows.jsonl", row, ImportOptions{}))
		equal(t, printed(scanRows(t, tbl, Request("events"), ReadOptions{})), []string{row})
		equal(t, must(tbl.store.Schema(t.Context(), tbl.physical)), tbl.instance.Physical(tbl.layout))
	})
}

func TestARefusedLayoutLeavesNoInstance(t *testing.T) {
	url, desc := tabletest.Local(t), homesDesc(layout.Short)
	for spec := range desc.CellSchemas() {
		if spec.Type == layout.Avro {
			spec.Writers = []layout.SchemaRef{{UID: new(int64(99))}}
		}
	}
	_, err := Create(t.Context(), url, homesURI, desc)
	fails(t, err, "uid 99")
	equal(t, must(List(t.Context(), url, "")), nil)
}

func TestSampleLayoutsCanBeCreated(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		for _, name := range []string{"formatted-key", "identity-translator", "job-history", "music-songs", "music-users", "phonebook"} {
			desc := vectorDesc(t, name+".json")
			tbl := opened(t)(Create(t.Context(), url, "default/"+desc.Name, desc))
			equal(t, physicalNames(tbl.Layout()), physicalNames(must(layout.New(desc))))
			equal(t, dump(t, tbl), nil)
		}
	})
}

func TestUpdateLayout(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		before := createHomes(t, url, put(1, "info:zip", 1, 7), put(1, "info:name", 1, "old"), put(1, "members:x", 1, "a"), put(1, "members:x", 2, "b"))
		change := func(edit func(d *layout.Desc, info *layout.FamilyDesc)) (*Table, error) {
			d := must(opened(t)(Open(t.Context(), url, homesURI)).Desc())
			edit(d, &d.Groups[0].Families[0])
			if _, err := UpdateLayout(t.Context(), url, homesURI, d); err != nil {
				return nil, err
			}
			return Open(t.Context(), url, homesURI)
		}
		opened(t)(change(func(d *layout.Desc, info *layout.FamilyDesc) {
			info.Columns[0].Name, info.Columns[0].RenamedFrom, info.Columns[0].Schema.Value = "code", "zip", `"long"`
			info.Columns[1].Delete, d.Groups[1].Delete, d.Groups[0].MaxVersions = true, true, 1
		}))
		nick := layout.ColumnDesc{Element: layout.Element{Name: "nick"}, Schema: layout.CellSchema{Type: layout.Inline, Value: `["null","string"]`}}
		tbl := opened(t)(change(func(_ *layout.Desc, info *layout.FamilyDesc) { info.Columns = append(info.Columns, nick) }))
		equal(t, tbl.Layout().ID(), "3")
		equal(t, dump(t, tbl), []string{`{"@id":["a",1],"info":{"code":7},"members":{"x":"b"}}`}) // nick does not inherit "old"
		equal(t, must(tbl.store.Schema(t.Context(), tbl.physical)).Families, []table.Family{{Name: "B", MaxVersions: 1}})

		nick.ID, nick.Name = 2, "heir"
		_, err := change(func(_ *layout.Desc, info *layout.FamilyDesc) { info.Columns = append(info.Columns, nick) })
		fails(t, err, "cells of a deleted column")
		_, err = UpdateLayout(t.Context(), url, homesURI, must(before.Desc()))
		fails(t, err, `must be "3"`)

		// A worker of a job that was built earlier keeps to that job's layout.
		ref := before.ref
		ref.Token = "a worker"
		must(must(ref.codec()).layout.Column("info", "zip"))
	})
}

// Each racer has its own Instance, as the processes of a job do.
func TestRacingWorkersAgreeOnSchemas(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		store := tabletest.Open(t, url)
		const racers, schemas = 6, 10
		schema := func(i int) *avro.Schema {
			return must(avro.Parse(fmt.Sprintf(`{"type":"fixed","name":"F","size":%d}`, i)))
		}
		var (
			uids [racers][schemas]int64
			wg   sync.WaitGroup
		)
		for r := range racers {
			wg.Go(func() {
				instance := must(meta.Install(t.Context(), store, "default"))
				for i := range schemas {
					uids[r][i] = must(instance.Register(schema(i)))
				}
			})
		}
		wg.Wait()
		reader := must(meta.Open(t.Context(), store, "default"))
		for r := range racers {
			equal(t, uids[r], uids[0])
		}
		for i, uid := range uids[0] {
			equal(t, must(reader.ByUID(uid)).String(), schema(i).String())
		}
	})
}

func TestValidationPolicies(t *testing.T) {
	desc := func(policy, writer string) *layout.Desc {
		return must(layout.Parse("t", fmt.Appendf(nil, `{name:'t', version:'layout-1.5', keys_format:{encoding:'RAW'}, locality_groups:[
			{name:'g', in_memory:false, max_versions:1, ttl_seconds:2147483647, compression_type:'NONE', families:[{name:'f', map_schema:
			{type:'AVRO', storage:'UID', avro_validation_policy:'%s', default_reader:{json:'"double"'}, readers:[{json:'"double"'}], writers:[{json:'%s'}]}}]}]}`, policy, writer)))
	}
	as := func(schema string, value any) Put {
		return Put{ID: []any{"k"}, Column: "f:q", Value: value, Schema: schema}
	}
	tabletest.Run(t, func(t *testing.T, url string) {
		_, err := Create(t.Context(), url, "strict/t", desc("STRICT", `"string"`))
		fails(t, err, "the schemas of f: a value written as string cannot be read as double")
		strict := opened(t)(Create(t.Context(), url, "strict/t", desc("STRICT", `"int"`)))
		check(t, strict.Put(t.Context(), as("", 1)))
		fails(t, strict.Put(t.Context(), as(`"long"`, 1)), "not among its writers")

		opened(t)(Create(t.Context(), url, "developer/t", desc("DEVELOPER", `"int"`)))
		var wg sync.WaitGroup
		for _, schema := range []string{`"long"`, `"float"`, `"long"`, `"double"`} {
			tbl := opened(t)(Open(t.Context(), url, "developer/t"))
			wg.Go(func() { must(0, tbl.Put(t.Context(), as(schema, 1))) })
		}
		wg.Wait()
		tbl := opened(t)(Open(t.Context(), url, "developer/t"))
		fails(t, tbl.Put(t.Context(), as(`"string"`, "x")), "readers cannot read")
		var writers []string
		for _, ref := range must(tbl.Desc()).Groups[0].Families[0].MapSchema.Writers {
			writers = append(writers, ref.JSON)
		}
		equal(t, slices.Sorted(slices.Values(writers)), []string{`"double"`, `"float"`, `"int"`, `"long"`})
	})
}
