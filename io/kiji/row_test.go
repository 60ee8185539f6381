package kiji

import (
	"errors"
	"fmt"
	"math"
	"testing"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

func literalRow(t testing.TB, request DataRequest, puts ...Put) Row {
	t.Helper()
	rows, err := NewRows(must(layout.New(homesDesc(layout.Short))), request, puts...)
	check(t, err)
	return rows[0]
}

func TestEveryKindOfCellUnderEveryTranslator(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		for _, translator := range []layout.Translator{layout.Short, layout.Identity} {
			tbl := opened(t)(Create(t.Context(), url, string(translator)+"/homes", homesDesc(translator)))
			check(t, tbl.Put(t.Context(),
				put(1, "about:postcode", 1, 94110), put(1, "info:name", 1, "Rose"), put(1, "info:area", 1, 81.5),
				put(1, "info:address", 1, address{"Oak", 94607, new(int32(2))}), put(1, "info:visits", 1, -3),
				put(1, "info:photo", 1, []byte{0, 255}), put(1, "info:built", 1, &timestamppb.Timestamp{Seconds: 99}),
				put(1, "members:é:x", 1, "adult"), Put{ID: []any{"a", 1}, Column: "events:sold", Value: true}))
			row := scanRows(t, tbl, Request("info", "members", "events"), ReadOptions{})[0]
			equal(t, must(row.ID().Text(0)), "a")
			equal(t, must(row.ID().Int(1)), 1)
			equal(t, must(row.Cell("info", "zip").Int()), 94110)
			equal(t, must(row.Cell("about", "postcode").Float()), 94110)
			equal(t, must(row.Cell("info", "name").Text()), "Rose")
			equal(t, must(row.Cell("info", "area").Float()), 81.5)
			equal(t, must(Value[address](row.Cell("info", "address"))), address{"Oak", 94607, new(int32(2))})
			equal(t, must(row.Cell("info", "visits").Int()), -3)
			equal(t, must(Value[int](row.Cell("info", "visits"))), -3)
			equal(t, must(row.Cell("info", "photo").Bytes()), []byte{0, 255})
			equal(t, must(row.Cell("members", "é:x").Text()), "adult")
			equal(t, must(row.Cell("events", "sold").Bool()), true)
			var built timestamppb.Timestamp
			check(t, row.Cell("info", "built").Decode(&built))
			equal(t, built.GetSeconds(), 99)
			equal(t, []int{row.Family("info").Len(), row.Family("members").Len(), row.Family("events").Len()}, []int{7, 1, 1})
		}
		native := must(layout.Parse("native", []byte(`{name:'t', version:'layout-1.5', column_name_translator:'HBASE_NATIVE', keys_format:{encoding:'RAW'}, locality_groups:[
			{name:'a', in_memory:false, max_versions:1, ttl_seconds:2147483647, compression_type:'NONE', families:[{name:'a', columns:[{name:'x', column_schema:{type:'RAW_BYTES'}}]}]},
			{name:'ab', in_memory:false, max_versions:1, ttl_seconds:2147483647, compression_type:'NONE', families:[{name:'ab', columns:[{name:'x', column_schema:{type:'RAW_BYTES'}}]}]}]}`)))
		tbl := opened(t)(Create(t.Context(), url, "default/t", native))
		check(t, tbl.Put(t.Context(), Put{ID: []any{"k"}, Column: "a:x", Value: "1"}, Put{ID: []any{"k"}, Column: "ab:x", Value: "2"}))
		putStored(t, tbl.store, tbl.physical, []byte("k"), table.Cell{Family: "a", Qualifier: []byte("unknown")})
		equal(t, dump(t, tbl), []string{`{"@id":["k"],"a":{"x":"1"},"ab":{"x":"2"}}`})
	})
}

