package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testkit/rfiletest"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

const (
	ryaAge    = `<urn:x:ann> <urn:x:age> "+041"^^<http://www.w3.org/2001/XMLSchema#integer> .`
	ryaBorn   = `<urn:x:ann> <urn:x:born> "1985-03-01T09:00:00+02:00"^^<http://www.w3.org/2001/XMLSchema#dateTime> .`
	ryaKnows  = `<urn:x:bob> <urn:x:knows> <urn:x:ann> <urn:x:g> .`
	ryaNote   = `<urn:x:bob> <urn:x:note> "Keeps foxes"@en .`
	ryaStay   = `<urn:x:bob> <urn:x:stay> "[2001-01-01,2002-01-01]" .`
	ryaSecret = `<urn:x:eve> <urn:x:note> "Hunts foxes" <urn:x:files> .`
)

var ryaPeople = []string{ryaAge, ryaBorn, ryaKnows, ryaNote, ryaStay}

// rya checks the lines that a rya command prints, in any order.
func (sh *shell) rya(command string, want ...string) {
	sh.t.Helper()
	got := sh.ok(append([]string{"rya"}, strings.Fields(command)...)...).lines()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), got); diff != "" {
		sh.t.Errorf("sheaf rya %s:\n%.2000s", command, diff)
	}
}

func newRyaShell(t *testing.T) *shell {
	sh := newShell(t)
	sh.write("people.nq", strings.Join(ryaPeople, "\n"))
	sh.write("secret.nt", strings.Replace(ryaSecret, " <urn:x:files>", "", 1))
	return sh
}

func TestRyaCommands(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		sh := newRyaShell(t)
		sh.env = append(sh.env, "SHEAF_STORE="+url)
		sh.rya("load --hash-prefix --index freetext people.nq")
		sh.rya("load --visibility hr&eu --graph urn:x:files secret.nt")
		sh.fails(1, "has no temporal index", "rya", "search", "--before", "2000")
		sh.rya("index --index temporal,entity")

		sh.rya("export", ryaPeople...)
		sh.rya("export --auths hr,eu --graph urn:x:files --graph <urn:x:g> --layout OSP", ryaSecret, ryaKnows)
		sh.rya("export --subject urn:x:bob --graph default", ryaNote, ryaStay)
		sh.rya(`export --object-min "40"^^<http://www.w3.org/2001/XMLSchema#integer>`, ryaAge)
		sh.rya(`export --object-max "50"^^xsd:integer --ttl 30d`, ryaAge)
		sh.fails(2, `"50"^^xsd:integer`, "rya", "export", "--object-max", "50")
		sh.rya("search fox*", ryaNote)
		sh.rya("search --auths eu --auths hr *xes not keeps", ryaSecret)
		sh.rya("search --at 1985-03-01T07:00Z", ryaBorn)
		sh.rya("search --after 1985 --before 1986", ryaBorn)
		sh.rya("search --interval 2001,2002", ryaStay)
		sh.rya("search --entity urn:x:ann", ryaAge, ryaBorn, ryaKnows)
		sh.rya("count --by subject,graph", "subject\t<urn:x:ann>\t2", "subject\t<urn:x:bob>\t3", "graph\tdefault\t4", "graph\t<urn:x:g>\t1")
		sh.rya("verify")
	})
}

func TestRyaExportEqualsInput(t *testing.T) {
	sh := newShell(t)
	for i, name := range []string{"row-key-clashes.nq", "lexical-forms.nt", "long-literal.nt"} {
		path, _ := filepath.Abs(filepath.Join("../../io/rdf/rya/testdata", name))
		prefix := fmt.Sprint("t", i)
		sh.ok("rya", "load", "--prefix", prefix, path)
		want := sh.ok("rdf", "convert", path).lines()
		for _, layout := range []string{"spo", "po", "osp"} {
			sh.rya("export --prefix "+prefix+" --layout "+layout, want...)
		}
	}
}

