package transforms_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/linkedin/goavro/v2"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/mapfile"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/io/table/tabletest"
	"github.com/sheaf/sheaf/transforms"
)

func init() {
	transforms.RegisterGatherer("texts", texts{})
	transforms.RegisterGatherer("edges", edges{})
	transforms.RegisterGatherer("zip-rows", zipRows{})
}

// contents returns the files in a folder, decompressed, by name.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	all := map[string]string{}
	for _, file := range must(files.Match(t.Context(), dir)) {
		r := must(files.Open(t.Context(), file))
		all[must(filepath.Rel(dir, file.Path))] = string(must(io.ReadAll(r)))
		_ = r.Close()
	}
	return all
}

// write runs a job into a new folder, and returns its path.
func write(t *testing.T, runner string, table *kiji.Table, g transforms.AnyGatherer, to transforms.FileOutput, opts options) string {
	t.Helper()
	to.Path = filepath.Join(t.TempDir(), "out")
	if _, err := gatherTo(t, runner, table, g, to, opts); err != nil {
		t.Fatal(err)
	}
	must(os.Stat(filepath.Join(to.Path, "_SUCCESS")))
	return to.Path
}

// texts emits its pairs for the row h1.
type texts struct {
	households
	Pairs [][2]string
}

func (g texts) Gather(row kiji.Row, out *transforms.Context[string, string]) error {
	for i := 0; i < len(g.Pairs) && row.ID().String() == "['h1']"; i++ {
		out.Emit(g.Pairs[i][0], g.Pairs[i][1])
	}
	return nil
}

func TestLineFormats(t *testing.T) {
	type out = transforms.FileOutput
	table, merge := threeHouseholds(t), options{Reducer: transforms.ReduceWith(mergeStats{})}
	awkward := texts{Pairs: [][2]string{{"b", "say \"hi\",\nbye"}, {"", ""}, {"b", "é"}}}
	formulas := texts{Pairs: [][2]string{{"=1+1", "@A1"}, {"-2+3", "\t+A1"}, {"-2.5", "+14155550100"}, {"'=x", "'tis"}, {"-", "a=b"}}}
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for _, c := range []struct {
			g    transforms.AnyGatherer
			to   out
			opts options
			want map[string]string
		}{
			{familySize{}, out{}, options{Reducer: transforms.IntSum, Parts: 3},
				map[string]string{"part-r-00000": "94110\t3\n", "part-r-00001": "2134\t1\n", "part-r-00002": ""}},
			{familySize{}, out{Separator: "|", WriteOptions: files.WriteOptions{Compression: "gzip"}}, options{Reducer: transforms.IntSum},
				map[string]string{"part-r-00000.gz": "2134|1\n94110|3\n"}},
			{texts{Pairs: [][2]string{{"k", ""}}}, out{}, options{}, map[string]string{"part-m-00000": "k\t\n"}},
			{texts{}, out{Format: "csv"}, options{}, map[string]string{"part-m-00000.csv": "key,value\n"}},
			{awkward, out{Format: "csv"}, options{},
				map[string]string{"part-m-00000.csv": "key,value\nb,\"say \"\"hi\"\",\nbye\"\n,\nb,é\n"}},
			{formulas, out{Format: "csv"}, options{},
				map[string]string{"part-m-00000.csv": "key,value\n'=1+1,'@A1\n'-2+3,'\t+A1\n-2.5,+14155550100\n''=x,'tis\n-,a=b\n"}},
			{texts{Pairs: formulas.Pairs[:1]}, out{Format: "csv"}, options{Params: map[string]string{"csv.exact": "true"}},
				map[string]string{"part-m-00000.csv": "key,value\n=1+1,@A1\n"}},
			{awkward, out{Format: "jsonl"}, options{Reducer: transforms.TextList},
				map[string]string{"part-r-00000.jsonl": `{"key":"","value":[""]}` + "\n" + `{"key":"b","value":["say \"hi\",\nbye","é"]}` + "\n"}},
			{roles{}, out{Format: "csv"}, merge, map[string]string{"part-r-00000.csv": "role,zip,people,names,note\n" +
				`adult,2134,1,"[""cy""]",` + "\n" + `adult,94110,2,"[""ann"",""di""]",` + "\n" + `child,94110,1,"[""bo""]",` + "\n"}},
		} {
			equal(t, contents(t, write(t, runner, table, c.g, c.to, c.opts)), c.want)
		}
		one := filepath.Join(t.TempDir(), "sizes.csv")
		result, err := gatherTo(t, runner, table, familySize{}, out{Path: one}, options{Reducer: transforms.IntSum})
		equal(t, string(must(os.ReadFile(one))), "key,value\n2134,1\n94110,3\n")
		equal(t, must(result, err).Counter(transforms.CounterPairsWritten), 2)

		_, err = gatherTo(t, runner, table, awkward, out{Path: one + ".txt"}, options{})
		wantError(t, err, `cannot write the key "b" as text: the pair holds a line break`)
	})
}

