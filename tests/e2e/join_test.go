package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestJoinAwkwardFiles(t *testing.T) {
	sh := newShell(t)
	for i, rows := range []string{"007,oats\n,rye\n", "7,flax\n007,hemp\n"} {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		fmt.Fprint(w, "id,crop\n", rows)
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		sh.write(fmt.Sprintf("crops/part-%d.csv.gz", i), packed.String())
	}
	sh.write("sheds.csv", "\ufeffSheds;\r\n;\r\nShed;Plot ID\r\n\"north; old\";007\r\n")
	sh.write("rain.tsv", "007\t12\n8\t3\n")
	want := []string{",rye,,", "007,hemp,north; old,12", "007,oats,north; old,12", "7,flax,,", "8,,,3", "id,crop,Shed,2"}
	for _, runner := range []string{"direct", "prism"} {
		o := sh.ok("join", "--runner", runner, "--key", "id=plot_id=1", "--no-header=3", "--kind", "full", "crops", "sheds.csv", "rain.tsv")
		summary := strings.Join(strings.Fields(o.stderr), " ")
		if !slices.Equal(o.lines(), want) || !strings.Contains(summary, "EMPTY_KEYS:crops 1") || !strings.Contains(summary, "UNMATCHED:rain.tsv 1") {
			t.Errorf("%s: got\n%s%s", runner, o.stdout, o.stderr)
		}
	}
}

func TestJoinMistakes(t *testing.T) {
	sh := newShell(t)
	sh.write("a.csv", "id,x\n1,2\n1,3\n")
	for want, args := range map[string]string{
		"two or more inputs":         "--key id a.csv",
		"--key is required":          "a.csv a.csv",
		`unknown kind "outer"`:       "--key id --kind outer a.csv a.csv",
		`unknown strategy "sort"`:    "--key id --strategy sort a.csv a.csv",
		`unknown format "xls"`:       "--key id --to xls a.csv a.csv",
		"has 3 values for 2 inputs":  "--key a=b=c a.csv a.csv",
		"is not one ASCII character": "--key id --separator ab a.csv a.csv",
	} {
		sh.fails(2, want, append([]string{"join"}, strings.Fields(args)...)...)
	}
	sh.fails(1, `a.csv:1: no column "key"; the columns are "id", "x"`, "join", "--key", "key", "a.csv", "a.csv")
	sh.fails(1, `key "1" has 4 values`, "join", "--key", "id", "--max-per-key", "3", "-o", "out.csv", "a.csv", "a.csv")
	sh.fails(1, "is an input", "join", "--key", "id", "--overwrite", "-o", "a.csv", "a.csv", "a.csv")
	if sh.exists("out.csv") {
		t.Error("a failed join left output")
	}
}

func TestJoinTooLargeForMemory(t *testing.T) {
	sh := newShell(t)
	rows := strings.Repeat("1,"+strings.Repeat("x", 1021)+"\n", 1<<10)
	sh.write("big.csv", "id,x\n"+strings.Repeat(rows, 30))
	// The size of a compressed file does not tell, so that join is stopped as it runs.
	sh.write("one.csv", "id\n1\n")
	sh.ok("join", "--key", "id", "--kind", "semi", "-o", "big.csv.zst", "big.csv", "one.csv")
	sh.env = append(sh.env, "GOMEMLIMIT=64MiB")
	for _, name := range []string{"big.csv", "big.csv.zst"} {
		sh.fails(1, "run it with --runner dataflow, flink or spark", "join", "--key", "id", "--max-per-key", "1", "-o", "out.csv", name, name, name, name)
	}
}

func TestBroadcastJoinStreamsItsLargeInput(t *testing.T) {
	sh := newShell(t)
	sh.write("big.csv", "id,x\n"+strings.Repeat("1,"+strings.Repeat("x", 1021)+"\n", 80<<10)+"2,rye\n")
	sh.write("small.csv", "id,y\n2,oats\n")
	sh.env = append(sh.env, "GOMEMLIMIT=64MiB")
	if o := sh.ok("join", "--key", "id", "small.csv", "big.csv"); o.stdout != "id,y,x\n2,oats,rye\n" {
		t.Errorf("got %q", o.stdout)
	}
}
