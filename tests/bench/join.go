package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// A joinCase is a pair of inputs to join: customers, each with an id of its own,
// and orders, a tenth of which name no customer.
type joinCase struct {
	name, format      string
	customers, orders int
	zipf              bool
	notes             int  // further columns of each order
	files             int  // among which the orders are divided; 0 for one
	stdout            bool // sheaf writes standard output, which like a peer's file is not synced
}

func init() {
	for _, c := range []joinCase{
		{name: "tsv-uniform", format: "tsv", customers: 1e6, orders: 4e6},
		{name: "tsv-uniform-stdout", format: "tsv", customers: 1e6, orders: 4e6, stdout: true},
		{name: "tsv-zipf", format: "tsv", customers: 1e6, orders: 4e6, zipf: true},
		{name: "csv-uniform", format: "csv", customers: 1e6, orders: 4e6},
		{name: "csv-zipf", format: "csv", customers: 1e6, orders: 4e6, zipf: true},
		{name: "csv-wide", format: "csv", customers: 1e5, orders: 4e5, notes: 50},
		{name: "tsv-small-side", format: "tsv", customers: 1e4, orders: 4e6},
		{name: "tsv-largest-broadcast", format: "tsv", customers: 2e5, orders: 4e6},
		{name: "jsonl-uniform", format: "jsonl", customers: 5e5, orders: 2e6},
		{name: "csv-small-files", format: "csv", customers: 25e4, orders: 1e6, files: 20_000},
	} {
		cases = append(cases, benchCase{"join/command/" + c.name, c.prepare})
	}
}

// customerID scatters the ids, so that no file is in key order.
func customerID(n uint64) string { return "C" + strconv.FormatUint(1e9+n*2654435761%999999937, 10)[1:] }

// orderer returns a source of the customers' numbers in orders.
func orderer(random *rand.Rand, customers int, zipf bool) func() uint64 {
	skewed := rand.NewZipf(random, 1.1, 1, uint64(customers-1))
	return func() uint64 {
		switch {
		case random.IntN(10) == 0:
			return uint64(customers + random.IntN(customers))
		case zipf:
			return skewed.Uint64()
		}
		return uint64(random.IntN(customers))
	}
}

func joinWord(random *rand.Rand) string {
	word := make([]byte, 3+random.IntN(7))
	for i := range word {
		word[i] = byte('a' + random.IntN(26))
	}
	return string(word)
}

// phrase returns two words. In CSV, half of the phrases need quotes.
func (c joinCase) phrase(random *rand.Rand) string {
	a, b := joinWord(random), joinWord(random)
	switch form := random.IntN(4); {
	case c.format != "csv" || form < 2:
		return a + " " + b
	case form == 2:
		return `"` + a + ", " + b + `"`
	}
	return `"` + a + ` ""` + b + `"""`
}

// table writes the rows numbered from first up to end, in the case's format.
// Errors stay in w.
func (c joinCase) table(w *bufio.Writer, header []string, first, end int, row func(i int) []string) {
	separator := map[string]string{"csv": ",", "tsv": "\t", "jsonl": ","}[c.format]
	if c.format != "jsonl" {
		fmt.Fprintln(w, strings.Join(header, separator))
	}
	for i := first; i < end; i++ {
		fields, open, end := row(i), "", "\n"
		if c.format == "jsonl" {
			for j, field := range fields {
				fields[j] = `"` + header[j] + `":"` + field + `"`
			}
			open, end = "{", "}\n"
		}
		_, _ = w.WriteString(open + strings.Join(fields, separator) + end)
	}
}

func (c joinCase) customersFile(e *env) (string, error) {
	return e.input(fmt.Sprintf("join-customers-%d.%s", c.customers, c.format), func(w *bufio.Writer, random *rand.Rand) {
		c.table(w, []string{"id", "name", "city", "since"}, 0, e.size(c.customers), func(i int) []string {
			return []string{customerID(uint64(i)), c.phrase(random), joinWord(random), strconv.Itoa(1990 + random.IntN(35))}
		})
	})
}

