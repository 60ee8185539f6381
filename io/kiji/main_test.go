package kiji

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const addressSchema = `{"type":"record","name":"Address","fields":[{"name":"city","type":"string"},{"name":"zip","type":"long"},{"name":"floor","type":["null","int"],"default":null}]}`

type address struct {
	City  string `avro:"city"`
	Zip   int    `avro:"zip"`
	Floor *int32 `avro:"floor"`
}

// homesLayout has a column of each kind, in two locality groups.
const homesLayout = `{
  name: 'homes', version: 'layout-1.5', column_name_translator: '%s',
  keys_format: {encoding: 'FORMATTED', components: [{name: 'town', type: 'STRING'}, {name: 'number', type: 'INTEGER'}]},
  locality_groups: [
    {name: 'main', in_memory: false, max_versions: 3, ttl_seconds: 2147483647, compression_type: 'NONE', families: [
      {name: 'info', aliases: ['about'], columns: [
        {name: 'zip', aliases: ['postcode'], column_schema: {type: 'INLINE', storage: 'UID', value: '"int"'}},
        {name: 'name', column_schema: {type: 'INLINE', value: '["null","string"]'}},
        {name: 'address', column_schema: {type: 'INLINE', storage: 'UID', value: '` + addressSchema + `'}},
        {name: 'area', column_schema: {type: 'INLINE', storage: 'FINAL', value: '"double"'}},
        {name: 'visits', column_schema: {type: 'COUNTER', storage: 'FINAL'}},
        {name: 'photo', column_schema: {type: 'RAW_BYTES'}},
        {name: 'built', column_schema: {type: 'PROTOBUF', protobuf_full_name: 'google.protobuf.Timestamp'}},
        {name: 'owner', column_schema: {type: 'CLASS', storage: 'UID', value: 'com.example.Owner'}}
      ]},
      {name: 'members', map_schema: {type: 'INLINE', storage: 'UID', value: '"string"'}}
    ]},
    {name: 'recent', in_memory: false, max_versions: 2147483647, ttl_seconds: 3600, compression_type: 'NONE', families: [
      {name: 'events', map_schema: {type: 'AVRO', storage: 'UID', avro_validation_policy: 'NONE'}}
    ]}
  ]}`

const homesURI = "kiji://.env/default/homes"

func homesDesc(translator layout.Translator) *layout.Desc {
	return must(layout.Parse("homes.json", fmt.Appendf(nil, homesLayout, translator)))
}

// opened takes the results of Open or Create.
func opened(t testing.TB) func(*Table, error) *Table {
	return func(tbl *Table, err error) *Table {
		t.Helper()
		check(t, err)
		t.Cleanup(func() { check(t, tbl.Close()) })
		return tbl
	}
}

func createHomes(t testing.TB, url string, puts ...Put) *Table {
	t.Helper()
	tbl := opened(t)(Create(t.Context(), url, homesURI, homesDesc(layout.Short)))
	check(t, tbl.Put(t.Context(), puts...))
	return tbl
}

// put is a cell of house number in the town "a", whose rows sort by number.
func put(number int, column string, millis int64, value any) Put {
	return Put{ID: []any{"a", number}, Column: column, Time: time.UnixMilli(millis), Value: value}
}

func scanRows(t testing.TB, tbl *Table, request DataRequest, opts ReadOptions) (rows []Row) {
	t.Helper()
	reader, err := tbl.Reader(request)
	check(t, err)
	for row, err := range reader.Scan(t.Context(), opts) {
		check(t, err)
		rows = append(rows, row)
	}
	return rows
}

func printed(rows []Row) (lines []string) {
	for _, row := range rows {
		lines = append(lines, row.String())
	}
	slices.Sort(lines)
	return lines
}

func dump(t testing.TB, tbl *Table) []string {
	t.Helper()
	var request DataRequest
	for _, f := range tbl.Layout().Families() {
		request.Columns = append(request.Columns, Column{Name: f.Name})
	}
	return printed(scanRows(t, tbl, request, ReadOptions{}))
}

func onRunnersAndStores(t *testing.T, test func(t *testing.T, runner, url string)) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		tabletest.Run(t, func(t *testing.T, url string) { test(t, runner, url) })
	})
}

func tempFile(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}
