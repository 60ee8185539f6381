package kiji

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table/tabletest"
	"github.com/sheaf/sheaf/runners"
)

func importFile(t *testing.T, runner string, tbl *Table, name, text string, opts ImportOptions) (runners.Result, error) {
	path := tempFile(t, name, text)
	return testkit.Try(t, runner, func(s beam.Scope) error {
		defer asWorker()
		return Import(s, tbl, []string{path}, opts)
	})
}

func TestImportSplitsLoseNothing(t *testing.T) {
	var want []string
	for n := range 2000 {
		want = append(want, fmt.Sprintf(`{"@id":["t%d",%d],"info":{"zip":%[2]d},"members":{"ann":"adult"}}`, n%13, n))
	}
	text := "\uFEFF" + strings.Join(want, "\r\n\r\n")
	slices.Sort(want)
	onRunnersAndStores(t, func(t *testing.T, runner, url string) {
		tbl := createHomes(t, url)
		result := must(importFile(t, runner, tbl, "rows.jsonl", text, ImportOptions{ReadOptions: files.ReadOptions{SplitSize: 16 << 10}}))
		equal(t, result.Counter(CounterRecordsProcessed), 2000)
		equal(t, dump(t, tbl), want)
	})
}

var badLines = [][2]string{
	{`{"@id":["a",1],"members":{"x":"kept?"},"info":{"zip":"94110"}}`, `info:zip: expected an int (a whole number of 32 bits), found the string "94110"`},
	{`{"@id":["a",1],"info":{"zip":1.5}}`, "found 1.5"},
	{`{"@id":["a",1],"info":{"zap":1}}`, `no column "zap"; it has zip, name`},
	{`{"@id":["a",1],"inf":{}}`, `no family "inf"; it has info, members, events`},
	{`{"@id":["a",1],"members":["ann"]}`, "expected an object"},
	{`{"@id":["a",1],"info":{"address":{"city":"Oak"}}}`, "info:address: zip: the field is missing"},
	{`{"@id":["a",1],"info":{"address":{"city":"Oak","zip":1,"flor":2}}}`, "flor: unknown field"},
	{`{"@id":["a",1],"info":{"owner":{"name":"x"}}}`, "must be given"},
	{`{"@id":["a",1],"@timestamp":"today"}`, "not a whole number of milliseconds"},
	{`{"@id":["a",1],"members":{"` + strings.Repeat("q", 17<<10) + `":"x"}}`, "a qualifier of"},
	{`{"@id":["a",1,2]}`, "the id has 3 components"},
	{`{"@id":[1]}`, "cannot hold 1"},
	{`{"info":{"zip":1}}`, `the row has no "@id"`},
	{`{"@id":["a"]} {"@id":["b"]}`, "nothing more"},
	{`{"@id":["a"],"@id":["b"]}`, `"@id" twice`},
	{"{\"@id\":[\"a\"]}\r{\"@id\":[\"b\"]}", "CR alone"},
	{`[`, "one whole JSON object"},
	{"{\"@id\":[\"caf\xe9\"]}", "not UTF-8"},
	{strings.Repeat("[", 5000), "nested more than 1024 deep"},
}

func TestImportBadLines(t *testing.T) {
	text := `{"@id":"good","@timestamp":5,"info":{"zip":null,"name":null,"address":{"zip":1.0,"city":"Oak"}},"members":null}` + "\n" + `{"@id":["empty"]}` + "\n"
	for _, bad := range badLines {
		text += bad[0] + "\n"
	}
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		tbl := createHomes(t, tabletest.Local(t))
		_, err := importFile(t, runner, tbl, "rows.jsonl", text, ImportOptions{})
		fails(t, err, "rows.jsonl:3: info:zip: expected an int")

		var rejected func() []files.BadRecord
		result := testkit.Run(t, runner, func(s beam.Scope) error {
			opts := ImportOptions{ReadOptions: files.ReadOptions{Rejects: new(files.Rejects)}}
			defer func() { rejected = testkit.Collect[files.BadRecord](s, opts.Rejects.Records(s)) }()
			return Import(s, tbl, []string{tempFile(t, "rows.jsonl", text)}, opts)
		})
		equal(t, []int64{result.Counter(CounterRecordsProcessed), result.Counter(CounterRecordsIncomplete), result.Counter("BAD_RECORDS")}, []int64{2, 1, int64(len(badLines))})
		equal(t, len(rejected()), len(badLines))
		for _, record := range rejected() {
			fails(t, record, badLines[record.Line-3][1])
			equal(t, string(record.Data), badLines[record.Line-3][0])
		}
		equal(t, dump(t, tbl), []string{`{"@id":["good",null],"info":{"name":null,"address":{"city":"Oak","zip":1,"floor":null}}}`})
	})
}

