package transforms_test

import (
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/io/table/tabletest"
	"github.com/sheaf/sheaf/transforms"
	"github.com/sheaf/sheaf/transforms/gathertest"
)

func init() {
	transforms.RegisterGatherer("look-up", &lookUp{})
	transforms.RegisterGatherer("look-up-records", &lookUpRecords{})
	transforms.RegisterReducer("scale", &scale{})
	register.Function1x2(withOne)
}

type stores = map[string]transforms.StoreSource

// lookUp emits what a store has for each household's zip code.
type lookUp struct {
	households
	People transforms.Store[int32, int64] `store:"people"`
}

func (g *lookUp) Gather(row kiji.Row, out *transforms.Context[string, int64]) error {
	zip, err := kiji.Value[int32](row.Cell("info", "zip_code"))
	if n, found := g.People.Get(zip); found {
		out.Emit(row.ID().String(), n)
	}
	if g.People.Contains(-1) {
		out.Count("WRONG")
	}
	return err
}

func TestEachKindOfStore(t *testing.T) {
	table, sum := threeHouseholds(t), options{Reducer: transforms.IntSum, Parts: 2}
	written := func(format string) []string {
		return []string{write(t, "direct", table, familySize{}, transforms.FileOutput{Format: format}, sum)}
	}
	sources := stores{
		"text":   transforms.TextStore{Paths: written("text")},
		"saved":  transforms.TextStore{Paths: []string{writeFile(t, "a.csv", "\ufeff94110;3\r\n\r\n;\r\n 02134 ; 1\r\n94110;9")}, Delimiter: ";"},
		"mac":    transforms.TextStore{Paths: []string{writeFile(t, "a.txt", "94110\t3\r7\r2134\t1\r")}},
		"seq":    transforms.SeqFileStore{Paths: written("seq")},
		"map":    transforms.SeqFileStore{Paths: written("map")},
		"avrokv": transforms.AvroKeyValueStore{Paths: written("avrokv")},
		"memory": transforms.MapStore(map[int32]int64{94110: 3, 2134: 1}),
	}
	want := map[string]int64{"['h1']": 3, "['h2']": 1, "['h3']": 3}
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for name, source := range sources {
			t.Run(name, func(t *testing.T) {
				pairs, result := gather[string, int64](t, runner, table, &lookUp{}, options{Stores: stores{"people": source}})
				equal(t, asMap(t, pairs), want)
				equal(t, result.Counter("WRONG"), 0)
			})
		}
	})
}

func TestTableStore(t *testing.T) {
	table := threeHouseholds(t)
	put := func(zip, people int, at int64) kiji.Put {
		return kiji.Put{ID: []any{zip}, Column: "info:people", Value: people, Time: time.UnixMilli(at)}
	}
	tabletest.Run(t, func(t *testing.T, url string) {
		createTable(t, url, zipsLayout, put(94110, 3, 10), put(94110, 4, 20), put(2134, 1, 20))
		testkit.OnRunners(t, func(t *testing.T, runner string) {
			source := transforms.TableStore{Store: url, Table: "default/zips", Column: "info:people", MaxTime: 20}
			pairs, result := gather[string, int64](t, runner, table, &lookUp{}, options{Stores: stores{"people": source}})
			equal(t, asMap(t, pairs), map[string]int64{"['h1']": 3, "['h3']": 3})
			equal(t, result.Counter("WRONG"), 0) // A miss stays a miss when it is cached.
		})
	})
}

type lookUpRecords struct {
	households
	Places transforms.Store[int32, place]
	Stats  transforms.Store[place, stats]
}

func (g *lookUpRecords) Gather(_ kiji.Row, out *transforms.Context[place, stats]) error {
	p, _ := g.Places.Get(94110)
	s, _ := g.Stats.Get(p)
	out.Emit(p, s)
	return nil
}