func TestMissingNullAndUndecodableDiffer(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		tbl := createHomes(t, url, put(7, "info:name", 5, nil))
		putStored(t, tbl.store, tbl.physical, must(tbl.ID("a", 7)).Key(), table.Cell{Family: "B", Qualifier: []byte("C:ann"), Timestamp: 9, Value: []byte{0, 10, 'x'}})
		row := scanRows(t, tbl, Request("info", "members"), ReadOptions{})[0]
		for name, read := range map[string]func(Cell) error{
			"Text":   func(c Cell) error { _, err := c.Text(); return err },
			"Decode": func(c Cell) error { return c.Decode(new(string)) },
		} {
			missing, null, bad := read(row.Cell("members", "bob")), read(row.Cell("info", "name")), read(row.Cell("members", "ann"))
			if !errors.Is(missing, ErrMissing) || errors.Is(missing, ErrNull) || !errors.Is(null, ErrNull) || errors.Is(null, ErrMissing) || !errors.As(bad, new(*DecodeError)) {
				t.Errorf("%s: %v; %v; %v", name, missing, null, bad)
			}
			fails(t, bad, "row ['a', 7], column members:ann, timestamp 9: ")
		}
		equal(t, row.Cell("info", "name").Exists(), true)
	})
}

func TestWrongTypesAreErrors(t *testing.T) {
	row := literalRow(t, Request("info"), put(1, "info:zip", 1, 300), put(1, "info:address", 1, address{City: "Oak"}))
	_, err := row.Cell("info", "zip").Text()
	fails(t, err, "column info:zip, timestamp 1: the value is of type int, not text")
	_, err = Value[int8](row.Cell("info", "zip"))
	fails(t, err, "info:zip")
	_, err = Value[struct{ City string }](row.Cell("info", "address"))
	fails(t, err, "City matches no field of Address")
	equal(t, must(Value[struct {
		City string `avro:"city"`
	}](row.Cell("info", "address"))).City, "Oak")
}

func TestPutsThatDoNotFit(t *testing.T) {
	tbl := createHomes(t, tabletest.Local(t))
	for want, p := range map[string]Put{
		"row ['a', 1], column info:zip": put(1, "info:zip", 1, "text"),
		"column about:zip":              put(1, "about:zip", 1, math.MaxInt32+1),
		"column members:x":              put(1, "members:x", 1, nil),
		"it has zip, name, address":     put(1, "info:zap", 1, 1),
		"is a map family":               put(1, "members", 1, "x"),
		"holds google.protobuf.Time":    put(1, "info:built", 1, &durationpb.Duration{}),
		"must be given":                 put(1, "info:owner", 1, address{}),
		"timestamp -5":                  put(1, "info:zip", -5, 1),
		"cannot hold the string":        {ID: []any{"a", "b"}, Column: "info:zip", Value: 1},
		"cannot be read as int":         {ID: []any{"a"}, Column: "info:zip", Value: "x", Schema: `"string"`},
		"only with its own schema":      {ID: []any{"a"}, Column: "info:area", Value: 1, Schema: `"int"`},
	} {
		fails(t, tbl.Put(t.Context(), put(2, "info:zip", 1, 1), p), want)
	}
	equal(t, dump(t, tbl), nil)
}

func TestSeveralWriterSchemasInOneColumn(t *testing.T) {
	const old = `{"type":"record","name":"Was","fields":[{"name":"zip","type":"int"},{"name":"gone","type":{"type":"array","items":"string"}},{"name":"city","type":"string"}]}`
	tabletest.Run(t, func(t *testing.T, url string) {
		first := put(1, "info:address", 1, map[string]any{"zip": 5, "gone": []string{"x"}, "city": "Elm"})
		first.Schema = old
		createHomes(t, url, first, put(1, "info:address", 2, address{"Oak", 6, nil}))
		tbl := opened(t)(Open(t.Context(), url, homesURI)) // with nothing cached
		read := func(as string) (values []string) {
			row := scanRows(t, tbl, DataRequest{Columns: []Column{{Name: "info:address", MaxVersions: 2, As: as}}}, ReadOptions{})[0]
			for c := range row.Versions("info", "address") {
				values = append(values, string(must(c.AppendJSON(nil))))
			}
			return values
		}
		equal(t, read(""), []string{`{"city":"Oak","zip":6,"floor":null}`, `{"city":"Elm","zip":5,"floor":null}`})
		equal(t, read(AsWritten)[1], `{"zip":5,"gone":["x"],"city":"Elm"}`)
		equal(t, read(`{"type":"record","name":"Z","fields":[{"name":"code","aliases":["zip"],"type":"double"}]}`), []string{`{"code":6}`, `{"code":5}`})
		equal(t, read(AsBytes)[0], `"\n\u0006Oak\f\u0000"`)
	})
}

