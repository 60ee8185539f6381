package kiji

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

func init() { register.Function2x0(emitPuts) }

func variedPuts(n int) []Put {
	id := []any{fmt.Sprint("town", n%7), n}
	return []Put{
		{ID: id, Column: "info:zip", Value: n},
		{ID: id, Column: "info:name", Value: (*string)(nil), Time: time.UnixMilli(0)},
		{ID: id, Column: "info:address", Value: &address{"Oak", n, new(int32(3))}},
		{ID: id, Column: "info:area", Value: float32(0.5)},
		{ID: id, Column: "info:built", Value: &timestamppb.Timestamp{Seconds: 1}},
		{ID: id, Column: "events:int", Value: int32(n)},
		{ID: id, Column: "events:list", Value: map[string][][]byte{"k": {{255}}}, Schema: `{"type":"map","values":{"type":"array","items":["string","bytes"]}}`},
	}
}

func emitPuts(n int, emit func(Put)) {
	for _, p := range variedPuts(n) {
		emit(p)
	}
}

// asWorker makes the process forget its tables, as a remote worker never knew them.
func asWorker() {
	codecs.Clear()
	views.Lock()
	defer views.Unlock()
	clear(views.byRef)
}

func TestWriteAndRead(t *testing.T) {
	var numbers []int
	var puts []Put
	for n := range 400 {
		numbers, puts = append(numbers, n), append(puts, variedPuts(n)...)
	}
	want := dump(t, createHomes(t, tabletest.Local(t), puts...))
	onRunnersAndStores(t, func(t *testing.T, runner, url string) {
		tbl := createHomes(t, url)
		testkit.Run(t, runner, func(s beam.Scope) error {
			defer asWorker()
			return Write(s, tbl, beam.Reshuffle(s, beam.ParDo(s, emitPuts, beam.CreateList(s, numbers))), WriteOptions{})
		})
		var all, some func() []Row
		testkit.Run(t, runner, func(s beam.Scope) error {
			defer asWorker()
			all = testkit.Collect[Row](s, beam.Reshuffle(s, must(Read(s, tbl, Request("info", "members", "events"), ReadOptions{}))))
			request := DataRequest{Columns: []Column{{Name: "info:name"}, {Name: "events", Filter: QualifierRegex("i")}}}
			some = testkit.Collect[Row](s, must(Read(s, tbl, request, ReadOptions{Filter: ValueEquals("info:zip", 3).Or(MatchID(nil, 8))})))
			return nil
		})
		equal(t, printed(all()), want)
		equal(t, printed(some()), []string{`{"@id":["town1",8],"info":{"name":null},"events":{"int":8}}`, `{"@id":["town3",3],"info":{"name":null},"events":{"int":3}}`})
		equal(t, all()[0].Cell("info", "name").Timestamp(), 0)
		equal(t, must(all()[0].Cell("events", "int").WriterSchema()), `"int"`)
	})
}

func TestReadOfNothing(t *testing.T) {
	onRunnersAndStores(t, func(t *testing.T, runner, url string) {
		_, lines, err := exported(t, runner, createHomes(t, url, put(1, "info:zip", 1, 1)), Request("info"), ExportOptions{ReadOptions: ReadOptions{Filter: Sample(0)}})
		check(t, err)
		equal(t, lines, nil)
	})
}

func TestImportAndExportThroughAFaultyService(t *testing.T) {
	var want []string
	for n := range 1000 {
		want = append(want, fmt.Sprintf(`{"@id":["t%d",1],"info":{"zip":%[1]d,"address":{"city":"Oak","zip":1,"floor":null}}}`+"\n", n))
	}
	slices.Sort(want)
	faults := &tabletest.Faults{Seed: 1, CutRow: 0.002, LoseReply: 0.1, FailEntry: 0.01}
	tbl := createHomes(t, tabletest.Bigtable(t, faults.Option()))
	must(importFile(t, "prism", tbl, "rows.jsonl", strings.Join(want, ""), ImportOptions{}))
	_, got, err := exported(t, "prism", tbl, Request("info"), ExportOptions{})
	check(t, err)
	equal(t, got, want)
	equal(t, faults.Injected() > 0, true)
}

