package kiji

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/linkedin/goavro/v2"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/kiji/internal/meta"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

func TestAnUpdateKeepsEveryCellReadable(t *testing.T) {
	inline := func(schema string) layout.CellSchema { return layout.CellSchema{Type: layout.Inline, Value: schema} }
	reading := func(schema string) layout.CellSchema {
		return layout.CellSchema{Type: layout.Avro, Policy: layout.None, DefaultReader: &layout.SchemaRef{JSON: schema}}
	}
	record := func(fields string) layout.CellSchema {
		return inline(`{"type":"record","name":"R","fields":[{"name":"a","type":"int"}` + fields + `]}`)
	}
	enum := func(symbols string) layout.CellSchema {
		return inline(`{"type":"enum","name":"E","symbols":[` + symbols + `]}`)
	}
	asWritten := layout.CellSchema{Type: layout.Avro, Policy: layout.None}
	for name, test := range map[string]struct {
		value   any
		schemas []layout.CellSchema
		refusal string // of the last
	}{
		"wider":       {1, []layout.CellSchema{inline(`"int"`), inline(`"long"`), inline(`["null","string","double"]`)}, ""},
		"other type":  {1, []layout.CellSchema{inline(`"int"`), inline(`"string"`)}, "written as int cannot be read as string"},
		"narrower":    {1, []layout.CellSchema{inline(`"long"`), inline(`"int"`)}, "written as long cannot be read as int"},
		"no null":     {nil, []layout.CellSchema{inline(`["null","int"]`), inline(`"int"`)}, "written as null"},
		"no symbol":   {"B", []layout.CellSchema{enum(`"A","B"`), enum(`"A"`)}, "lacks the symbol B"},
		"new field":   {map[string]any{"a": 1}, []layout.CellSchema{record(""), record(`,{"name":"b","type":"int"}`)}, "lacks the field b"},
		"reader":      {1, []layout.CellSchema{reading(`"int"`), reading(`"string"`)}, "cannot be read as string"},
		"as written":  {1, []layout.CellSchema{inline(`"int"`), asWritten}, ""},
		"by a detour": {1, []layout.CellSchema{inline(`"int"`), asWritten, inline(`"string"`)}, "cannot be read as string"},
		"lost default": {map[string]any{"a": 1}, []layout.CellSchema{
			record(""), record(`,{"name":"b","type":"int","default":0}`), record(`,{"name":"b","type":"int"}`),
		}, "lacks the field b"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, column := range []string{"info:name", "members:x"} {
				url, desc := tabletest.Local(t), homesDesc(layout.Short)
				set := func(d *layout.Desc, schema layout.CellSchema) *layout.Desc {
					if families := d.Groups[0].Families; column == "info:name" {
						families[0].Columns[1].Schema = schema
					} else {
						families[1].MapSchema = &schema
					}
					return d
				}
				tbl := opened(t)(Create(t.Context(), url, homesURI, set(desc, test.schemas[0])))
				check(t, tbl.Put(t.Context(), put(1, column, 1, test.value)))
				for i, schema := range test.schemas[1:] {
					_, err := UpdateLayout(t.Context(), url, homesURI, set(must(tbl.Desc()), schema))
					if i == len(test.schemas)-2 && test.refusal != "" {
						fails(t, err, test.refusal)
						fails(t, err, strings.TrimSuffix(column, ":x")+": the new schema cannot read")
					} else {
						check(t, err)
					}
					tbl = opened(t)(Open(t.Context(), url, homesURI))
					must(scanRows(t, tbl, Request(column), ReadOptions{})[0].AppendJSON(nil, false))
				}
			}
		})
	}
}

