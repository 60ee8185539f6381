package kiji

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/linkedin/goavro/v2"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/internal/testkit/outside"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/kiji/internal/descriptor"
	"github.com/sheaf/sheaf/io/kiji/internal/meta"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

// rowVector is a row of the schema tables or the system table.
type rowVector struct {
	vector
	UID           int64
	Table, Family string
	Row           hexBytes `json:"row_hex"`
	IDRow         hexBytes `json:"id_row_hex"`
	HashRow       hexBytes `json:"hash_row_hex"`
	Value         hexBytes `json:"value_hex"`
}

func putStored(t testing.TB, store *table.Store, name string, key []byte, c table.Cell) {
	t.Helper()
	check(t, store.EnsureTable(t.Context(), table.Schema{Name: name, Families: []table.Family{{Name: c.Family}}}))
	m := table.NewMutations(name, 0)
	m.Put(key, c.Family, c.Qualifier, c.Timestamp, c.Value)
	check(t, store.Apply(t.Context(), m))
}

func (v rowVector) putEntry(t testing.TB, store *table.Store) {
	putStored(t, store, "kiji.default.schema_id", v.IDRow, table.Cell{Family: "schema", Value: v.Value})
	putStored(t, store, "kiji.default.schema_hash", v.HashRow, table.Cell{Family: "schema", Value: v.Value})
}

// recordedInstance fills a store with the instance that Kiji itself wrote, less its tables.
func recordedInstance(t *testing.T, url string) (*table.Store, *meta.Instance) {
	store := tabletest.Open(t, url)
	for _, v := range section[[]rowVector](t, "schema_table") {
		v.putEntry(t, store)
	}
	for _, v := range slices.Concat(section[[]rowVector](t, "schema_counter"), section[[]rowVector](t, "system_table")) {
		putStored(t, store, v.Table, v.Row, table.Cell{Family: v.Family, Value: v.Value})
	}
	check(t, store.CreateTable(t.Context(), table.Schema{Name: "kiji.default.meta", Families: []table.Family{{Name: "layout"}, {Name: "meta"}}}))
	return store, must(meta.Open(t.Context(), store, "default"))
}

// Registering the recorded schemas in a new instance gives the recorded bytes.
func TestSchemaTableVectors(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		_, recorded := recordedInstance(t, tabletest.Local(t))
		store := tabletest.Open(t, url)
		instance := must(meta.Install(t.Context(), store, "default"))
		value := func(name string, key []byte) []byte { return must(store.Get(t.Context(), name, key)).Cells[0].Value }
		eachVector(t, "schema_table", func(t *testing.T, v rowVector) {
			equal(t, must(instance.Register(must(recorded.ByUID(v.UID)))), v.UID)
			equal(t, value("kiji.default.schema_id", v.IDRow), v.Value)
			equal(t, value("kiji.default.schema_hash", v.HashRow), v.Value)
		})
		sameValue := func(t *testing.T, v rowVector) { equal(t, value(v.Table, v.Row), v.Value) }
		eachVector(t, "schema_counter", sameValue)
		eachVector(t, "system_table", sameValue)
	})
}

type cellVector struct {
	vector
	Spec        json.RawMessage `json:"column_schema"`
	ValueSchema string          `json:"value_schema"`
	Writer      string          `json:"writer_schema"`
	Cell        hexBytes        `json:"cell_hex"`
	Value, Read json.RawMessage
}

func (v cellVector) spec(t *testing.T) *layout.CellSchema {
	spec := &layout.CellSchema{Storage: layout.Hash, Policy: layout.Schema10}
	check(t, json.Unmarshal(v.Spec, spec))
	return spec
}

func TestCellVectors(t *testing.T) {
	_, instance := recordedInstance(t, tabletest.Local(t))
	eachVector(t, "cells", func(t *testing.T, v cellVector) {
		spec := v.spec(t)
		if spec.Type == layout.RawBytes {
			v.Value = avro.AppendBytesJSON(nil, components([]json.RawMessage{v.Value})[0].([]byte))
		}
		encoder := must(cell.NewEncoder(spec, instance, nil))
		value := must(new(jsondoc.Doc).Parse(v.Value, jsondoc.Strict))
		for _, schema := range []string{"", v.ValueSchema} {
			got, err := encoder.AppendJSON([]byte{}, value, schema)
			if !v.failed(t, err) {
				equal(t, got, v.Cell)
			}
		}
		if v.Error != "" {
			return
		}
		// The same by way of a Go value.
		var native any
		decoder := must(cell.NewDecoder(spec, instance, cell.Override{}))
		if err := decoder.Decode(v.Cell, &native); !errors.Is(err, ErrNull) {
			check(t, err)
		}
		equal(t, must(encoder.Append([]byte{}, native, "")), v.Cell)
		if writer := must(decoder.Writer(v.Cell)); writer != nil {
			equal(t, writer.String(), v.Writer)
		}
	})
	eachVector(t, "cell_reads", func(t *testing.T, v cellVector) {
		decoder := must(cell.NewDecoder(v.spec(t), instance, cell.Override{}))
		got, err := decoder.AppendJSON(nil, v.Cell, false)
		var scalar avro.Scalar
		if v.failed(t, decoder.Scalar(v.Cell, &scalar)); v.failed(t, err) {
			return
		}
		// goavro reads the recorded JSON, which wraps unions, and prints it bare.
		reader := v.Writer
		if decoder.Reader() != nil {
			reader = decoder.Reader().String()
		}
		native, _, err := must(goavro.NewCodec(reader)).NativeFromTextual(v.Read)
		check(t, err)
		equal(t, parsed(got), parsed(must(must(goavro.NewCodecForStandardJSONFull(reader)).TextualFromNative(nil, native))))
	})
}

