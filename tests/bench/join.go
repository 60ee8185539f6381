package main

import (
	"bufio"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
)

// A joinCase is a pair of files to join: customers, each with an id of its own,
// and orders, a tenth of which name no customer.
type joinCase struct {
	name, format      string
	customers, orders int
	zipf              bool
	notes             int // further columns of each order
}

func init() {
	for _, c := range []joinCase{
		{"tsv-uniform", "tsv", 1e6, 4e6, false, 0},
		{"tsv-zipf", "tsv", 1e6, 4e6, true, 0},
		{"csv-uniform", "csv", 1e6, 4e6, false, 0},
		{"csv-zipf", "csv", 1e6, 4e6, true, 0},
		{"csv-wide", "csv", 1e5, 4e5, false, 50},
		{"tsv-small-side", "tsv", 1e4, 4e6, false, 0},
		{"jsonl-uniform", "jsonl", 5e5, 2e6, false, 0},
	} {
		cases = append(cases, benchCase{"join/command/" + c.name, c.prepare})
	}
}

// customerID scatters the ids, so that no file is in key order.
func customerID(n uint64) string { return fmt.Sprintf("C%09d", n*2654435761%999999937) }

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

// table writes rows in the case's format. Half of the CSV phrases need quotes.
func (c joinCase) table(w *bufio.Writer, random *rand.Rand, header []string, rows int, row func(i int, phrase string) []string) {
	write := func(fields []string) {
		for i, field := range fields {
			switch {
			case c.format == "jsonl":
				fmt.Fprintf(w, "%c%q:%q", "{,"[min(i, 1)], header[i], field)
			case i > 0:
				fmt.Fprint(w, map[string]string{"csv": ",", "tsv": "\t"}[c.format], field)
			default:
				fmt.Fprint(w, field)
			}
		}
		fmt.Fprintln(w, map[string]string{"jsonl": "}"}[c.format])
	}
	if c.format != "jsonl" {
		write(header)
	}
	for i := range rows {
		form := "%s %s"
		if c.format == "csv" {
			form = []string{form, form, `"%s, %s"`, `"%s ""%s"""`}[random.IntN(4)]
		}
		write(row(i, fmt.Sprintf(form, joinWord(random), joinWord(random))))
	}
}

func (c joinCase) inputs(e *env) (customers, orders string, err error) {
	n := e.size(c.customers)
	customers, err = e.input(fmt.Sprintf("join-customers-%d.%s", c.customers, c.format), func(w *bufio.Writer, random *rand.Rand) {
		c.table(w, random, []string{"id", "name", "city", "since"}, n, func(i int, phrase string) []string {
			return []string{customerID(uint64(i)), phrase, joinWord(random), strconv.Itoa(1990 + random.IntN(35))}
		})
	})
	if err != nil {
		return "", "", err
	}
	orders, err = e.input(fmt.Sprintf("join-orders-%s.%s", c.name, c.format), func(w *bufio.Writer, random *rand.Rand) {
		header, next := []string{"id", "number", "item", "total"}, orderer(random, n, c.zipf)
		for i := range c.notes {
			header = append(header, fmt.Sprint("note", i))
		}
		c.table(w, random, header, e.size(c.orders), func(i int, phrase string) []string {
			row := []string{customerID(next()), strconv.Itoa(i), phrase, fmt.Sprintf("%.2f", 500*random.Float64())}
			for range c.notes {
				row = append(row, joinWord(random))
			}
			return row
		})
	})
	return customers, orders, err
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
	customers, orders, err := c.inputs(e)
	if err != nil {
		return nil, err
	}
	out, threads := "out."+c.format, strconv.Itoa(runtime.GOMAXPROCS(0))
	all := []contender{
		{name: "sheaf join", command: e.sheaf("join", "--key", "id", "--no-output-header", "-o", out, customers, orders), result: e.lines(out)},
		{name: "DuckDB", command: []string{"python3", "-c", duckJoin, customers, orders, c.format, threads}, target: 2, result: e.lines(out), missing: pythonModule("duckdb")},
	}
	if c.format != "tsv" {
		return all, nil
	}
	classes, missing := e.dataJoin()
	return append(all, contender{
		name: "Hadoop DataJoin", target: 20, missing: missing,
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

// dataJoin returns a folder with the peer's jars and classes.
func (e *env) dataJoin() (string, error) {
	dir, source := filepath.Join(e.dir, "datajoin"), filepath.Join(e.root, "tests", "bench", "datajoin")
	if _, err := os.Stat(filepath.Join(dir, "TsvJoin.class")); err == nil {
		return dir, nil
	}
	if err := cmp.Or(installed("mvn"), installed("javac")); err != nil {
		return "", err
	}
	if err := setUp(source, "mvn", "-q", "-B", "dependency:copy-dependencies", "-DoutputDirectory="+dir); err != nil {
		return "", err
	}
	return dir, setUp(source, "javac", "-cp", dir+"/*", "-d", dir, "TsvJoin.java")
}