// layoutSchema12 is the shape of a descriptor in Kiji 1.2, less the fields that it
// shares with later releases and that a test has no use for. Schemas are bare
// uids, and there is no translator.
const layoutSchema12 = `{"type":"record","name":"TableLayoutDesc","namespace":"org.kiji.schema.avro","fields":[
 {"name":"name","type":"string"},
 {"name":"keys_format","type":[
  {"type":"record","name":"RowKeyFormat","fields":[{"name":"hash_size","type":"int"}]},
  {"type":"record","name":"RowKeyFormat2","fields":[
   {"name":"encoding","type":{"type":"enum","name":"RowKeyEncoding","symbols":["RAW","HASH","HASH_PREFIX","FORMATTED"]}},
   {"name":"salt","type":[SALT]},
   {"name":"range_scan_start_index","type":"int"},{"name":"nullable_start_index","type":"int"},
   {"name":"components","type":{"type":"array","items":{"type":"record","name":"RowKeyComponent","fields":[
    {"name":"name","type":"string"},{"name":"type","type":{"type":"enum","name":"ComponentType","symbols":["STRING","INTEGER","LONG"]}}]}}}]}]},
 {"name":"locality_groups","type":{"type":"array","items":{"type":"record","name":"LocalityGroupDesc","fields":[
  {"name":"id","type":"int"},{"name":"name","type":"string"},{"name":"max_versions","type":"int"},{"name":"ttl_seconds","type":"int"},
  {"name":"compression_type","type":{"type":"enum","name":"CompressionType","symbols":["NONE","GZ","LZO","SNAPPY"]}},
  {"name":"families","type":{"type":"array","items":{"type":"record","name":"FamilyDesc","fields":[
   {"name":"id","type":"int"},{"name":"name","type":"string"},
   {"name":"map_schema","type":["null",{"type":"record","name":"CellSchema","fields":[
    {"name":"storage","type":{"type":"enum","name":"SchemaStorage","symbols":["HASH","UID","FINAL"]}},
    {"name":"type","type":{"type":"enum","name":"SchemaType","symbols":["INLINE","CLASS","COUNTER","AVRO"]}},
    {"name":"value","type":["null","string"]},
    {"name":"avro_validation_policy","type":{"type":"enum","name":"AvroValidationPolicy","symbols":["STRICT","DEVELOPER","SCHEMA_1_0","NONE"]}},
    {"name":"default_reader","type":["null","long"]},
    {"name":"readers","type":["null",{"type":"array","items":"long"}]},
    {"name":"written","type":["null",{"type":"array","items":"long"}]},
    {"name":"writers","type":["null",{"type":"array","items":"long"}]}]}]}]}}}]}}},
 {"name":"version","type":"string"},{"name":"layout_id","type":["null","string"]}]}`

const (
	hashSpec = `{"type":"record","name":"HashSpec","fields":[{"name":"hash_type","type":{"type":"enum","name":"HashType","symbols":["MD5"]}},` +
		`{"name":"hash_size","type":"int"},{"name":"suppress_key_materialization","type":"boolean"}]}`

	// layout12 is in Avro's JSON. The uids 0, 2 and 3 are string, int and long.
	layout12 = `{"name":"old","version":"layout-1.3","layout_id":{"string":"4"},
 "keys_format":{"@RowKeyFormat2":{"encoding":"FORMATTED","range_scan_start_index":1,"nullable_start_index":1,"components":[{"name":"id","type":"STRING"}],
  "salt":{"@HashSpec":{"hash_type":"MD5","hash_size":2,"suppress_key_materialization":false}}}},
 "locality_groups":[{"id":1,"name":"main","max_versions":1,"ttl_seconds":2147483647,"compression_type":"NONE","families":[
  {"id":1,"name":"counts","map_schema":{"@CellSchema":{"storage":"UID","type":"AVRO","value":null,"avro_validation_policy":"DEVELOPER",
   "default_reader":{"long":3},"readers":{"array":[3]},"written":{"array":[2]},"writers":{"array":[2]}}}},
  {"id":2,"name":"names","map_schema":{"@CellSchema":{"storage":"UID","type":"AVRO","value":null,"avro_validation_policy":"STRICT",
   "default_reader":{"long":0},"readers":{"array":[0]},"written":null,"writers":{"array":[0]}}}}]}]}`
)