func TestRyaProperties(t *testing.T) {
	sh := newRyaShell(t)
	sh.write("rya.xml", `<configuration><property><name>rdf.tablePrefix</name><value>my_</value></property>
		<property><name>ac.auth</name><value>hr</value></property></configuration>`)
	sh.rya("load -conf rya.xml -Dac.cv=hr -Drdf.graph=urn:x:files -Dsc.use_freetext=true -Dinput=secret.nt")
	sh.rya("search -conf rya.xml foxes", ryaSecret)
	sh.rya("export -conf rya.xml --auths eu")
	sh.fails(1, "prefixes: my_", "rya", "export", "--conf", "rya.xml", "--prefix", "other_")
	sh.fails(2, "ac.zk: sheaf does not connect to Accumulo", "rya", "export", "-Dac.zk=zoo:2181")
}

func TestRyaMistakes(t *testing.T) {
	sh := newRyaShell(t)
	for command, want := range map[string]string{
		"load":                                     "at least one FILE",
		"load --visibility a&b|c people.nq":        "cannot be mixed",
		"load --visibility= people.nq":             "empty",
		"load --index geo people.nq":               "use freetext, temporal or entity",
		"export --subject foaf:name":               "write an IRI as <...>",
		"export --subject urn:a:a --subject urn:b": "only once",
		`export --predicate "a"`:                   "must be an IRI",
		"search":                                   "ask one query",
		"search fox AND":                           "a word is missing",
		"search --at 01/02/2024":                   "is not a time",
		"count --by object":                        "cannot count by",
	} {
		sh.fails(2, want, append([]string{"rya"}, strings.Fields(command)...)...)
	}
	sh.fails(1, "does not exist", "rya", "export")
	sh.write("wide.nq", ryaAge+"\n<urn:x:a> <urn:x:b> <urn:x:c> <urn:x:"+strings.Repeat("g", table.MaxQualifier)+"> .\n")
	sh.fails(1, "wide.nq:2: the graph", "rya", "load", "wide.nq")
	sh.ok("rya", "load", "--rejects", "bad.jsonl", "wide.nq")
	if sh.rya("export", ryaAge); !strings.Contains(sh.read("bad.jsonl"), `"line":2`) {
		t.Errorf("rejects: %.200s", sh.read("bad.jsonl"))
	}
}

func TestRyaFromHadoopAndAccumulo(t *testing.T) {
	sh := newShell(t)
	sh.write("export/A1.rf", string(rfiletest.File(rfiletest.Entry{
		Row: []byte("urn:x:note\x00Hunts foxes\x00urn:x:eve\x01\x03"), Family: []byte("urn:x:files"), Visibility: []byte("hr"), Timestamp: 7,
	})))
	sh.write("export/"+rfiletest.MetadataName, string(rfiletest.Metadata("rya_po", []rfiletest.Tablet{{Files: []string{"A1.rf"}}})))
	sh.rya("export --store accumulo:export")
	sh.rya("export --store accumulo:export --auths hr", ryaSecret)
	sh.fails(1, "--layout", "rya", "load", "export/A1.rf")

	sh.rya("load export")
	sh.rya("export --auths hr --to seqfile --output parts")
	sh.rya("load --prefix copy_ parts")
	sh.rya("export --prefix copy_")
	sh.rya("export --prefix copy_ --auths hr --output copy.seq")
	if got := sh.ok("cat", "copy.seq").stdout; !strings.Contains(got, `"graph":"<urn:x:files>","visibility":"hr","timestamp":7}`) {
		t.Errorf("cat: %s", got)
	}
}

