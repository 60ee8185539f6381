package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testkit/hbasetest"
)

// exampleShell has the files and tables that the examples in the help and the README name.
func exampleShell(t *testing.T) *shell {
	sh := newShell(t)
	if err := os.CopyFS(sh.path("examples"), os.DirFS(checkout+"/examples")); err != nil {
		t.Fatal(err)
	}
	const triple = "<http://example.org/ann> <http://example.org/saw> \"a fox\" .\n"
	for name, text := range map[string]string{
		"data.nt": triple, "data.ttl": triple, "dumps/plain.nt": triple,
		"customers.csv": "id,name\n1,Ann\n", "orders.csv": "id,item\n1,oats\n", "orders/1.tsv.gz": "customer_id\titem\n1\toats\n",
		"rain.csv": "plot,year,mm\np,1,2\n", "soil.csv": "plot,year,kind\np,1,clay\n", "yield.csv": "plot,year,t\np,1,3\n",
		"all.tsv": "1\n2\n", "done.tsv": "1\n",
	} {
		sh.write(name, text)
	}
	sh.ok("rdf", "convert", "data.ttl", "-o", "dumps/packed.ttl.bz2")
	sh.ok("run", "households")
	sh.ok("gather", "--gatherer=family-size", "--reducer=int-sum", "--input=default/households", "--output=format=seq file=counts nsplits=1")
	sh.ok("kiji", "create-table", "--table", "default/people", "--layout", "examples/kiji/layout.json")
	sh.ok("rya", "load", "--index", "freetext,temporal,entity", "data.nt")
	sh.ok("table", "copy", "--to", "local:other")
	sh.writeHBaseExport("exports/users", []hbasetest.Cell{{Row: []byte("r"), Family: []byte("f"), Kind: hbasetest.Put}})
	return sh
}

// leafHelps returns the help of each command that has none below it.
func leafHelps(sh *shell, path ...string) map[string]string {
	help := sh.ok(append(path, "--help")...).stdout
	_, list, isGroup := strings.Cut(help, "Available Commands:\n")
	if !isGroup {
		return map[string]string{strings.Join(path, " "): help}
	}
	helps := map[string]string{}
	list, _, _ = strings.Cut(list, "\n\n")
	for line := range strings.Lines(list) {
		if name := strings.Fields(line)[0]; name != "help" && name != "completion" {
			for leaf, help := range leafHelps(sh, append(slices.Clone(path), name)...) {
				helps[leaf] = help
			}
		}
	}
	return helps
}

func TestEveryCommandHasAWorkingExample(t *testing.T) {
	needsAServer := regexp.MustCompile(`(bigtable|hdfs|gs|s3)://`).MatchString
	fixture := exampleShell(t)
	for command, help := range leafHelps(fixture) {
		t.Run(command, func(t *testing.T) {
			sh := fixture.clone(t)
			if command == "kiji create-table" {
				sh.ok("kiji", "drop-table", "--table", "default/people")
			}
			_, examples, _ := strings.Cut(help, "Examples:\n")
			ran := 0
			for _, args := range sheafCommands(t, examples) {
				if needsAServer(fmt.Sprint(args)) {
					continue
				}
				if to := slices.Index(args, ">"); to >= 0 {
					sh.write(args[to+1], sh.ok(args[:to]...).stdout)
				} else {
					sh.ok(args...)
				}
				ran++
			}
			if ran == 0 {
				t.Errorf("no example can be run:\n%s", help)
			}
		})
	}
}
