package tabular_test

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	diff "github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/join"
	"github.com/sheaf/sheaf/join/tabular"
	"github.com/sheaf/sheaf/runners"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func inputs(key string, paths ...string) (all []tabular.Input) {
	for _, path := range paths {
		all = append(all, tabular.Input{Path: path, Key: strings.Split(key, ",")})
	}
	return all
}

// try joins to a new file with the given name, and returns its path.
func try(t *testing.T, runner, name string, in []tabular.Input, opts tabular.Options) (string, runners.Result, error) {
	t.Helper()
	out := filepath.Join(t.TempDir(), name)
	result, err := testkit.Try(t, runner, func(s beam.Scope) error { return tabular.Join(s, in, out, opts) })
	return out, result, err
}

func run(t *testing.T, runner, name string, in []tabular.Input, opts tabular.Options) (string, runners.Result) {
	t.Helper()
	out, result, err := try(t, runner, name, in, opts)
	if err != nil {
		t.Fatal(err)
	}
	return out, result
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// expect compares a CSV file with a header and then rows in any order, all with
// their fields parted by bars.
func expect(t *testing.T, path string, want ...string) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(read(t, path))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, record := range records {
		got = append(got, strings.Join(record, "|"))
	}
	slices.Sort(got[1:])
	if slices.Sort(want[1:]); !slices.Equal(want, got) {
		t.Error(diff.Diff(want[:min(len(want), 1000)], got[:min(len(got), 1000)]), len(want), len(got))
	}
}

func TestFieldCases(t *testing.T) {
	hot := []string{"depot|load|bay", "spur|251|d"}
	for i := range 750 {
		hot = append(hot, fmt.Sprintf("hub|%d|%c", 1+i/3, 'a'+i%3))
	}
	threeWay := []string{"plot|rain.value|soil.value|yield.value", "p1|10|clay|5", "p1|11|clay|5", "p1|10|clay|6", "p1|10|clay|6", "p1|11|clay|6", "p1|11|clay|6"}
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for _, c := range []struct {
			dir, key, files string
			kind            tabular.Kind
			want            []string
		}{
			{"text-keys", "id", "left.csv right.csv", "", []string{"id|stock|shed", "007|none|north", "ab|01|yard"}},
			{"spreadsheet", "id", "left.csv right.csv", "", []string{"id|note|crop", "1|first line\n2,looks like a row|oats", `3|a "dry" year, mostly|flax`}},
			{"tsv-quotes", "id", "left.tsv right.tsv", "", []string{"id|part|bin", `1|"open quote|A`, `2|6" nail|`, "3|plain|C"}},
			{"empty-keys", "id", "left.csv right.csv", "", []string{"id|crop|shed", "1|oats|north"}},
			{"empty-keys", "id", "left.csv right.csv", tabular.Full, []string{"id|crop|shed", "1|oats|north", "|rye|", "|flax|", "||south", "||east"}},
			{"three-way", "plot", "rain.csv soil.csv yield.csv", "", threeWay},
			{"three-way", "plot", "rain.csv soil.csv yield.csv", tabular.Full, append([]string{threeWay[0], "p2|20||", "p3||sand|7"}, threeWay[1:]...)},
			{"hot-key", "depot", "loads.csv bays.csv", "", hot},
			{"ragged", "id", "left.csv right.csv", "", nil},
		} {
			paths := strings.Fields(c.files)
			for i, name := range paths {
				paths[i] = filepath.Join("testdata", "join-"+c.dir, name)
			}
			sizes := []int64{7}
			if runner == "direct" {
				sizes = []int64{0, 1, 2, 3, 5, 8, 13, 21, 34}
			}
			for _, size := range sizes {
				t.Run(fmt.Sprint(c.dir, c.kind, size), func(t *testing.T) {
					out, _, err := try(t, runner, "out.csv", inputs(c.key, paths...), tabular.Options{Kind: c.kind, SplitSize: size})
					if c.want != nil && err == nil {
						expect(t, out, c.want...)
					} else if _, missing := os.Stat(out); c.want != nil || missing == nil || err.Error() != paths[0]+":5: expected 2 fields, found 3" {
						t.Errorf("got %v", err)
					}
				})
			}
		}
	})
}