func TestImportIntoAClassColumn(t *testing.T) {
	tbl := createHomes(t, tabletest.Local(t))
	schemas := map[string]string{"info:owner": `{"type":"record","name":"com.example.Owner","fields":[{"name":"name","type":"string"}]}`}
	must(importFile(t, "direct", tbl, "a.jsonl", `{"@id":["a"],"info":{"owner":{"name":"Ann"}}}`, ImportOptions{Schemas: schemas}))
	must(importFile(t, "direct", tbl, "b.jsonl", `{"@id":["b"],"info":{"owner":{"name":"Bob"}}}`, ImportOptions{})) // the instance knows the class now
	equal(t, dump(t, tbl), []string{`{"@id":["a",null],"info":{"owner":{"name":"Ann"}}}`, `{"@id":["b",null],"info":{"owner":{"name":"Bob"}}}`})
}

const importDescriptor = `{
  name: 'homes', version: 'import-1.0', entityIdSource: 'town', overrideTimestampSource: 'at',
  families: [
    {name: 'info', columns: [{name: 'zip', source: 'post.zip'}, {name: 'name', source: 'name'}]},
    {name: 'members', columns: [{name: 'head', source: 'name'}]}]
}`

func TestImportWithADescriptor(t *testing.T) {
	want := []string{`{"@id":["007",null],"info":{"zip":2134,"name":"Rose, \"B\""},"members":{"head":"Rose, \"B\""}}`, `{"@id":["b",null],"info":{"zip":5}}`}
	for name, test := range map[string]struct {
		text string
		opts ImportOptions
	}{
		"plain.csv":  {text: "town,name,post.zip,at\n007,\"Rose, \"\"B\"\"\",02134,12\nb,,5,12\n"},
		"saved.csv":  {text: "\uFEFFHomes\r\n\r\nAt;Town;Name;Post.Zip\r\n12;007;\"Rose, \"\"B\"\"\";2134.0\r\n;;;\r\n12;b;; 5\r\n"},
		"plain.tsv":  {text: "town\tname\tpost.zip\tat\n007\tRose, \"B\"\t2134\t12\nb\t\t5\t12"},
		"bare.txt":   {"007|\"Rose, \"\"B\"\"\"|2134|12\nb||5|12\n", ImportOptions{Format: "csv", Separator: '|', Header: []string{"town", "name", "post.zip", "at"}}},
		"lines.json": {text: `{"town":"007","name":"Rose, \"B\"","post":{"zip":"2134"},"at":12}` + "\n" + `{"town":"b","post":{"zip":5},"at":"12","other":1}`},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.OnRunners(t, func(t *testing.T, runner string) {
				tbl := createHomes(t, tabletest.Local(t))
				test.opts.Descriptor = must(ParseImportDescriptor("import.json", []byte(importDescriptor)))
				result, err := importFile(t, runner, tbl, name, test.text, test.opts)
				check(t, err)
				equal(t, []int64{result.Counter(CounterRecordsProcessed), result.Counter(CounterRecordsIncomplete)}, []int64{2, 2})
				equal(t, dump(t, tbl), want)
				equal(t, scanRows(t, tbl, Request("info"), ReadOptions{})[0].Cell("info", "zip").Timestamp(), 12)
			})
		})
	}
}

func TestImportDescriptorFaults(t *testing.T) {
	tbl := createHomes(t, tabletest.Local(t))
	const header = "town,name,post.zip,at\n"
	for _, test := range []struct{ old, edit, name, text, want string }{
		{"name: 'zip'", "name: 'zap'", "a.csv", header, "import.json:4: families[0].columns[0].name: family info of table homes has no column"},
		{"'homes'", "'other'", "a.csv", header, "import.json:2: name: the descriptor is for table other"},
		{"entityIdSource: 'town',", "", "a.csv", header, "import.json:1: entityIdSource: the field is missing"},
		{"", "", "a.dat", header, "does not tell the format"},
		{"", "", "a.csv", "town,name,zip,at\na,b,1,1\n", "post.zip"},
		{"", "", "a.csv", header + "a,\"two\nlines\",1,1\nb,x,many,1\n", `a.csv:4: info:zip: expected an int (a whole number of 32 bits), found "many"`},
		{"", "", "a.csv", header + "a,x, ,1\nb,x,2.9E+01,1\nc,x,1.000,1\n", `a.csv:4: info:zip: expected an int (a whole number of 32 bits), found "1.000"`},
		{"", "", "a.csv", header + ",x,1,1\n", "a.csv:2: town, the entity id, is missing"},
		{"", "", "a.csv", header + "a,x,1\n", "a.csv:2: "},
		{"", "", "a.csv", header + "a,x,1,2014-01-01\n", "a.csv:2: at: the timestamp"},
	} {
		d, err := ParseImportDescriptor("import.json", []byte(strings.Replace(importDescriptor, test.old, test.edit, 1)))
		if err == nil {
			_, err = importFile(t, "direct", tbl, test.name, test.text, ImportOptions{Descriptor: d})
		}
		fails(t, err, test.want)
	}
	_, err := importFile(t, "direct", tbl, "a.csv", header, ImportOptions{})
	fails(t, err, "needs an import descriptor")
}

