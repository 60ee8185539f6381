package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/io/kiji/layout"
	_ "github.com/sheaf/sheaf/io/table/local" // the store of every case
)

const (
	kijiBenchURI = "kiji://.env/default/bench"
	kijiWorkDir  = "local:store" // within a contender's working folder
)

// A kijiShape is a kind of table, with its rows as JSON Lines.
type kijiShape struct {
	name     string
	rows     int
	families string
	row      func(w *bufio.Writer, random *rand.Rand)
}

func kijiCells(schema string) string {
	return fmt.Sprintf(`{type:'AVRO', storage:'UID', avro_validation_policy:'NONE', default_reader:{json:'%s'}}`, schema)
}

var kijiNarrow = kijiShape{
	name: "households", rows: 1_000_000,
	families: `{name:'info', columns:[{name:'zip_code', column_schema:` + kijiCells(`"int"`) + `}]}, {name:'members', map_schema:` + kijiCells(`"string"`) + `}`,
	row: func(w *bufio.Writer, random *rand.Rand) {
		fmt.Fprintf(w, `"info":{"zip_code":%d},"members":{"head":"adult"`, 10000+random.IntN(30000))
		for i := range random.IntN(5) {
			fmt.Fprintf(w, `,"person%d":%q`, i, []string{"adult", "child"}[random.IntN(2)])
		}
	},
}

const kijiWideColumns = 200

var kijiWide = kijiShape{
	name: "wide-records", rows: 20_000,
	families: func() string {
		const reading = `{"type":"record","name":"Reading","fields":[{"name":"unit","type":"string"},{"name":"count","type":"long"},{"name":"mean","type":"double"}]}`
		columns := make([]string, kijiWideColumns)
		for i := range columns {
			columns[i] = fmt.Sprintf(`{name:'c%d', column_schema:%s}`, i, kijiCells(reading))
		}
		return `{name:'data', columns:[` + strings.Join(columns, ",") + `]}`
	}(),
	row: func(w *bufio.Writer, random *rand.Rand) {
		before := `"data":{`
		for i := range kijiWideColumns {
			fmt.Fprintf(w, `%s"c%d":{"unit":"u%d","count":%d,"mean":%d.5}`, before, i, random.IntN(50), random.IntN(100000), random.IntN(1000))
			before = ","
		}
	},
}

func (shape kijiShape) input(e *env) (string, error) {
	return e.input("kiji-"+shape.name+".jsonl", func(w *bufio.Writer, random *rand.Rand) {
		for i := range e.size(shape.rows) {
			fmt.Fprintf(w, `{"@id":["h%d"],`, i)
			shape.row(w, random)
			fmt.Fprintln(w, "}}")
		}
	})
}

func (shape kijiShape) create(dir string) error {
	desc, err := layout.Parse(shape.name, fmt.Appendf(nil, `{name:'bench', version:'layout-1.5', keys_format:{encoding:'FORMATTED', components:[{name:'id', type:'STRING'}]},
		locality_groups:[{name:'main', in_memory:false, max_versions:1, ttl_seconds:2147483647, compression_type:'NONE', families:[%s]}]}`, shape.families))
	if err != nil {
		return err
	}
	t, err := kiji.Create(context.Background(), "local:"+dir, kijiBenchURI, desc)
	if err != nil {
		return err
	}
	return t.Close()
}

// loaded returns the URL of a store that holds a file's rows.
func (shape kijiShape) loaded(e *env, name, input string) (string, error) {
	dir, err := e.cached("kiji-"+name+".store", func(dir string) error {
		return errors.Join(shape.create(dir), setUp(e.root, e.sheaf("kiji", "import", "--store", "local:"+dir, "--table", kijiBenchURI, input)...))
	})
	return "local:" + dir, err
}

// filling returns a contender that fills an empty table.
func (shape kijiShape) filling(e *env, name string, target float64, command []string) contender {
	return contender{
		name: name, command: command, target: target,
		before: func() error { return shape.create(e.output("store")) },
		result: func() (string, error) {
			if err := setUp(e.work, e.sheaf("kiji", "scan", "--store", kijiWorkDir, kijiBenchURI, "-o", "rows.jsonl")...); err != nil {
				return "", err
			}
			return e.lines("rows.jsonl")()
		},
	}
}

// kijiRows digests JSON Lines whatever the order of each line's members.
func kijiRows(path string) func() (string, error) {
	return func() (string, error) {
		text, err := os.ReadFile(path)
		var d digest
		for line := range bytes.Lines(text) {
			var sum uint64
			for member := range bytes.FieldsFuncSeq(line, func(r rune) bool { return r == ',' || r == '{' || r == '}' }) {
				sum += xxh3.Hash(member)
			}
			d.add(strconv.AppendUint(nil, sum, 16))
		}
		return d.String(), err
	}
}