func TestStoresOfRecords(t *testing.T) {
	table, merge := threeHouseholds(t), options{Reducer: transforms.ReduceWith(mergeStats{})}
	written := func(format string) []string {
		return []string{write(t, "direct", table, roles{}, transforms.FileOutput{Format: format}, merge)}
	}
	places := transforms.AvroRecordStore{Paths: written("avro"), KeyField: "zip", ReaderSchema: `{"type":"record","name":"place",
		"fields":[{"name":"extra","type":"int","default":0},{"name":"zip","type":"long"},{"name":"role","type":"string"}]}`}
	got := must(gathertest.Run(&lookUpRecords{}, gathertest.Options{
		Stores: stores{"Places": places, "Stats": transforms.SeqFileStore{Paths: written("seq")}},
	}, gathertest.Row{"members:ann": "adult"}))
	equal(t, got.Pairs, []transforms.Pair[place, stats]{{place{"adult", 94110}, stats{People: 2, Names: []string{"ann", "di"}}}})
}

// scale multiplies by a store's value, which has a default.
type scale struct {
	Factors transforms.Store[string, int64] `store:"factors"`
}

func (*scale) DefaultStores() stores {
	return stores{"factors": transforms.MapStore(map[string]int64{"['h2']": 100})}
}

func (r *scale) Reduce(key string, values iter.Seq[int64], out *transforms.Context[string, int64]) error {
	for value := range values {
		if factor, ok := r.Factors.Get(key); ok {
			out.Emit(key, value*factor)
		}
	}
	return nil
}

func withOne(key string) (string, int64) { return key, 1 }

func TestPCollectionStores(t *testing.T) {
	table, scaled := threeHouseholds(t), transforms.ReduceWith(&scale{})
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		run := func(people options, withFactors bool) (map[string]int64, error) {
			var pairs func() []testkit.KV[string, int64]
			_, err := testkit.Try(t, runner, func(s beam.Scope) error {
				opts := options{Reducer: scaled, Stores: stores{
					"people": transforms.PCollectionStore(must(transforms.Gather(s, table, wideFamilySize{}, people))),
				}}
				if withFactors {
					opts.Combiner = scaled
					opts.Stores["factors"] = transforms.PCollectionStore(beam.ParDo(s, withOne, beam.Create(s, "['h1']", "['h1']")))
				}
				pairs = testkit.CollectKV[string, int64](s, must(transforms.Gather(s, table, &lookUp{}, opts)))
				return nil
			})
			return asMap(t, pairs()), err
		}
		equal(t, must(run(options{Reducer: transforms.LongSum}, false)), map[string]int64{"['h2']": 100})
		equal(t, must(run(options{Reducer: transforms.LongSum}, true)), map[string]int64{"['h1']": 3})
		_, err := run(options{}, false)
		wantError(t, err, "store people: the PCollection has different values for the key 94110")
	})
}

func init() { transforms.RegisterGatherer("wide-family-size", wideFamilySize{}) }

type wideFamilySize struct{ households }

func (wideFamilySize) Gather(row kiji.Row, out *transforms.Context[int32, int64]) error {
	zip, err := kiji.Value[int32](row.Cell("info", "zip_code"))
	out.Emit(zip, int64(row.Family("members").Len()))
	return err
}

func TestWrongStoresFailWhenThePipelineIsBuilt(t *testing.T) {
	table := threeHouseholds(t)
	text := func(contents string) []string { return []string{writeFile(t, "s.tsv", contents)} }
	avrokv := []string{write(t, "direct", table, familySize{}, transforms.FileOutput{Format: "avrokv"}, options{})}
	_, s := beam.NewPipelineWithRoot()
	for want, bound := range map[string]stores{
		`the store "people" has no source`:                nil,
		`there is no store "peple"; choose from people`:   {"peple": transforms.EmptyStore()},
		"none.tsv: file does not exist":                   {"people": transforms.TextStore{Paths: []string{"none.tsv"}}},
		`s.tsv:2: the key: "zip" is not a valid int32`:    {"people": transforms.TextStore{Paths: text("\nzip\tpeople\n")}},
		"s.tsv:1: the line is not UTF-8":                  {"people": transforms.TextStore{Paths: text("caf\xe9\t1\n")}},
		`s.tsv:1: the delimiter "\t" is missing`:          {"people": transforms.TextStore{Paths: text("1,2\n")}},
		"s.tsv: ":                                         {"people": transforms.SeqFileStore{Paths: text("1\t2\n")}},
		`has no field "zip"; its fields are: key, value`:  {"people": transforms.AvroRecordStore{Paths: avrokv, KeyField: "zip"}},
		"store people: the key: ":                         {"people": transforms.MapStore(map[string]int64{"a": 1})},
		"households":                                      {"people": transforms.TableStore{Table: "default/nope", Column: "info:x"}},
		"a key of type int32 is not an id of":             {"people": transforms.TableStore{Table: "default/households", Column: "info:zip_code"}},
		"a PCollection of string, not of KV<int32,int64>": {"people": transforms.PCollectionStore(beam.Create(s, "a"))},
		`the column "info" is not spelt family:qualifier`: {"people": transforms.TableStore{Table: "default/households", Column: "info"}},
	} {
		_, err := transforms.Gather(s, table, &lookUp{}, options{Stores: bound})
		wantError(t, err, want)
	}
	path := text("1\t2\n")
	_, err := gatherTo(t, "direct", table, &lookUp{}, transforms.FileOutput{Path: path[0], WriteOptions: files.WriteOptions{Overwrite: true}},
		options{Stores: stores{"people": transforms.TextStore{Paths: path}}})
	wantError(t, err, "is an input")
}