// ordersPattern returns the orders' file, or a glob of their files.
func (c joinCase) ordersPattern(e *env) (string, error) {
	write := func(w *bufio.Writer, random *rand.Rand, first, end int) {
		header, next := []string{"id", "number", "item", "total"}, orderer(random, e.size(c.customers), c.zipf)
		for i := range c.notes {
			header = append(header, fmt.Sprint("note", i))
		}
		c.table(w, header, first, end, func(i int) []string {
			total := strconv.Itoa(random.IntN(500)) + "." + strconv.Itoa(100 + random.IntN(100))[1:]
			row := []string{customerID(next()), strconv.Itoa(i), c.phrase(random), total}
			for range c.notes {
				row = append(row, joinWord(random))
			}
			return row
		})
	}
	name := fmt.Sprintf("join-orders-%s.%s", c.name, c.format)
	if c.files == 0 {
		return e.input(name, func(w *bufio.Writer, random *rand.Rand) { write(w, random, 0, e.size(c.orders)) })
	}
	dir, err := e.cached(name, func(dir string) error {
		err := os.Mkdir(dir, 0o777)
		random, rows := rand.New(rand.NewPCG(3, 3)), c.orders/c.files
		for i := 0; i < e.size(c.files) && err == nil; i++ {
			var text bytes.Buffer
			w := bufio.NewWriter(&text)
			write(w, random, i*rows, (i+1)*rows)
			err = errors.Join(w.Flush(), os.WriteFile(filepath.Join(dir, fmt.Sprintf("%06d.%s", i, c.format)), text.Bytes(), 0o666))
		}
		return err
	})
	return filepath.Join(dir, "*."+c.format), err
}

// duckJoin gives DuckDB every option that saves it work: no sniffing of types or
// quotes, and no order to keep.
const duckJoin = `
import duckdb, sys
left, right, format, threads = sys.argv[1:]
read, write = {
    "csv": ("read_csv('%s', all_varchar=true, header=true, delim=',', quote='\"', escape='\"')", "header false"),
    "tsv": ("read_csv('%s', all_varchar=true, header=true, delim='\t', quote='')", "header false, delimiter '\t'"),
    "jsonl": ("read_ndjson('%s')", "format json"),
}[format]
duckdb.sql(f"set threads={threads}; set preserve_insertion_order=false; set enable_progress_bar=false")
duckdb.sql(f"copy (select * from {read % left} a join {read % right} b using (id)) to 'out.{format}' ({write})")
`

func (c joinCase) prepare(e *env) ([]contender, error) {
	customers, err := c.customersFile(e)
	if err != nil {
		return nil, err
	}
	orders, err := c.ordersPattern(e)
	if err != nil {
		return nil, err
	}
	out, threads := "out."+c.format, strconv.Itoa(runtime.GOMAXPROCS(0))
	all := []contender{
		{name: "sheaf join", command: e.sheaf("join", "--key", "id", "--no-output-header", "-o", out, customers, orders), result: e.lines(out)},
		{name: "DuckDB", command: []string{"python3", "-c", duckJoin, customers, orders, c.format, threads}, target: 2, result: e.lines(out), missing: pythonModule("duckdb")},
	}
	if c.stdout {
		all[0].command, all[0].stdout = e.sheaf("join", "--key", "id", "--no-output-header", customers, orders), out
	}
	if c.format != "tsv" {
		return all, nil
	}
	classes := filepath.Join(e.dir, "datajoin")
	return append(all, contender{
		name: "Hadoop DataJoin", target: 20, missing: cmp.Or(installed("mvn"), installed("javac")),
		before:  func() error { return buildDataJoin(e, classes) },
		command: []string{"java", "-cp", classes + ":" + classes + "/*", "TsvJoin", customers, orders, "out", threads},
		result: func() (string, error) {
			// DataJoin knows no headers, and joins them like any other lines.
			return e.linesWithout("out/part-*", "id\tname\tcity\tsince\tnumber\titem\ttotal")
		},
	}), nil
}

// linesWithout is lines, less one line.
func (e *env) linesWithout(glob, line string) (string, error) {
	all, err := e.lines(glob)()
	if err != nil {
		return "", err
	}
	var d, less digest
	less.add([]byte(line))
	_, err = fmt.Sscanf(all, "%d records, sum %x", &d.count, &d.sum)
	return digest{d.count - less.count, d.sum - less.sum}.String(), err
}

// buildDataJoin puts the peer's jars and classes in dir, unless they are there.
func buildDataJoin(e *env, dir string) error {
	if _, err := os.Stat(filepath.Join(dir, "TsvJoin.class")); err == nil {
		return nil
	}
	source := filepath.Join(e.root, "tests", "bench", "datajoin")
	if err := setUp(source, "mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory="+dir); err != nil {
		return err
	}
	return setUp(source, "javac", "-cp", dir+"/*", "-d", dir, "TsvJoin.java")
}
