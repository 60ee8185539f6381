package tabular_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	diff "github.com/google/go-cmp/cmp"
	"github.com/linkedin/goavro/v2"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
	"github.com/sheaf/sheaf/join"
	"github.com/sheaf/sheaf/join/tabular"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func avroFile(t *testing.T, fields string, records ...map[string]any) string {
	var buf bytes.Buffer
	w, err := goavro.NewOCFWriter(goavro.OCFConfig{W: &buf, Schema: `{"type":"record","name":"Row","fields":[` + fields + `]}`})
	must(t, err)
	for _, record := range records {
		must(t, w.Append([]any{record}))
	}
	return buf.String()
}

// encode writes rows of the columns key and value.
func encode(t *testing.T, format tabular.Format, rows [][]string) string {
	var buf bytes.Buffer
	var records []map[string]any
	for _, row := range rows {
		records = append(records, map[string]any{"key": row[0], "value": row[1]})
	}
	switch format {
	case tabular.CSV:
		must(t, csv.NewWriter(&buf).WriteAll(append([][]string{{"key", "value"}}, rows...)))
	case tabular.TSV:
		buf.WriteString("value\tkey\n")
		for _, row := range rows {
			buf.WriteString(row[1] + "\t" + row[0] + "\n")
		}
	case tabular.JSONLines:
		for _, record := range records {
			must(t, json.NewEncoder(&buf).Encode(record))
		}
	case tabular.Avro:
		return avroFile(t, `{"name":"key","type":"string"},{"name":"value","type":"string"}`, records...)
	case tabular.SequenceFile:
		w, err := seq.NewWriter(&buf, seq.Header{KeyClass: writable.Text, ValueClass: writable.Text})
		must(t, err)
		for _, row := range rows {
			must(t, w.Append(writable.AppendText(nil, row[0]), writable.AppendText(nil, row[1])))
		}
		must(t, w.Close())
	}
	return buf.String()
}

// decode gives each row of a file without a header as its values parted by tabs.
func decode(t *testing.T, format tabular.Format, data string) (rows []string) {
	switch format {
	case tabular.CSV:
		records, err := csv.NewReader(strings.NewReader(data)).ReadAll()
		must(t, err)
		for _, record := range records {
			rows = append(rows, strings.Join(record, "\t"))
		}
	case tabular.TSV:
		rows = strings.FieldsFunc(data, func(r rune) bool { return r == '\n' })
	case tabular.JSONLines:
		for line := range strings.Lines(data) {
			var values []string
			d := json.NewDecoder(strings.NewReader(line))
			for _, _ = d.Token(); d.More(); {
				var value string
				_, _ = d.Token()
				must(t, d.Decode(&value))
				values = append(values, value)
			}
			rows = append(rows, strings.Join(values, "\t"))
		}
	case tabular.Avro:
		names, records := readAvro(t, data)
		for _, record := range records {
			var values []string
			for _, name := range names {
				value, _ := record[name].(string)
				if union, ok := record[name].(map[string]any); ok {
					value = union["string"].(string)
				}
				values = append(values, value)
			}
			rows = append(rows, strings.Join(values, "\t"))
		}
	case tabular.SequenceFile:
		r, err := seq.NewReader(strings.NewReader(data), -1)
		must(t, err)
		for record, err := range r.Records() {
			must(t, err)
			rows = append(rows, string(record.Key[1:])+"\t"+string(record.Value[1:]))
		}
	}
	return slices.Sorted(slices.Values(rows))
}

func readAvro(t *testing.T, data string) (names []string, records []map[string]any) {
	r, err := goavro.NewOCFReader(strings.NewReader(data))
	must(t, err)
	var schema struct{ Fields []struct{ Name string } }
	must(t, json.Unmarshal([]byte(r.Codec().Schema()), &schema))
	for _, field := range schema.Fields {
		names = append(names, field.Name)
	}
	for r.Scan() {
		record, err := r.Read()
		must(t, err)
		records = append(records, record.(map[string]any))
	}
	must(t, r.Err())
	return names, records
}