func TestParseStores(t *testing.T) {
	element := func(name, class string, properties ...string) string {
		text := `<store name="` + name + `" class="` + class + `"><configuration>`
		for _, property := range properties {
			key, value, _ := strings.Cut(property, "=")
			text += "<property><name>" + key + "</name><value>" + value + "</value><description>x</description></property>"
		}
		return text + "</configuration></store>\n"
	}
	parse := func(body string) (stores, error) {
		return transforms.ParseStores("s.xml", strings.NewReader(`<?xml version="1.0" encoding="ISO-8859-1"?><stores><!-- c -->`+"\n"+body+"</stores>"))
	}
	equal(t, must(parse(
		element("a", "TextFileKeyValueStore", "paths= caf\xe9, y/* ", "delim= ", "dcache=false")+
			element("b", "org.kiji.mapreduce.kvstore.lib.SeqFileKeyValueStore", "paths=s")+
			element("c", "AvroRecordKeyValueStore", "paths=r", "key.field=id", `avro.reader.schema="int"`)+
			element("d", "AvroKVRecordKeyValueStore", "paths=kv")+
			element("e", "KijiTableKeyValueStore", "table.uri=default/t", "column=f:q", "min.ts=5", "max.ts=9", "cache.size=0")+
			`<store name="f" class="EmptyKeyValueStore"/>`)), stores{
		"a": transforms.TextStore{Paths: []string{"café", "y/*"}, Delimiter: " "},
		"b": transforms.SeqFileStore{Paths: []string{"s"}},
		"c": transforms.AvroRecordStore{Paths: []string{"r"}, KeyField: "id", ReaderSchema: `"int"`},
		"d": transforms.AvroKeyValueStore{Paths: []string{"kv"}},
		"e": transforms.TableStore{Table: "default/t", Column: "f:q", MinTime: 5, MaxTime: 9, CacheSize: 1},
		"f": transforms.EmptyStore(),
	})
	empty := element("a", "EmptyKeyValueStore")
	for want, body := range map[string]string{
		`s.xml:3: the store "a" is bound twice`:                   empty + empty,
		"s.xml:2: found <stor> where <store> belongs":             "<stor/>",
		"s.xml:2: a <store> needs a name and a class":             `<store name="a"/>`,
		"s.xml:2: a <property> needs a <name> and a <value>":      element("a", "TextFileKeyValueStore", "paths="),
		"s.xml:2: store a: the property paths is required":        element("a", "TextFileKeyValueStore"),
		`there is no property "path"; choose from delim, paths`:   element("a", "TextFileKeyValueStore", "path=x"),
		`no store class "Text"; choose from TextFileKeyValueStor`: element("a", "Text"),
		"serialized Java objects":                                 element("a", "InMemoryMapKeyValueStore"),
		"s.xml:2: element <store> closed by </stores>":            `<store name="a" class="b">`,
		"larger than 16 MiB":                                      strings.Repeat(" ", 16<<20),
	} {
		_, err := parse(body)
		wantError(t, err, want)
	}
}