type metaVector struct {
	vector
	Table   string
	Layouts []string
	Cells   []struct {
		Qualifier string
		Timestamp int64    `json:"timestamp_ms"`
		Value     hexBytes `json:"value_hex"`
	}
	Effective json.RawMessage `json:"effective_layout"`
	Physical  map[string][]string
}

func TestMetaTableVectors(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		store, _ := recordedInstance(t, url)
		eachVector(t, "meta_table", func(t *testing.T, v metaVector) {
			for _, c := range v.Cells {
				putStored(t, store, "kiji.default.meta", []byte(v.Table), table.Cell{Family: "layout", Qualifier: []byte(c.Qualifier), Timestamp: c.Timestamp, Value: c.Value})
			}
			for _, names := range v.Physical {
				check(t, store.EnsureTable(t.Context(), table.Schema{Name: "kiji.default.table." + v.Table, Families: []table.Family{{Name: names[0]}}}))
			}
			tbl := opened(t)(Open(t.Context(), url, "default/"+v.Table))
			equal[any](t, stored(tbl.Layout().Desc()), parsed(v.Effective))
			equal(t, physicalNames(tbl.Layout()), v.Physical)
			// Any release's table can be updated, with or without a layout_id cell.
			must(UpdateLayout(t.Context(), url, tbl.URI(), must(tbl.Desc())))
		})
		equal(t, fmt.Sprint(must(List(t.Context(), url, "default"))), "[kiji://.env/default/house/ kiji://.env/default/old_style/ kiji://.env/default/phonebook/]")
	})
}

// After the schema's hash, the meta table's cells are byte for byte Kiji's.
func TestLayoutsAreStoredAsKijiStoresThem(t *testing.T) {
	eachVector(t, "meta_table", func(t *testing.T, v metaVector) {
		store, instance := recordedInstance(t, tabletest.Local(t))
		var current *layout.Layout
		for _, name := range v.Layouts {
			desc := vectorDesc(t, name)
			next, err := layout.New(desc)
			if current != nil {
				next, err = current.Update(desc)
			}
			check(t, err)
			equal(t, must(instance.Commit(t.Context(), store, current, next, desc)), true)
			current = next
		}
		if current == nil {
			t.Skip("the case is only read, by TestMetaTableVectors")
		}
		got := must(store.Get(t.Context(), "kiji.default.meta", []byte(v.Table))).Cells
		equal(t, len(got), len(v.Cells))
		for i, c := range v.Cells {
			skip := len(avro.Hash{})
			if c.Qualifier == "layout_id" {
				skip = 0
			}
			equal(t, string(got[i].Qualifier), c.Qualifier)
			equal(t, got[i].Value[skip:], c.Value[skip:])
		}
	})
}

func TestKijiCanResolveOurDescriptorSchema(t *testing.T) {
	_, instance := recordedInstance(t, tabletest.Local(t))
	check(t, avro.Resolve(descriptor.Layout(), must(instance.ByUID(14))).Check())
	check(t, avro.Resolve(must(instance.ByUID(14)), descriptor.Layout()).Check())
}

func TestLayoutOfKiji13(t *testing.T) {
	var file struct{ Entry rowVector }
	check(t, json.Unmarshal(must(os.ReadFile(outside.Shared(t, "vectors/kiji-descriptor-1.3.0.json"))), &file))
	store, instance := recordedInstance(t, tabletest.Local(t))
	file.Entry.putEntry(t, store)
	want := must(layout.New(vectorDesc(t, "phonebook.json")))
	ours := must(descriptor.Encode(nil, descriptor.Layout(), want.Desc()))
	old := must(avro.Resolve(descriptor.Layout(), must(instance.ByHash(avro.Hash(file.Entry.HashRow)))).Convert(ours))
	putStored(t, store, "kiji.default.meta", []byte("phonebook"), table.Cell{Family: "layout", Qualifier: []byte("layout"), Value: slices.Concat(file.Entry.HashRow, old)})
	equal(t, must(instance.Layouts(t.Context(), store, "phonebook", 1))[0].Desc().String(), want.Desc().String())
}