func TestRowsWithoutALayout(t *testing.T) {
	rows := must(NewRows(nil, Request("info:zip", "members"),
		Put{ID: []any{"z", 2}, Column: "info:zip", Value: 1}, Put{ID: []any{"z", 2}, Column: "info:zip", Value: 2},
		Put{ID: []any{"z", 2}, Column: "info:other", Value: "unrequested"},
		Put{ID: []any{"skipped"}, Column: "info:other", Value: "unrequested"},
		Put{ID: []any{"a"}, Column: "members:ann", Value: address{City: "Oak"}, Schema: addressSchema}))
	equal(t, fmt.Sprint(rows), `[{"@id":["z",2],"info":{"zip":2}} {"@id":["a",null],"members":{"ann":{"city":"Oak","zip":0,"floor":null}}}]`)
}

func TestPrimitivesDoNotAllocate(t *testing.T) {
	row := literalRow(t, Request("info", "members"), put(1, "info:zip", 1, 94110), put(1, "info:name", 1, nil), put(1, "info:visits", 1, 4),
		put(1, "info:area", 1, 2.5), put(1, "members:ann", 1, "adult"), put(1, "members:bob", 1, "child"))
	var total int64
	equal(t, testing.AllocsPerRun(100, func() {
		total = int64(must(Value[int32](row.Cell("info", "zip")))) + must(row.Cell("info", "visits").Int()) + int64(must(row.Cell("info", "area").Float()))
		total += int64(row.Family("members").Len()+row.Family("info").Len()) + must(row.ID().Int(1))
		for c := range row.Family("members").Cells() {
			total += int64(len(must(c.Bytes())))
		}
		_, null := row.Cell("info", "name").Bytes()
		_, missing := row.Cell("members", "cy").Bytes()
		if null == nil || missing == nil {
			total = 0
		}
	}), 0)
	equal(t, total, 94110+4+2+6+1+10)
}

func BenchmarkFamilySize(b *testing.B) {
	row := literalRow(b, Request("info:zip", "members"), put(1, "info:zip", 1, 94110), put(1, "members:ann", 1, "adult"), put(1, "members:bob", 1, "child"), put(1, "members:cy", 1, "child"))
	for b.Loop() {
		must(row.Cell("info", "zip").Int())
		row.Family("members").Len()
	}
}

func BenchmarkWideRow(b *testing.B) {
	desc := homesDesc(layout.Short)
	info := &desc.Groups[0].Families[0]
	record := info.Columns[2]
	info.Columns = nil
	var puts []Put
	for i := range 200 {
		record.Name = fmt.Sprint("column", i)
		info.Columns, puts = append(info.Columns, record), append(puts, put(1, "info:"+record.Name, 1, address{"Oakland", 94607, nil}))
	}
	row := must(NewRows(must(layout.New(desc)), Request("info"), puts...))[0]
	var whole address
	var part struct {
		Zip int `avro:"zip"`
	}
	for name, target := range map[string]any{"whole": &whole, "part": &part} {
		b.Run("iterate/"+name, func(b *testing.B) {
			for b.Loop() {
				for c := range row.Family("info").Cells() {
					if err := c.Decode(target); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
	b.Run("by-name", func(b *testing.B) {
		for b.Loop() {
			for i := range info.Columns {
				must(Value[address](row.Cell("info", info.Columns[i].Name)))
			}
		}
	})
}
