package remote

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/io/table/tabletest"
)

// A command is a job. In its line, $in is the folder of inputs, $out a path of
// its own, and $store the store, which holds what the commands before it wrote.
type command struct {
	name, line string
	// outputs are the files to compare, as suffixes of $out.
	outputs string
	// With -short, a command that is not brief runs on the direct runner only.
	brief bool
}

const joined = " --key id --split-size 64KiB ${in}orders.csv ${in}customers.csv --output $out.csv"

var commands = []command{
	{"KijiImport", "kiji import --store $store --table default/homes --split-size 64KiB ${in}households.jsonl", "", false},
	{"KijiScan", "kiji scan --store $store default/homes --output $out.jsonl", ".jsonl", false},
	{"Gather", "gather --store $store --gatherer family-size --reducer int-sum --input default/homes --output $out.tsv", ".tsv", true},
	{"JoinShuffle", "join --strategy shuffle --kind full" + joined, ".csv", true},
	{"JoinBroadcast", "join --strategy broadcast --kind left" + joined, ".csv", true},
	{"JoinSkew", "join --strategy skew" + joined, ".csv", true},
	{"JoinAuto", "join --kind anti" + joined, ".csv", false},
	{"Convert", "rdf convert --split-size 64KiB ${in}dirty.nq ${in}small.ttl --rejects $out.jsonl --compress gzip --output $out.parts", ".parts .jsonl", true},
	{"Count", "rdf count --split-size 64KiB ${in}clean.nq --output $out.tsv", ".tsv", false},
	{"RyaLoad", "rya load --store $store --index freetext --split-size 64KiB ${in}clean.nq", "", true},
	{"RyaExport", "rya export --store $store --output $out.nq", ".nq", true},
	{"RyaVerify", "rya verify --store $store --output $out.txt", "", false},
	{"Households", "run households --store $store --households ${in}households.jsonl --places ${in}places.csv --output $out.nt", ".nt", false},
}

// CheckCommands runs each command on the direct runner and again with a runner's
// flags, each on its own Bigtable emulator, and demands equal output and counters.
func CheckCommands(t *testing.T, flags ...string) {
	in := writeInputs(t)
	stores := [2]string{tabletest.Bigtable(t), tabletest.Bigtable(t)}
	layout := string(Read(t, "../../pipelines/households/layout.json"))
	layout = Write(t, filepath.Join(t.TempDir(), "layout.json"), strings.ReplaceAll(layout, "households", "homes"))
	for _, store := range stores {
		Expect(t, []string{"kiji", "create-table", "--store", store, "--table", "default/homes", "--layout", layout}, 0)
	}
	for _, c := range commands {
		t.Run(c.name, func(t *testing.T) {
			want := c.run(t, in, stores[0], nil)
			if testing.Short() && !c.brief {
				c.run(t, in, stores[1], nil)
				t.Skip("not in the short form")
			}
			if diff := cmp.Diff(want, c.run(t, in, stores[1], flags)); diff != "" {
				t.Errorf("(-direct +remote):\n%.3000s", diff)
			}
		})
	}
}

type results struct {
	Counters map[string]int64
	Lines    [][]string
}

func (c command) run(t *testing.T, in, store string, flags []string) (r results) {
	out := NewRoot() + "out"
	line := os.Expand(c.line, func(name string) string { return map[string]string{"in": in, "out": out, "store": store}[name] })
	r.Counters = Counters(t, slices.Concat(strings.Fields(line), flags)...)
	if len(r.Counters) == 0 {
		t.Error("the job has no counters")
	}
	for suffix := range strings.FieldsSeq(c.outputs) {
		lines := Lines(t, out+suffix)
		if len(lines) == 0 {
			t.Errorf("%s is empty", suffix)
		}
		r.Lines = append(r.Lines, lines)
	}
	return r
}

// writeInputs returns a folder of seeded files, each of several splits.
func writeInputs(t *testing.T) string {
	root, random := NewRoot(), rand.New(rand.NewPCG(8, 8))
	write := func(name, header string, count int, line func(i int) string) {
		text := []string{header}
		for i := range count {
			text = append(text, line(i), "\n")
		}
		Write(t, root+name, strings.Join(text, ""))
	}
	write("households.jsonl", "", 3000, func(i int) string {
		info := fmt.Sprintf(`"info":{"zip_code":%d},`, random.IntN(200))
		if i%50 == 0 {
			info = ""
		}
		return fmt.Sprintf(`{"@id":["h%d"],%s"members":{"ann":"adult","n%d":"child"}}`, i, info, i)
	})
	write("places.csv", "zip_code,name\n", 150, func(i int) string { return fmt.Sprintf("%d,Town %d", i, i) })
	write("customers.csv", "id,name\n", 5000, func(i int) string { return fmt.Sprintf(`%d,"Name, %d"`, i, i) })
	// Nearly a third of the orders share one key, and some have no customer.
	write("orders.csv", "order,id\n", 40_000, func(i int) string { return fmt.Sprintf("%d,%d", i, max(0, random.IntN(8000)-2400)) })
	quad := func(i int) string {
		return fmt.Sprintf(`<urn:s%d> <urn:p%d> "word%d zürich" <urn:g%d> .`, i/4, i%4, random.IntN(100), i%3)
	}
	write("clean.nq", "_:a <urn:knows> _:b .\n", 4000, quad)
	write("dirty.nq", "", 8000, func(i int) string {
		if i%3000 == 2999 {
			return "not a statement"
		}
		return quad(i)
	})
	Write(t, root+"small.ttl", "@prefix : <urn:> .\n:ann :knows [ :name \"Bo\" ] .\n")
	return root
}

// CheckFailure demands that a worker's error reaches the user as it is, and that
// the job leaves no output.
func CheckFailure(t *testing.T, flags ...string) {
	root := NewRoot()
	input := Write(t, root+"in.nt", "<urn:s> <urn:p> <urn:o> .\nnot a statement\n")
	Expect(t, slices.Concat([]string{"rdf", "convert", input, "--output", root + "out"}, flags), 1, "sheaf: "+input+":2")
	if Exists(t, root+"out") {
		t.Error("the failed job left output")
	}
}