// nestedLoop tries every way of taking one row, or none, from each table.
func nestedLoop(kind tabular.Kind, tables [][][]string) (rows []string) {
	var walk func(key, line string, from int, present []bool)
	walk = func(key, line string, from int, present []bool) {
		if from < len(tables) {
			found := false
			for _, row := range tables[from] {
				if row[0] == key && (from == 0 || !found || kind != tabular.Semi) {
					found = true
					walk(key, line+"\t"+row[1], from+1, append(present, true))
				}
			}
			if !found {
				walk(key, line+"\t", from+1, append(present, false))
			}
			return
		}
		all := !slices.Contains(present, false)
		if kind == tabular.Semi || kind == tabular.Anti {
			line = strings.Join(strings.Split(line, "\t")[:2], "\t")
		}
		if map[tabular.Kind]bool{
			tabular.Inner: all, tabular.Left: present[0], tabular.Right: present[len(present)-1], tabular.Full: true,
			tabular.Semi: all, tabular.Anti: present[0] && !slices.Contains(present[1:], true),
		}[kind] {
			rows = append(rows, line)
		}
	}
	seen := map[string]bool{"": true}
	for i, table := range tables {
		for _, row := range table {
			if row[0] == "" {
				present := make([]bool, len(tables))
				present[i] = true
				walk("", strings.Repeat("\t", i+1)+row[1]+strings.Repeat("\t", len(tables)-1-i), len(tables), present)
			} else if !seen[row[0]] {
				seen[row[0]] = true
				walk(row[0], row[0], 0, nil)
			}
		}
	}
	return slices.Sorted(slices.Values(rows))
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func TestAnyMixEqualsNestedLoop(t *testing.T) {
	formats := []tabular.Format{tabular.CSV, tabular.TSV, tabular.JSONLines, tabular.Avro, tabular.SequenceFile}
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		seeds := uint64(18)
		if runner == "direct" {
			seeds = 240
		}
		for seed := range seeds {
			rng, dir := rand.New(rand.NewPCG(seed, 3)), t.TempDir()
			opts := tabular.Options{
				Kind:   []tabular.Kind{tabular.Inner, tabular.Left, tabular.Right, tabular.Full, tabular.Semi, tabular.Anti}[seed%6],
				Format: pick(rng, formats...), OmitHeader: true, SplitSize: pick[int64](rng, 0, 60),
				Join: join.Options{Strategy: []join.Strategy{join.Shuffle, join.Broadcast, join.Skew}[seed/6%3], HotKeyTuples: 4, MemoryBudget: pick[int64](rng, 0, 300)},
			}
			tables := make([][][]string, 2+rng.IntN(2))
			var in []tabular.Input
			for i := range tables {
				for n := range 1 + rng.IntN(14) {
					key := pick(rng, "", "a", "a", "A", "a,b", `"a"`, "é", "07", "7", " a")
					tables[i] = append(tables[i], []string{key, fmt.Sprint(pick(rng, "", `"`, ",", `\`, " "), n)})
				}
				format := pick(rng, formats...)
				in = append(in, inputs("key", write(t, dir, fmt.Sprint("t", i, ".", format), encode(t, format, tables[i])))...)
			}
			out, _ := run(t, runner, "out."+string(opts.Format), in, opts)
			if d := diff.Diff(nestedLoop(opts.Kind, tables), decode(t, opts.Format, read(t, out))); d != "" {
				t.Errorf("seed %d, %v, %+v: %s", seed, in, opts, d)
			}
		}
	})
}

func TestAvroKeepsItsTypes(t *testing.T) {
	dir := t.TempDir()
	const point = `{"type":"record","name":"Point","fields":[{"name":"x","type":"%s"}]}`
	left := write(t, dir, "left.avro", avroFile(t,
		`{"name":"id","type":"long"},{"name":"at","type":`+fmt.Sprintf(point, "int")+`},{"name":"to","type":"Point"},{"name":"v","type":["int","string"]}`,
		map[string]any{"id": 1, "at": map[string]any{"x": 2}, "to": map[string]any{"x": 3}, "v": goavro.Union("string", "s")}))
	write(t, dir, "right/a.avro", avroFile(t, `{"name":"id","type":"long"},{"name":"v","type":["double","null"]}`,
		map[string]any{"id": 1, "v": goavro.Union("double", 0.5)}))
	write(t, dir, "right/b.avro", avroFile(t, `{"name":"v","type":"null"},{"name":"id","type":"int"}`, map[string]any{"id": 2, "v": nil}))
	in := inputs("id", left, dir+"/right")

	out, _ := run(t, "direct", "out.avro", in, tabular.Options{Kind: tabular.Full, Write: files.WriteOptions{Compression: "gzip"}})
	_, records := readAvro(t, read(t, out))
	want := "[map[at:map[Point:map[x:2]] id:1 left_v:map[string:s] right_v:map[double:0.5] to:map[Point:map[x:3]]] map[at:<nil> id:2 left_v:<nil> right_v:<nil> to:<nil>]]"
	slices.SortFunc(records, func(a, b map[string]any) int { return int(a["id"].(int64) - b["id"].(int64)) })
	if got := fmt.Sprint(records); got != want {
		t.Errorf("got %s", got)
	}

	out, _ = run(t, "direct", "out.csv", in, tabular.Options{})
	expect(t, out, "id|at|to|left.v|right.v", `1|{"x":2}|{"x":3}|s|0.5`)

	clash := write(t, dir, "clash.avro", avroFile(t, `{"name":"id","type":"long"},{"name":"p","type":`+fmt.Sprintf(point, "string")+`}`))
	if _, _, err := try(t, "direct", "out.avro", inputs("id", left, clash), tabular.Options{}); !strings.Contains(fmt.Sprint(err), "cannot share one schema") {
		t.Errorf("two types with one name: got %v", err)
	}
}
