package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/io/table/tabletest"
)

const peopleTable = "kiji://.env/default/people"

func kijiExample(t *testing.T, name string) string {
	path, err := filepath.Abs(filepath.Join("..", "..", "examples", "kiji", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func (sh *shell) prints(want string, args ...string) {
	sh.t.Helper()
	if got := sh.ok(args...); !slices.Equal(got.lines(), sortedLines(want)) {
		sh.t.Errorf("sheaf %s printed\n%swant\n%s", strings.Join(args, " "), got.stdout, want)
	}
}

func TestKijiCommands(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		sh := newShell(t)
		sh.env = append(sh.env, "SHEAF_STORE="+url)
		sh.ok("kiji", "create-table", "--table", peopleTable, "--layout", kijiExample(t, "layout.json"))
		sh.prints("kiji://.env/default/", "kiji", "ls")
		sh.prints(peopleTable+"/", "kiji", "ls", "default")

		sh.ok("kiji", "import", "--table", peopleTable, "--timestamp", "10", kijiExample(t, "people.jsonl"))
		sh.ok("kiji", "import", "--table", peopleTable, "--runner", "prism", "--descriptor", kijiExample(t, "import.json"), kijiExample(t, "people.csv"))
		sh.write("later.jsonl", `{"@id":"ann","@timestamp":20,"info":{"age":42}}`)
		sh.ok("kiji", "import", "--table", peopleTable, "later.jsonl")
		sh.prints(`{"@id":["ann"],"info":{"age":42}}
{"@id":["bob"],"info":{"age":null}}
{"@id":["cy"],"info":{"age":29}}`, "kiji", "scan", peopleTable+"/info:age")
		sh.prints(`{"@id":["ann"],"info":{"age":{"@versions":[{"timestamp":20,"value":42},{"timestamp":10,"value":41}]}}}`,
			"kiji", "scan", peopleTable+"/info:age", "--entity-id", "['ann']", "--max-versions", "all")
		sh.prints(`{"@id":["ann"],"info":{"name":"Ann Ames","age":41,"address":{"city":"Oakland","zip":94607}},"visits":{"home":12,"shop":3}}
{"@id":["bob"],"info":{"name":"Bob Burr","age":null},"visits":{"home":1}}`, "kiji", "scan", peopleTable, "--timestamp", "..20")

		sh.write("next.json", strings.Replace(sh.ok("kiji", "ls", peopleTable).stdout, `"name": "age"`, `"name": "years", "renamed_from": "age"`, 1))
		sh.ok("kiji", "update-layout", "--table", peopleTable, "--layout", "next.json")
		sh.prints(`{"@id":["cy"],"info":{"years":29}}`, "kiji", "scan", peopleTable+"/info:years", "--entity-id", "'cy'")
		sh.fails(1, "next.json:1: reference_layout", "kiji", "update-layout", "--table", peopleTable, "--layout", "next.json")

		sh.ok("kiji", "drop-table", "--table", peopleTable)
		sh.prints("", "kiji", "ls", "default")
	})
}

func TestKijiMistakes(t *testing.T) {
	sh := newShell(t)
	create := []string{"kiji", "create-table", "--table", peopleTable, "--layout", kijiExample(t, "layout.json")}
	sh.ok(create...)
	sh.fails(1, "already exists", create...)
	sh.write("bad.json", "{name: 'bad',\n version: 'layout-2.0', keys_format: {encoding: 'RAW'}}")
	sh.fails(1, "bad.json:2: version: ", "kiji", "create-table", "--table", "default/bad", "--layout", "bad.json")
	sh.fails(1, "(Kiji instances: default)", "kiji", "scan", "kiji://.env/prod/people")
	sh.fails(1, "(tables: people)", "kiji", "scan", "default/peple")
	sh.fails(1, "it has name, age, address", "kiji", "scan", peopleTable+"/info:nome")
	sh.fails(2, "is not a Kiji URI", "kiji", "scan", "hbase://x/y/z")
	sh.fails(2, "--max-versions", "kiji", "scan", peopleTable, "--max-versions", "0")
	sh.fails(2, "MIN less than MAX", "kiji", "scan", peopleTable, "--timestamp", "5..5")
	sh.fails(2, `"table" not set`, "kiji", "import", "rows.jsonl")
	sh.fails(2, "no columns", "kiji", "drop-table", "--table", peopleTable+"/info")

	sh.write("rows.jsonl", `{"@id":["a"],"info":{"age":1}}`+"\n"+`{"@id":["b"],"info":{"age":"old"}}`+"\n")
	sh.fails(1, `rows.jsonl:2: info:age: expected null or int, found the string "old"`, "kiji", "import", "--table", peopleTable, "rows.jsonl")
	sh.ok("kiji", "import", "--table", peopleTable, "--rejects", "bad.jsonl", "rows.jsonl")
	sh.prints(`{"@id":["a"],"info":{"age":1}}`, "kiji", "scan", peopleTable)
	if rejects := sh.read("bad.jsonl"); !strings.Contains(rejects, `"line":2`) {
		t.Errorf("the rejects are %s", rejects)
	}
}

func TestImportDoesNotReplaceItsDescriptor(t *testing.T) {
	sh := newShell(t)
	sh.ok("kiji", "create-table", "--table", peopleTable, "--layout", kijiExample(t, "layout.json"))
	sh.write("import.json", `{name: "people", entityIdSource: "user", version: "import-1.0",
		families: [{name: "info", columns: [{name: "age", source: "age"}]}]}`)
	sh.fails(1, "import.json is an input", "kiji", "import", "--table", peopleTable, "--descriptor", "import.json",
		"--rejects", "import.json", "--overwrite", kijiExample(t, "people.csv"))
}