func TestShardsAndKeys(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "rain/a.csv", "Rainfall\nplot,year,Value\np1,2023,10\n\"p1\",2024,11\np2,,12\n")
	write(t, dir, "rain/b.csv", "VALUE;Year;Plot\r\n13;2024;\"p,3\"\r\n")
	write(t, dir, "rain/c.csv", "")
	soil := write(t, dir, "soil.txt", "2024\tp1\tclay\n2024\tp,3\tsand\n\tp2\tloam\n")
	in := append(inputs("plot,year", filepath.Join(dir, "rain", "*.csv")), inputs("2,1", soil)...)
	in[1].Text.NoHeader = true
	in = append(in, in[0])
	out, result := run(t, "direct", "out.csv", in, tabular.Options{Kind: tabular.Left})
	expect(t, out, "plot|year|rain.Value|3|rain.Value_2", "p1|2023|10||10", "p1|2024|11|clay|11", "p,3|2024|13|sand|13", "p2||12||")
	for name, want := range map[string]int64{
		tabular.CounterRows + soil: 3, tabular.CounterEmptyKeys + soil: 1, join.CounterUnmatched + in[0].Path: 1, join.CounterResults: 4,
	} {
		if got := result.Counter(name); got != want {
			t.Errorf("%s is %d, want %d", name, got, want)
		}
	}
}

func TestJSONValuesPassThrough(t *testing.T) {
	dir := t.TempDir()
	left := write(t, dir, "left.jsonl", `{"id": 7, "n": 1.50e1, "deep": {"a": [null, "é\n"], "b": {}}}`+"\r\n\n"+`{"late": true, "id": "8"}`+"\n"+`{"n": null}`)
	right := write(t, dir, "right.csv", "id,n\n7,007\n9,x\n")
	out, _ := run(t, "direct", "out.jsonl", inputs("id", left, right), tabular.Options{Kind: tabular.Full})
	want := []string{
		`{"id":"8","late":true,"right.n":null}`,
		`{"id":"9","left.n":null,"deep":null,"late":null,"right.n":"x"}`,
		`{"id":7,"left.n":1.50e1,"deep":{"a":[null,"é\n"],"b":{}},"right.n":"007"}`,
		`{"id":null,"left.n":null,"right.n":null}`,
	}
	if d := diff.Diff(want, slices.Sorted(strings.FieldsSeq(read(t, out)))); d != "" {
		t.Error(d)
	}
}

// The output spans many chunks, which are reused unless the sink compresses them.
func TestLargeOutputIsWhole(t *testing.T) {
	dir := t.TempDir()
	left, right, want := []string{"id,a"}, []string{"id,b"}, []string{"id|a|b"}
	for i := range 300 {
		left, right = append(left, fmt.Sprintf("%d,%020d", i%2, i)), append(right, fmt.Sprintf("%d,%020d", i%2, -i))
		for j := i % 2; j < 300; j += 2 {
			want = append(want, fmt.Sprintf("%d|%020d|%020d", i%2, i, -j))
		}
	}
	in := inputs("id", write(t, dir, "l.csv", strings.Join(left, "\n")), write(t, dir, "r.csv", strings.Join(right, "\n")))
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		out, _ := run(t, runner, "out.csv", in, tabular.Options{})
		expect(t, out, want...)
		out, _ = run(t, runner, "out.csv", inputs("id", out, in[0].Path), tabular.Options{Kind: tabular.Semi, Join: join.Options{Strategy: join.Broadcast}})
		expect(t, out, want...)
		packed, _ := run(t, runner, "out.csv.zst", in, tabular.Options{})
		out, _ = run(t, runner, "out.csv", inputs("id", packed, in[0].Path), tabular.Options{Kind: tabular.Semi})
		expect(t, out, want...)
	})
}