func TestRyaVerifyAndRepair(t *testing.T) {
	sh := newRyaShell(t)
	url := tabletest.Bigtable(t)
	sh.env = append(sh.env, "SHEAF_STORE="+url)
	sh.rya("load people.nq")
	m := table.NewMutations("rya_osp", 0)
	m.DeleteRow([]byte("urn:x:ann\x00urn:x:bob\x00urn:x:knows\x01\x02"))
	if err := tabletest.Open(t, url).Apply(t.Context(), m); err != nil {
		t.Fatal(err)
	}
	gap := ryaKnows + " # missing from rya_osp"
	if got := sh.fails(1, "--repair", "rya", "verify").stdout; got != gap+"\n" {
		t.Errorf("verify: %s", got)
	}
	sh.rya("verify --repair", gap)
	sh.rya("verify")
}

// A killed load leaves a store that opens, with what earlier loads stored, and
// running it again gives the exact result.
func TestRyaLoadAfterKills(t *testing.T) {
	kills := 4
	if os.Getenv("SHEAF_TEST_LONG") != "" {
		kills = 50
	}
	sh := newRyaShell(t)
	var many []string
	for i := range 20_000 {
		many = append(many, fmt.Sprintf(`<urn:x:s%d> <urn:x:p%d> "word%d" .`, i/5, i%5, i))
	}
	sh.write("many.nt", strings.Join(many, "\n"))
	start := time.Now()
	sh.rya("load --store local:timed --index freetext many.nt")
	whole, random := time.Since(start), rand.New(rand.NewPCG(1, 0))
	for i := range kills {
		store := fmt.Sprint(" --store local:store", i)
		sh.rya("load people.nq" + store)
		load := "load --index freetext many.nt" + store
		cmd := sh.command(append([]string{"rya"}, strings.Fields(load)...)...)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Duration(random.Int64N(int64(whole))))
		_ = cmd.Process.Signal([]os.Signal{os.Kill, os.Interrupt}[i%2]) // it may have ended
		_ = cmd.Wait()
		sh.rya("export --subject urn:x:ann"+store, ryaAge, ryaBorn)
		sh.rya(load)
		sh.rya("verify" + store)
		sh.rya("search foxes"+store, ryaNote)
		sh.rya("export"+store, slices.Concat(ryaPeople, many)...)
	}
}

func TestARyaLoadThatDoesNotRunChangesNothing(t *testing.T) {
	sh := newRyaShell(t)
	sh.write("bad.jsonl", "from an earlier run")
	sh.ok("rya", "load", "--graph-out", "job.dot", "people.nq")
	sh.fails(1, "bad.jsonl", "rya", "load", "--rejects", "bad.jsonl", "people.nq")
	sh.fails(1, "does not exist", "rya", "export")
}

func TestJobsThatDoNotRunLeaveAnInstanceAsItWas(t *testing.T) {
	sh := newRyaShell(t)
	url := tabletest.Bigtable(t)
	sh.env = append(sh.env, "SHEAF_STORE="+url)
	sh.rya("load people.nq")
	store := tabletest.Open(t, url)
	if err := store.DeleteTable(t.Context(), "rya_osp"); err != nil {
		t.Fatal(err)
	}
	state := func() string {
		return fmt.Sprint(sh.ok("table", "ls").stdout, tabletest.Rows(t, store, "rya_instance", table.Query{}))
	}
	before := state()
	sh.write("gaps.nq", "from an earlier run")
	sh.fails(1, "gaps.nq", "rya", "verify", "--repair", "--output", "gaps.nq")
	for i, job := range []string{"rya verify --repair", "rya index --index entity", "rya load --index temporal people.nq"} {
		sh.ok(append(strings.Fields(job), "--graph-out", fmt.Sprint(i, ".dot"))...)
	}
	sh.ok("table", "copy", "--to", "local:copy", "--graph-out", "copy.dot")
	if after := state(); after != before {
		t.Errorf("the store was %s, and is %s", before, after)
	}
	if got := sh.ok("table", "ls", "--store", "local:copy").stdout; got != "" {
		t.Errorf("a copy that was only drawn made %s", got)
	}
}