const kijiPlain = "Go with encoding/json and goavro"

func (shape kijiShape) importCase(e *env) ([]contender, error) {
	input, err := shape.input(e)
	return []contender{
		shape.filling(e, "sheaf", 0, e.sheaf("kiji", "import", "--store", kijiWorkDir, "--table", kijiBenchURI, input)),
		shape.filling(e, kijiPlain, 2, e.child("kiji-plain-import", kijiWorkDir, input)),
	}, err
}

func (shape kijiShape) scanCase(e *env) ([]contender, error) {
	input, err := shape.input(e)
	if err != nil {
		return nil, err
	}
	store, err := shape.loaded(e, shape.name, input)
	rows := kijiRows(e.output("rows.jsonl"))
	return []contender{
		{name: "sheaf", command: e.sheaf("kiji", "scan", "--store", store, kijiBenchURI), stdout: "rows.jsonl", result: rows},
		{name: kijiPlain, command: e.child("kiji-plain-scan", store), stdout: "rows.jsonl", result: rows, target: 2},
		{name: "bare scan", command: e.child("kiji-bare-scan", store), stdout: "count"},
	}, err
}

// kijiCSVCase sets a CSV import beside the same rows as JSON Lines.
func kijiCSVCase(e *env) ([]contender, error) {
	generate := func(name, header, format string) (string, error) {
		return e.input(name, func(w *bufio.Writer, _ *rand.Rand) {
			fmt.Fprint(w, header)
			for i := range e.size(kijiNarrow.rows) {
				fmt.Fprintf(w, format, i, 10000+i*7%30000, i%977)
			}
		})
	}
	csv, err1 := generate("kiji-heads.csv", "id,zip,head\n", "h%d,%d,\"Smith, %d\"\n")
	jsonl, err2 := generate("kiji-heads.jsonl", "", `{"@id":["h%d"],"info":{"zip_code":%d},"members":{"head":"Smith, %d"}}`+"\n")
	descriptor, err3 := e.input("kiji-heads.descriptor.json", func(w *bufio.Writer, _ *rand.Rand) {
		fmt.Fprint(w, `{name:'bench', version:'import-1.0', entityIdSource:'id', families:[
			{name:'info', columns:[{name:'zip_code', source:'zip'}]}, {name:'members', columns:[{name:'head', source:'head'}]}]}`)
	})
	return []contender{
		kijiNarrow.filling(e, "sheaf", 0, e.sheaf("kiji", "import", "--store", kijiWorkDir, "--table", kijiBenchURI, "--descriptor", descriptor, csv)),
		kijiNarrow.filling(e, kijiPlain, 2, e.child("kiji-plain-import", kijiWorkDir, jsonl)),
	}, errors.Join(err1, err2, err3)
}

// kijiCopyCase copies a table through each form of the library's read and write.
func kijiCopyCase(e *env) ([]contender, error) {
	input, err := kijiNarrow.input(e)
	if err != nil {
		return nil, err
	}
	store, err := kijiNarrow.loaded(e, kijiNarrow.name, input)
	return []contender{
		kijiNarrow.filling(e, "sheaf", 0, e.child("kiji-copy", store, kijiWorkDir, "batch", "direct")),
		kijiNarrow.filling(e, "sheaf, plain form", 0, e.child("kiji-copy", store, kijiWorkDir, "plain", "direct")),
		{name: "bare scan", command: e.child("kiji-bare-scan", store), stdout: "count"},
	}, err
}

// kijiPagingCase walks one very wide row; its peak memory is the figure to watch.
func kijiPagingCase(e *env) ([]contender, error) {
	input, err := e.input("kiji-one-row.jsonl", func(w *bufio.Writer, _ *rand.Rand) {
		for i := range e.size(5_000_000) {
			fmt.Fprintf(w, `{"@id":["one"],"members":{"person%08d":"adult"}}`+"\n", i)
		}
	})
	if err != nil {
		return nil, err
	}
	store, err := kijiNarrow.loaded(e, "one-row", input)
	return []contender{
		{name: "sheaf", command: e.child("kiji-page", store), stdout: "count", result: e.lines("count")},
		{name: "bare scan", command: e.child("kiji-bare-scan", store), stdout: "count", result: e.lines("count")},
	}, err
}

func init() {
	for _, shape := range []kijiShape{kijiNarrow, kijiWide} {
		cases = append(cases, benchCase{"kiji/import/" + shape.name, shape.importCase}, benchCase{"kiji/scan/" + shape.name, shape.scanCase})
	}
	cases = append(cases, benchCase{"kiji/import/csv", kijiCSVCase}, benchCase{"kiji/library/copy", kijiCopyCase}, benchCase{"kiji/library/paging", kijiPagingCase})
}