// importLine returns the rows that a line gives, printed.
func importLine(v *view, line []byte) (lines []string, err error) {
	w := (&importer{Schemas: make([]string, len(v.encoders))}).newRowWriter(v.codec, 0)
	err = w.finish(w.jsonLine(new(jsondoc.Doc), line, nil))
	b := &Batch{v, asBatch(w.m)}
	for i := range b.Len() {
		lines = append(lines, string(must(b.Row(i).AppendJSON(nil, true))))
	}
	return lines, err
}

// What is imported can be printed, and importing that prints the same.
func FuzzImport(f *testing.F) {
	all := DataRequest{Columns: []Column{{Name: "info", MaxVersions: 9}, {Name: "members", MaxVersions: 9}}}
	v := must(NewRows(must(layout.New(homesDesc(layout.Short))), all, put(1, "info:zip", 1, 1)))[0].batch.view
	f.Add([]byte(`{"@id":["a",1],"info":{"name":null,"area":1e300,"visits":3,"photo":"ÿ","address":{"city":"","zip":1}},"members":{"":{"@versions":[{"timestamp":1,"value":"\ud83d\ude00"}]}}}`))
	f.Add([]byte(`{"@id":"hbase=hex:00ff","@timestamp":4,"about":{"postcode":-1}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		first, err := importLine(v, line)
		if err != nil && first != nil {
			t.Fatalf("a bad line wrote %s", first)
		}
		for _, printed := range first {
			if !strings.HasSuffix(printed, "}}") {
				continue // all its cells are in events
			}
			second, err := importLine(v, []byte(printed))
			check(t, err)
			equal(t, second, first)
		}
	})
}

func TestAFailedImportThatIsRunAgainAddsNoVersions(t *testing.T) {
	onRunnersAndStores(t, func(t *testing.T, runner, url string) {
		tbl := createHomes(t, url)
		dirty := tempFile(t, "dirty.jsonl", `{"@id":["a",1],"info":{"zip":1}}`+"\nbad\n")
		other := tempFile(t, "other.jsonl", `{"@id":["a",1],"info":{"zip":2}}`)
		load := func(path string, rejects *files.Rejects) error {
			time.Sleep(2 * time.Millisecond) // so that a new timestamp differs
			_, err := testkit.Try(t, runner, func(s beam.Scope) error {
				defer asWorker()
				return Import(s, tbl, []string{path}, ImportOptions{ReadOptions: files.ReadOptions{Rejects: rejects}})
			})
			return err
		}
		zips := func() (all []int64) {
			request := DataRequest{Columns: []Column{{Name: "info:zip", MaxVersions: AllVersions}}}
			for c := range scanRows(t, tbl, request, ReadOptions{})[0].Versions("info", "zip") {
				all = append(all, must(c.Int()))
			}
			return all
		}

		fails(t, load(dirty, nil), "dirty.jsonl:2")
		failed := must(tbl.instance.UnfinishedImport(t.Context(), tbl.store, "homes"))
		check(t, tbl.Put(t.Context(), put(1, "info:zip", failed.Time, 1))) // as a job that got further would have
		check(t, load(dirty, new(files.Rejects)))
		equal(t, zips(), []int64{1})

		check(t, load(dirty, new(files.Rejects)))
		equal(t, zips(), []int64{1, 1}) // the first was complete, so this one is new

		fails(t, load(dirty, nil), "dirty.jsonl:2")
		check(t, load(other, nil))
		check(t, load(dirty, new(files.Rejects)))
		equal(t, zips()[:2], []int64{1, 2}) // the last import wins
	})
}

func TestImportCountsCellsThatHaveExpired(t *testing.T) {
	text := `{"@id":["a"],"@timestamp":1400000000,"info":{"zip":1},"events":{"x":1,"y":2}}` + "\n" + `{"@id":["b"],"events":{"x":1}}`
	result := must(importFile(t, "direct", createHomes(t, tabletest.Local(t)), "rows.jsonl", text, ImportOptions{}))
	equal(t, result.Counter(CounterExpiredCells), 2)
}

func TestPrintedRowsKeepTheBranchesOfUnions(t *testing.T) {
	const union = `["null","int","long","float","double","string","bytes",{"type":"enum","name":"Mood","symbols":["GLAD"]},` +
		`{"type":"record","name":"Click","fields":[{"name":"page","type":"string"}]},` +
		`{"type":"record","name":"View","namespace":"web","fields":[{"name":"page","type":"string"}]},` +
		`{"type":"record","name":"Sale","fields":[{"name":"cents","type":["int","long"]}]}]`
	desc := homesDesc(layout.Short)
	desc.Groups[0].Families[1].MapSchema.Value = union
	tbl := opened(t)(Create(t.Context(), tabletest.Local(t), homesURI, desc))
	var want []string
	for i, value := range []string{
		`null`, `7`, `{"long":7}`, `5000000000`, `0.1`, `{"double":0.1}`, `0.123456789012`, `"text"`, `"NaN"`, `{"string":"NaN"}`, `{"bytes":"ÿ"}`,
		`{"Mood":"GLAD"}`, `{"page":"a"}`, `{"web.View":{"page":"a"}}`, `{"cents":1}`, `{"cents":{"long":1}}`,
	} {
		want = append(want, fmt.Sprintf(`{"@id":["a",%d],"members":{"x":%s}}`, 10+i, value))
	}
	must(importFile(t, "direct", tbl, "rows.jsonl", strings.Join(want, "\n"), ImportOptions{}))
	equal(t, dump(t, tbl), want)
}

func TestImportRefusesARowOfTotals(t *testing.T) {
	d := must(ParseImportDescriptor("import.json", []byte(strings.Replace(importDescriptor, "overrideTimestampSource: 'at',", "", 1))))
	const sheet = "town,name,post.zip\na,x,1\nb,y,2\n"
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for _, test := range []struct {
			name, text string
			totalsLine int64
		}{
			{"sum.csv", sheet + "Total,,3\n", 4},
			{"average.csv", sheet + "\nGrand Total:,,1.5\n,,\n", 5},
			{"indented.csv", sheet + ",TOTAL,3", 4},
			{"numbers.csv", "town,name,post.zip\na,0.33,1\nb,0.33,2\nc,0.33,2\nSum,1.00,5\n", 5},
			{"long.tsv", "town\tname\tpost.zip\n" + strings.Repeat("a\tx\t1\n", 9000) + "Total\t\t9000\n", 9002},
			{"company.csv", sheet + "Total,TotalEnergies,3\n", 0},
			{"moved.csv", sheet + "Total,,3\nc,z,4\n", 0},
			{"words.csv", "town,name,post.zip\nthe,7,9\nof,8,5\ntotal,9,1\n", 0},
			{"alone.csv", "town,name,post.zip\nTotal,,3\n", 0},
		} {
			tbl, opts := createHomes(t, tabletest.Local(t)), ImportOptions{Descriptor: d, ReadOptions: files.ReadOptions{SplitSize: 16 << 10}}
			_, err := importFile(t, runner, tbl, test.name, test.text, opts)
			if test.totalsLine > 0 {
				fails(t, err, fmt.Sprintf("%s:%d: this last row holds the totals", test.name, test.totalsLine))
				opts.Rejects = new(files.Rejects)
				equal(t, must(importFile(t, runner, tbl, test.name, test.text, opts)).Counter("BAD_RECORDS"), 1)
			} else {
				check(t, err)
			}
			stored := slices.ContainsFunc(dump(t, tbl), regexp.MustCompile(`(?i)total|sum`).MatchString)
			equal(t, stored, test.totalsLine == 0)
		}
	})
}

func TestImportOfManySmallFilesLosesNothing(t *testing.T) {
	dir, padding := t.TempDir(), strings.Repeat("x", 3000)
	var want []string
	for n := range 300 {
		want = append(want, fmt.Sprintf(`{"@id":["a",%d],"members":{"ann":%q}}`, n, padding))
		check(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(n, ".jsonl")), []byte(want[n]), 0o666))
	}
	slices.Sort(want)
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		tbl := createHomes(t, tabletest.Local(t))
		result := testkit.Run(t, runner, func(s beam.Scope) error { return Import(s, tbl, []string{dir}, ImportOptions{}) })
		equal(t, result.Counter(CounterRecordsProcessed), 300)
		equal(t, dump(t, tbl), want)
	})
}