// Another library writes the layout, and the cells are spelt out.
func TestALayoutThatKiji12Stored(t *testing.T) {
	for name, salt := range map[string]string{"salt first": hashSpec + `,"null"`, "null first, as before 1.2": `"null",` + hashSpec} {
		t.Run(name, func(t *testing.T) {
			tabletest.Run(t, func(t *testing.T, url string) {
				ctx, store, text := t.Context(), tabletest.Open(t, url), strings.Replace(layoutSchema12, "SALT", salt, 1)
				instance, schema, writer := must(meta.Install(ctx, store, "default")), must(avro.Parse(text)), must(goavro.NewCodec(text))
				must(instance.Register(schema))
				native, _, err := writer.NativeFromTextual([]byte(strings.ReplaceAll(layout12, "@", "org.kiji.schema.avro.")))
				check(t, err)
				hash := schema.Hash()
				layouts := table.NewMutations("kiji.default.meta", 0)
				layouts.Put([]byte("old"), "layout", []byte("layout"), 1, must(writer.BinaryFromNative(hash[:], native)))
				layouts.Put([]byte("old"), "layout", []byte("layout_id"), 1, []byte("4"))
				cells := table.NewMutations("kiji.default.table.old", 0)
				cells.Put([]byte("\x63\x84alice\x00"), "B", []byte("B:pets"), 1, []byte{2, 14})
				cells.Put([]byte("\x63\x84alice\x00"), "B", []byte("C:cat"), 1, []byte("\x00\x06Tom"))
				check(t, store.EnsureTable(ctx, table.Schema{Name: cells.Table, Families: []table.Family{{Name: "B", MaxVersions: 1}}}))
				check(t, errors.Join(store.Apply(ctx, layouts), store.Apply(ctx, cells)))

				tbl := opened(t)(Open(ctx, url, "default/old"))
				equal(t, dump(t, tbl), []string{`{"@id":["alice"],"counts":{"pets":7},"names":{"cat":"Tom"}}`})
				equal(t, string(must(json.Marshal(must(tbl.Desc()).Groups[0].Families[0].MapSchema))), `{"storage":"UID","type":"AVRO","avro_validation_policy":"DEVELOPER",`+
					`"default_reader":{"json":"\"long\""},"readers":[{"json":"\"long\""}],"written":[{"json":"\"int\""}],"writers":[{"json":"\"int\""}]}`)

				// A new writer schema updates the layout, which is then in today's form.
				check(t, tbl.Put(ctx, Put{ID: []any{"alice"}, Column: "counts:steps", Value: 1 << 40, Time: time.UnixMilli(2)}))
				tbl = opened(t)(Open(ctx, url, "default/old"))
				equal(t, tbl.Layout().ID(), "5")
				equal(t, dump(t, tbl), []string{`{"@id":["alice"],"counts":{"pets":7,"steps":1099511627776},"names":{"cat":"Tom"}}`})
			})
		})
	}
}

// A job that skips undecodable rows must not skip sound ones during an outage.
func TestAnUnreachableSchemaTableIsNoDecodeError(t *testing.T) {
	url := tabletest.Local(t)
	createHomes(t, url, put(1, "info:address", 1, address{City: "Oak"}))
	tbl := opened(t)(Open(t.Context(), url, homesURI))
	row := scanRows(t, tbl, Request("info:address"), ReadOptions{})[0]
	check(t, tbl.store.DeleteTable(t.Context(), "kiji.default.schema_id"))
	_, err := Value[address](row.Cell("info", "address"))
	if _, skippable := errors.AsType[*DecodeError](err); skippable || !cell.IsStoreError(err) {
		t.Errorf("got %#v", err)
	}
}

func TestNeighbouringColumnsAreReadAsOneRange(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		tbl := createHomes(t, url, Put{ID: []any{"a", 1}, Column: "info:owner", Schema: `"null"`}, put(1, "members:x", 1, "a"), put(2, "info:zip", 1, 7))
		ranges := func(tbl *Table, columns ...string) int {
			v := must(newView(tbl.codec, Request(columns...)))
			q, _ := v.plan(must(v.sieve(ReadOptions{})), true)
			return len(q.Columns)
		}
		equal(t, ranges(tbl, "info:zip", "info:name"), 1)
		equal(t, ranges(tbl, "info:owner", "members", "events"), 2)
		equal(t, ranges(tbl, "info:zip", "info:address"), 2)
		equal(t, ranges(tbl, "info:owner", "members:x"), 2)

		// A column that a later layout puts in between brings no row with it.
		desc := must(tbl.Desc())
		info := &desc.Groups[0].Families[0]
		info.Columns = append(info.Columns, layout.ColumnDesc{Element: layout.Element{Name: "nick"}, Schema: layout.CellSchema{Type: layout.Inline, Value: `"int"`}})
		must(UpdateLayout(t.Context(), url, homesURI, desc))
		later := opened(t)(Open(t.Context(), url, homesURI))
		check(t, later.Put(t.Context(), put(1, "info:nick", 1, 1), put(3, "info:nick", 1, 1)))
		equal(t, printed(scanRows(t, tbl, Request("info:owner", "members"), ReadOptions{})), []string{`{"@id":["a",1],"info":{"owner":null},"members":{"x":"a"}}`})
		equal(t, ranges(later, "info:nick", "members"), 1)

		// The cells of a deleted column stay in the store, and are not fetched.
		desc = must(later.Desc())
		desc.Groups[0].Families[0].Columns[1].Delete = true
		must(UpdateLayout(t.Context(), url, homesURI, desc))
		equal(t, ranges(opened(t)(Open(t.Context(), url, homesURI)), "info:zip", "info:address"), 2)
	})
}