func TestTextListAsAPCollection(t *testing.T) {
	table, g := threeHouseholds(t), texts{Pairs: [][2]string{{"k", "b"}, {"k", "a"}}}
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		pairs, _ := gather[string, []string](t, runner, table, g, options{Reducer: transforms.TextList})
		equal(t, asMap(t, pairs), map[string][]string{"k": {"a", "b"}})
	})
}

func TestPartsAreHadoops(t *testing.T) {
	c := newCensus(t, tabletest.Local(t), 5000)
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		to := transforms.FileOutput{Format: "seq", WriteOptions: files.WriteOptions{Compression: "snappy"}}
		people := map[int32]int64{}
		for name, data := range contents(t, write(t, runner, c.Table, familySize{}, to, options{Reducer: transforms.Identity, Parts: 7})) {
			var keys []int32
			for record, err := range must(seq.NewReader(strings.NewReader(data), -1)).Records() {
				key := must(writable.Decode[int32](writable.Int, must(record, err).Key))
				people[key] += int64(must(writable.Decode[int32](writable.Int, record.Value)))
				keys = append(keys, key)
				equal(t, name, "part-r-0000"+string('0'+key&0x7fffffff%7))
			}
			equal(t, slices.IsSorted(keys), true)
		}
		equal(t, people, c.people)

		dir := write(t, runner, c.Table, familySize{}, transforms.FileOutput{Format: "map"}, options{Reducer: transforms.LongSum, Parts: 3})
		lookups := must(mapfile.Open(t.Context(), dir))
		for zip, want := range c.people {
			value, _, err := lookups.Get(writable.AppendInt(nil, zip))
			equal(t, must(value, err), writable.AppendLong(nil, want))
		}
	})
}

// edges has one record type on both sides.
type edges struct{ households }

func (edges) Gather(row kiji.Row, out *transforms.Context[place, place]) error {
	if row.ID().String() == "['h1']" {
		out.Emit(place{"from", 1}, place{"to", 2})
	}
	return nil
}

func TestAvroFormats(t *testing.T) {
	table := threeHouseholds(t)
	type record = map[string]any
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for _, c := range []struct {
			g            transforms.AnyGatherer
			format, name string
			opts         options
			want         []any
		}{
			{familySize{}, "avro", "part-r-00000.avro", options{Reducer: transforms.IntSum}, []any{int32(2134), int32(94110)}},
			{familySize{}, "avrokv", "part-r-00000.avro", options{Reducer: transforms.LongSum},
				[]any{record{"key": int32(2134), "value": int64(1)}, record{"key": int32(94110), "value": int64(3)}}},
			{edges{}, "avrokv", "part-m-00000.avro", options{},
				[]any{record{"key": record{"role": "from", "zip": int32(1)}, "value": record{"role": "to", "zip": int32(2)}}}},
		} {
			data := contents(t, write(t, runner, table, c.g, transforms.FileOutput{Format: c.format}, c.opts))[c.name]
			var got []any
			for r := must(goavro.NewOCFReader(strings.NewReader(data))); r.Scan(); {
				got = append(got, must(r.Read()))
			}
			equal(t, got, c.want)
		}
	})
}