func TestBadRecordsAreKept(t *testing.T) {
	dir := t.TempDir()
	left := write(t, dir, "l.tsv", "id\ta\n1\tx\n2\nhot\tp\nhot\tq\n")
	right := write(t, dir, "r.jsonl", `{"id":1,"b":"y"}`+"\n"+`{"id":1,"b":"\t"}`+"\n"+`{"id":1,"id":2}`+"\n"+`{"id":"hot","b":"z"}`+"\n")
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		out := filepath.Join(t.TempDir(), "out.tsv")
		var bad func() []files.BadRecord
		testkit.Run(t, runner, func(s beam.Scope) error {
			opts := tabular.Options{Join: join.Options{Rejects: new(files.Rejects), MaxValuesPerKey: 2}}
			err := tabular.Join(s, inputs("id", left, right), out, opts)
			bad = testkit.Collect[files.BadRecord](s, opts.Join.Rejects.Records(s))
			return err
		})
		var got []string
		for _, r := range bad() {
			got = append(got, fmt.Sprintf("%s:%d %.12s %s", filepath.Base(r.Source), r.Line, r.Reason, r.Data))
		}
		slices.Sort(got)
		want := []string{
			"l.tsv:0 key \"hot\" ha hot\tp", "l.tsv:0 key \"hot\" ha hot\tq", "l.tsv:3 expected 2 f 2", "r.jsonl:0 key \"hot\" ha hot\tz",
			`r.jsonl:2 a value hold {"id":1,"b":"\t"}`, `r.jsonl:3 member "id"  {"id":1,"id":2}`,
		}
		if d := diff.Diff(want, got) + diff.Diff("id\ta\tb\n1\tx\ty\n", read(t, out)); d != "" {
			t.Error(d)
		}
	})
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ key, name, text, want string }{
		{"id", "a.csv", "name;town\nx;y\n", `a.csv:1: no column "id"; the columns are "name", "town"`},
		{"3", "a.csv", "id,b\n1,2\n", `no column "3"; the columns are "id", "b"`},
		{"id,1", "a.csv", "id,b\n1,2\n", `column "id" is in the key twice`},
		{"id", "a.csv", "b, id\nx, 1\n", "a.csv:1: there is a space after the separator"},
		{"id", "a.csv", "\n", "a.csv is empty"},
		{"id", "a.jsonl", `{"key":1}`, `no column "id"; the columns are "key"`},
		{"id", "a.json", `[{"id":1}]`, "a.json:1: JSON Lines holds one whole object on each line"},
		{"id", "a.avro", "id,b\n", "a.avro"},
		{"id", "ok/z.csv", "id,extra,b\n1,2,3\n", `z.csv:1: its columns are ["id" "extra" "b"]`},
	} {
		dir := t.TempDir()
		write(t, dir, "ok/good.csv", "id,b\n1,2\n")
		path := write(t, dir, c.name, c.text)
		_, _, err := try(t, "direct", "out.csv", inputs(c.key, path, filepath.Join(dir, "ok")), tabular.Options{})
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
}

// A shell makes an input of each file that an unquoted glob matches.
func TestAnExpandedGlobIsRefusedAtOnce(t *testing.T) {
	_, _, err := try(t, "direct", "out.csv", inputs("id", slices.Repeat([]string{"part.csv"}, 20_000)...), tabular.Options{})
	if !strings.Contains(fmt.Sprint(err), "put the glob in quotes") {
		t.Error(err)
	}
}

func TestAKeyMatchesHoweverItIsQuoted(t *testing.T) {
	dir := t.TempDir()
	bare := write(t, dir, "bare.csv", "id,a\nx,1\n6\" nail,2\ny\rz,3\n")
	quoted := write(t, dir, "quoted.csv", "id,b\n\"x\",4\n\"6\"\" nail\",5\n\"y\rz\",6\n")
	if _, result := run(t, "direct", "out.csv", inputs("id", bare, quoted), tabular.Options{}); result.Counter("RESULTS") != 3 {
		t.Errorf("got %v", result.Counters)
	}
}