type rowDataVector struct {
	vector
	Layout  string
	Stored  [][]any
	Request struct {
		Columns []struct {
			Name        string
			MaxVersions *int `json:"max_versions"`
		}
		TimeRange [2]int64 `json:"time_range"`
	}
	Calls []struct {
		Call, Error string
		Args        []any
		Result      json.RawMessage
	}
}

func TestRowDataVectors(t *testing.T) {
	eachVector(t, "row_data", func(t *testing.T, v rowDataVector) {
		request := DataRequest{MinTime: v.Request.TimeRange[0], MaxTime: v.Request.TimeRange[1]}
		for _, c := range v.Request.Columns {
			column := Column{Name: c.Name}
			if c.MaxVersions != nil {
				if column.MaxVersions = *c.MaxVersions; column.MaxVersions == 0 {
					column.MaxVersions = -1 // Go's zero is the default, so this is the first invalid number
				}
			}
			request.Columns = append(request.Columns, column)
		}
		var puts []Put
		for _, c := range v.Stored {
			puts = append(puts, Put{ID: []any{"r"}, Column: c[0].(string), Time: time.UnixMilli(int64(c[1].(float64))), Value: c[2]})
		}
		desc := vectorDesc(t, v.Layout)
		if rows, err := NewRows(must(layout.New(desc)), request, puts...); !v.failed(t, err) {
			v.checkCalls(t, rows[0])
		}
		tabletest.Run(t, func(t *testing.T, url string) {
			tbl := opened(t)(Create(t.Context(), url, "default/"+desc.Name, desc))
			check(t, tbl.Put(t.Context(), puts...))
			if reader, err := tbl.Reader(request); !v.failed(t, err) {
				row, _, err := reader.Get(t.Context(), must(tbl.ID("r")))
				check(t, err)
				v.checkCalls(t, row)
			}
		})
	})
}

func (v rowDataVector) checkCalls(t *testing.T, row Row) {
	for _, c := range v.Calls {
		name := fmt.Sprint(c.Call, c.Args)
		switch name { // where Kiji fails or sees nothing, and need not
		case "getValue[info name 20]":
			c.Result = []byte("null")
		case "getMostRecentValues[info]":
			c.Result = []byte(`[["name","n30"]]`)
		case "getMostRecentValue[simple a]", "getMostRecentValue[plain a]":
			c.Result = []byte(`"v"`)
		case "asIterable[info email]":
			if _, err := row.Cell("info", "email").Text(); !errors.Is(err, ErrNotRequested) {
				t.Errorf("%s: error %v", name, err)
			}
			continue
		}
		got, want := parsed(must(json.Marshal(javaCall(row, c.Call, c.Args)))), parsed(c.Result)
		t.Run(name, func(t *testing.T) { equal(t, got, want) })
	}
}

// javaCall answers a call of KijiRowData with this package's methods.
func javaCall(row Row, call string, args []any) any {
	family, qualifier, timestamp := args[0].(string), "", int64(0)
	if len(args) > 1 {
		qualifier = args[1].(string)
	}
	if len(args) > 2 {
		timestamp = int64(args[2].(float64))
	}
	value := func(c Cell) any {
		if text, err := c.Text(); !errors.Is(err, ErrMissing) {
			return must(text, err)
		}
		return nil
	}
	whole := func(c Cell) any { return []any{family + ":" + c.Qualifier(), c.Timestamp(), value(c)} }
	each := func(cells iter.Seq[Cell], show func(Cell) any) []any {
		list := []any{}
		for c := range cells {
			list = append(list, show(c))
		}
		return list
	}
	versions := func(qualifier string) []any {
		return each(row.Versions(family, qualifier), func(c Cell) any { return []any{c.Timestamp(), value(c)} })
	}
	sorted := func(yield func(Cell) bool) {
		for _, qualifier := range row.Family(family).Qualifiers() {
			yield(row.Cell(family, qualifier))
		}
	}
	switch call {
	case "getMostRecentValue":
		return value(row.Cell(family, qualifier))
	case "getMostRecentCell":
		return whole(row.Cell(family, qualifier))
	case "getValue":
		return value(row.CellAt(family, qualifier, timestamp))
	case "containsCell":
		return row.CellAt(family, qualifier, timestamp).Exists()
	case "containsColumn":
		return row.Cell(family, qualifier).Exists() || qualifier == "" && row.Family(family).Len() > 0
	case "getTimestamps":
		return each(row.Versions(family, qualifier), func(c Cell) any { return c.Timestamp() })
	case "getQualifiers":
		return each(sorted, func(c Cell) any { return c.Qualifier() })
	case "getMostRecentValues":
		return each(sorted, func(c Cell) any { return []any{c.Qualifier(), value(c)} })
	case "asIterable":
		return each(row.Family(family).Versions(), whole)
	case "getValues":
		if qualifier != "" {
			return versions(qualifier)
		}
		return each(sorted, func(c Cell) any { return []any{c.Qualifier(), versions(c.Qualifier())} })
	}
	panic("unknown call " + call)
}