// Skipping bad records must not skip good ones because the store failed.
func TestAFailureOfTheSchemaTableIsNoBadRecord(t *testing.T) {
	tbl := createHomes(t, tabletest.Local(t))
	check(t, tbl.store.DeleteFamily(t.Context(), "kiji.default.schema_id", "schema"))
	opts := ImportOptions{ReadOptions: files.ReadOptions{Rejects: new(files.Rejects)}}
	_, err := importFile(t, "direct", tbl, "rows.jsonl", `{"@id":["a"],"info":{"name":"x"}}`, opts)
	fails(t, err, "registering the schema")
}

func TestWriteWithBadPuts(t *testing.T) {
	onRunnersAndStores(t, func(t *testing.T, runner, url string) {
		tbl := createHomes(t, url)
		write := func(s beam.Scope, rejects *files.Rejects) error {
			return WriteBatches(s, tbl, beam.Create(s, &PutBatch{[]Put{put(1, "info:zip", 1, "x"), put(2, "info:zip", 1, 5)}}), WriteOptions{Rejects: rejects})
		}
		_, err := testkit.Try(t, runner, func(s beam.Scope) error { return write(s, nil) })
		fails(t, err, "table homes: row ['a', 1], column info:zip")
		equal(t, testkit.Run(t, runner, func(s beam.Scope) error { return write(s, new(files.Rejects)) }).Counter("BAD_RECORDS"), 1)
		equal(t, dump(t, tbl), []string{`{"@id":["a",2],"info":{"zip":5}}`})
	})
}

func exported(t *testing.T, runner string, tbl *Table, request DataRequest, opts ExportOptions) (path string, lines []string, err error) {
	path = filepath.Join(t.TempDir(), "rows.jsonl")
	if _, err = testkit.Try(t, runner, func(s beam.Scope) error { return Export(s, tbl, request, path, opts) }); err != nil {
		return path, nil, err
	}
	return path, slices.Sorted(strings.Lines(string(must(os.ReadFile(path))))), nil
}

func TestExportImportsAgain(t *testing.T) {
	onRunnersAndStores(t, func(t *testing.T, runner, url string) {
		source := createHomes(t, tabletest.Local(t), put(1, "info:zip", 1, 7), put(1, "info:zip", 2, 8), put(1, "info:name", 0, nil),
			put(1, "members:\"", 3, "\n"), put(1, "members:b", 3, "é"), put(2, "info:photo", 1, []byte{0, 200}), put(2, "info:visits", 1, int64(-1)<<63))
		request := DataRequest{Columns: []Column{{Name: "info", MaxVersions: AllVersions}, {Name: "members"}}}
		path, want, err := exported(t, runner, source, request, ExportOptions{Versions: true})
		check(t, err)
		equal(t, want[0], `{"@id":["a",1],"info":{"zip":{"@versions":[{"timestamp":2,"value":8},{"timestamp":1,"value":7}]},"name":{"@versions":[{"timestamp":0,"value":null}]}},`+
			`"members":{"\"":{"@versions":[{"timestamp":3,"value":"\n"}]},"b":{"@versions":[{"timestamp":3,"value":"é"}]}}}`+"\n")
		tbl := createHomes(t, url)
		testkit.Run(t, runner, func(s beam.Scope) error { return Import(s, tbl, []string{path}, ImportOptions{}) })
		_, got, err := exported(t, runner, tbl, request, ExportOptions{Versions: true})
		check(t, err)
		equal(t, got, want)

		putStored(t, tbl.store, tbl.physical, must(tbl.ID("a", 2)).Key(), table.Cell{Family: "B", Qualifier: []byte("B:B"), Value: []byte{99}})
		_, _, err = exported(t, runner, tbl, request, ExportOptions{})
		fails(t, err, "row ['a', 2], column info:zip, timestamp 0: the schema with uid 99 is not in the schema table")
		_, got, _ = exported(t, runner, tbl, request, ExportOptions{Rejects: new(files.Rejects)})
		equal(t, len(got), 1)
	})
}

func TestExportRefusesTheNameOfAnotherFormat(t *testing.T) {
	_, s := beam.NewPipelineWithRoot()
	fails(t, Export(s, createHomes(t, tabletest.Local(t)), Request("info"), "rows.CSV.gz", ExportOptions{}), "JSON Lines")
}
