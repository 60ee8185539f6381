package e2e

import (
	"bytes"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sheaf/sheaf/internal/testkit/hbasetest"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

func (sh *shell) copyHadoopSample(name, to string) string {
	sh.t.Helper()
	data, err := os.ReadFile(filepath.Join("../../io/files/testdata/hadoop", name))
	if err != nil {
		sh.t.Fatal(err)
	}
	sh.write(to, string(data))
	return string(data)
}

func TestCat(t *testing.T) {
	sh := newShell(t)
	whole := sh.copyHadoopSample("splits/block.seq", "job/part-r-00000")
	sh.write("job/_SUCCESS", "")
	want := sh.copyHadoopSample("splits/block.jsonl", "want")
	if got := sh.ok("cat", "job", "--split-size", "200").stdout; got != want {
		t.Errorf("got %s", got)
	}

	sh.write("cut.seq", whole[:len(whole)-5])
	sh.fails(1, "cut.seq: damaged file at byte", "cat", "cut.seq", "--output", "out.jsonl", "--skip-bad")
	if sh.exists("out.jsonl") {
		t.Error("a failed job left its output")
	}
	sh.fails(1, "want: not a SequenceFile or an Avro container file", "cat", "want")
	sh.fails(2, "name the output .jsonl", "cat", "job", "--output", "copy.seq")
}

func (sh *shell) writeHBaseExport(name string, records ...[]hbasetest.Cell) {
	sh.t.Helper()
	var file bytes.Buffer
	if err := hbasetest.Write(&file, slices.Values(records)); err != nil {
		sh.t.Fatal(err)
	}
	sh.write(name+"/part-m-00000", file.String())
}

// exportAsHBase writes each table of a store as HBase's Export would.
func (sh *shell) exportAsHBase(url, dir string) {
	sh.t.Helper()
	store, err := table.Open(sh.t.Context(), url)
	if err != nil {
		sh.t.Fatal(err)
	}
	defer store.Close()
	names, err := store.Tables(sh.t.Context())
	if err != nil {
		sh.t.Fatal(err)
	}
	for _, name := range names {
		var records [][]hbasetest.Cell
		for _, row := range tabletest.Rows(sh.t, store, name, table.Query{}) {
			var cells []hbasetest.Cell
			for _, c := range row.Cells {
				cells = append(cells, hbasetest.Cell{Row: row.Key, Family: []byte(c.Family), Qualifier: c.Qualifier, Timestamp: c.Timestamp, Kind: hbasetest.Put, Value: c.Value})
			}
			records = append(records, cells)
		}
		sh.writeHBaseExport(dir+"/"+name, records...)
	}
}

// The locality group "unused" and the table "empty" have no cells, so the export does not show their families.
const importedLayout = `{name: "NAME", version: "layout-1.5",
	keys_format: {encoding: "FORMATTED", components: [{name: "id", type: "STRING"}]},
	locality_groups: [
		{name: "main", in_memory: false, max_versions: 1, ttl_seconds: 2147483647, compression_type: "NONE", families: [
			{name: "info", columns: [{name: "zip_code", column_schema: {type: "INLINE", value: '"int"'}}]},
			{name: "members", map_schema: {type: "INLINE", value: '"string"'}}]},
		{name: "unused", in_memory: false, max_versions: 1, ttl_seconds: 2147483647, compression_type: "NONE", families: [
			{name: "notes", map_schema: {type: "INLINE", value: '"string"'}}]}]}`

func TestImportAKijiInstance(t *testing.T) {
	sh := newShell(t)
	const households = "kiji://.env/default/households"
	const row = `{"@id":["h1"],"info":{"zip_code":94110},"members":{"ann":"adult","bo":"child"}}` + "\n"
	for _, name := range []string{"households", "empty"} {
		sh.write("layout.json", strings.Replace(importedLayout, "NAME", name, 1))
		sh.ok("kiji", "create-table", "--table", "kiji://.env/default/"+name, "--layout", "layout.json")
	}
	sh.write("rows.jsonl", row)
	sh.ok("kiji", "import", "--table", households, "rows.jsonl")
	sh.exportAsHBase("local:"+sh.path(".sheaf"), "exports")

	for _, url := range []string{"local:new", tabletest.Bigtable(t)} {
		sh.env = append(sh.env, "SHEAF_STORE="+url)
		if summary := sh.ok("table", "import", "exports/kiji.default.*").stderr; !strings.Contains(summary, "CELLS_WRITTEN") {
			t.Errorf("the summary is %s", summary)
		}
		if got := sh.ok("kiji", "scan", households).stdout + sh.ok("kiji", "scan", "kiji://.env/default/empty").stdout; got != row {
			t.Errorf("scanned %s", got)
		}
		if got := sh.ok("gather", "--gatherer", "family-size", "--input", "format=kiji table="+households).stdout; got != "94110\t2\n" {
			t.Errorf("gathered %q", got)
		}
	}
}

func TestImportMistakes(t *testing.T) {
	sh := newShell(t)
	sh.writeHBaseExport("ids", []hbasetest.Cell{{Row: []byte("r"), Family: []byte("f"), Timestamp: math.MaxInt64, Kind: hbasetest.Put}})
	sh.fails(1, "ids/part-m-00000: row r, column f:: timestamp 9223372036854775807", "table", "import", "ids")
	sh.ok("table", "import", "ids", "--rejects", "bad.jsonl")
	if kept := sh.read("bad.jsonl"); !strings.Contains(kept, `r\tf:\t9223372036854775807`) {
		t.Errorf("the rejects are %s", kept)
	}
	sh.copyHadoopSample("splits/none.seq", "other.seq")
	sh.fails(1, "name the table with --table", "table", "import", "other.seq")
	sh.fails(1, "other.seq: not an HBase export", "table", "import", "--table", "t", "other.seq")
}

// SHEAF_TEST_SIGNALS sets how many imports are killed.
func TestImportAgainAfterKills(t *testing.T) {
	rounds, _ := strconv.Atoi(os.Getenv("SHEAF_TEST_SIGNALS"))
	sh := newShell(t)
	const rows = 5000
	var records [][]hbasetest.Cell
	for i := range rows {
		// The marker is in a record of its own, so it is applied after the puts.
		c := hbasetest.Cell{Row: []byte(strconv.Itoa(i)), Family: []byte("f"), Timestamp: 1, Kind: hbasetest.DeleteFamily}
		old, live := c, c
		old.Kind, live.Kind, live.Timestamp = hbasetest.Put, hbasetest.Put, 2
		records = append(records, []hbasetest.Cell{c}, []hbasetest.Cell{live, old})
	}
	sh.writeHBaseExport("t", records...)
	start := time.Now()
	sh.ok("table", "import", "t")
	usual, random := time.Since(start), rand.New(rand.NewPCG(7, 7))

	for round := range max(rounds, 2) {
		url := "local:" + sh.path("store"+strconv.Itoa(round))
		cmd := sh.command("table", "import", "--store", url, "t")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(random.Int64N(int64(usual))))
		_, _ = cmd.Process.Kill(), cmd.Wait()
		sh.ok("table", "import", "--store", url, "t")
		got := tabletest.Rows(t, tabletest.Open(t, url), "t", table.Query{})
		if len(got) != rows || slices.ContainsFunc(got, func(r table.Row) bool { return len(r.Cells) != 1 || r.Cells[0].Timestamp != 2 }) {
			t.Fatalf("round %d: the table has %d rows, or the wrong cells", round, len(got))
		}
	}
}