type zipInfo struct {
	People int64   `avro:"people"`
	Town   *string `avro:"town"`
}

type zipRow struct {
	Info zipInfo `avro:"info"`
}

type zipRows struct{ households }

func (zipRows) Gather(row kiji.Row, out *transforms.Context[int64, zipRow]) error {
	var cells zipRow
	if cells.Info.People = 7; row.ID().String() == "['h2']" {
		cells.Info.Town = new("Allston")
	}
	zip, err := row.Cell("info", "zip_code").Int()
	out.Emit(zip, cells)
	return err
}

func TestTableOutput(t *testing.T) {
	from := threeHouseholds(t)
	tabletest.Run(t, func(t *testing.T, url string) {
		testkit.OnRunners(t, func(t *testing.T, runner string) {
			to := createTable(t, url, strings.Replace(zipsLayout, "zips", runner, 1))
			rows := func() (rows []string) {
				for row, err := range must(to.Reader(kiji.Request("info"))).Scan(t.Context(), kiji.ReadOptions{}) {
					rows = append(rows, must(row, err).String())
				}
				return slices.Sorted(slices.Values(rows))
			}
			must(gatherTo(t, runner, from, zipRows{}, transforms.TableOutput{Table: to}, options{}))
			equal(t, rows(), []string{`{"@id":[2134],"info":{"people":7,"town":"Allston"}}`, `{"@id":[94110],"info":{"people":7}}`})
			must(gatherTo(t, runner, from, familySize{}, transforms.TableOutput{Table: to, Column: "info:people"}, options{Reducer: transforms.IntSum}))
			equal(t, rows(), []string{`{"@id":[2134],"info":{"people":1,"town":"Allston"}}`, `{"@id":[94110],"info":{"people":3}}`})
			must(gatherTo(t, runner, from, zipRows{}, transforms.TableOutput{Table: to, Time: time.UnixMilli(5)}, options{}))
			early := must(to.Reader(kiji.DataRequest{Columns: []kiji.Column{{Name: "info"}}, MaxTime: 6}))
			row, _, err := early.Get(t.Context(), must(to.ID(2134)))
			equal(t, must(row, err).Cell("info", "people").Timestamp(), 5)
		})
	})
}

func TestWrongOutputs(t *testing.T) {
	table, dir := threeHouseholds(t), t.TempDir()
	for want, to := range map[string]transforms.Output{
		`there is no file format "xml"`: transforms.FileOutput{Path: dir, Format: "xml"},
		"are compressed within":         transforms.FileOutput{Path: dir + "/x.seq.gz"},
		"the keys of a MapFile":         transforms.FileOutput{Path: dir, Format: "map"},
		"rar":                           transforms.FileOutput{Path: dir, WriteOptions: files.WriteOptions{Compression: "rar"}},
		"--overwrite":                   transforms.FileOutput{Path: writeFile(t, "old.txt", "x")},
		`"role"`:                        transforms.TableOutput{Table: table},
		"zip_code":                      transforms.TableOutput{Table: table, Column: "info:size"},
	} {
		_, err := gatherTo(t, "direct", table, edges{}, to, options{Reducer: transforms.Identity})
		wantError(t, err, want)
	}
	_, err := gatherTo(t, "direct", table, familySize{}, transforms.TableOutput{Table: table}, options{})
	wantError(t, err, "name their column")
	_, err = gatherTo(t, "direct", table, texts{}, transforms.TableOutput{Table: table, Column: "members:new"}, options{})
	wantError(t, err, "the gatherer reads members, and would see its own output")
}

func TestBinaryFormatsMayGoToStandardOutput(t *testing.T) {
	table := threeHouseholds(t)
	for _, name := range []string{"seq", "avro", "avrokv"} {
		_, s := beam.NewPipelineWithRoot()
		if err := transforms.GatherTo(s, table, familySize{}, transforms.FileOutput{Format: name}, options{}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
