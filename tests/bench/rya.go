package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/syntax"
)

// Python programs over an Oxigraph store, whose folder is the first argument.
const (
	oxigraphStart  = "import sys, pyoxigraph as ox; "
	oxigraphOpen   = oxigraphStart + "store = ox.Store.read_only(sys.argv[1]); out = sys.stdout.buffer; "
	oxigraphLoad   = oxigraphStart + "store = ox.Store(sys.argv[1]); store.bulk_load(path=sys.argv[2]); store.flush()"
	oxigraphDump   = oxigraphOpen + "store.dump(sys.argv[2], ox.RdfFormat.N_QUADS)"
	oxigraphLookUp = oxigraphOpen + "ox.serialize(store.quads_for_pattern(ox.NamedNode(sys.argv[2]), None, None), out, ox.RdfFormat.N_QUADS)"
	oxigraphTotals = oxigraphOpen + `[print("predicate", r[0], r[1].value, sep="\t") for r in store.query("SELECT ?p (COUNT(*) AS ?n) {?s ?p ?o} GROUP BY ?p")]`
)

func init() {
	for name, input := range map[string]ryaInput{
		"triples": {"entities", syntax.NTriples, usualStatements},
		"quads":   {"entities", syntax.NQuads, usualStatements},
		"texts":   {"texts", syntax.NTriples, usualStatements},
		"tiny":    {"entities", syntax.Turtle, 20},
	} {
		cases = append(cases, benchCase{"rya/load/" + name, input.load}, benchCase{"rya/export/" + name, input.export})
	}
	usual := ryaInput{"entities", syntax.NTriples, usualStatements}
	small := ryaInput{"entities", syntax.NTriples, usualStatements / 4}
	cases = append(cases,
		benchCase{"rya/export/one-subject", usual.lookUp},
		benchCase{"rya/count/predicates", usual.count},
		benchCase{"rya/verify/whole", usual.verify},
		benchCase{"rya/load/indexes", small.loadIndexes},
		benchCase{"rya/search/indexes", small.search},
		benchCase{"rya/index/build", small.buildIndexes},
		benchCase{"rya/export/seqfile", usual.exportSequenceFile},
		benchCase{"rya/load/seqfile", usual.loadSequenceFile},
		benchCase{"rya/library/load-batches", small.loadWith("rya-load-batches")},
		benchCase{"rya/library/load-statements", small.loadWith("rya-load-statements")},
		benchCase{"rya/library/export-statements", small.exportWith("rya-export-statements")},
		benchCase{"rya/library/export-keyed", small.exportWith("rya-export-keyed")},
		benchCase{"rya/library/count-statements", small.countStatements},
		benchCase{"rya/library/search-statements", small.searchStatements},
		benchCase{"rya/library/seqfile-statements", small.copySequenceFile},
	)
}

// A ryaInput is a generated file, with the cases over it.
type ryaInput struct {
	shape  string
	format syntax.Format
	usual  int
}

func (in ryaInput) path(e *env) (string, error) { return e.rdfInput(in.shape, in.format, in.usual) }

// sheafLoader checks a load by the number of statements in the osp table.
func (e *env) sheafLoader(name string, command ...string) contender {
	return contender{name: name, command: command, result: func() (string, error) {
		totals, err := e.printed(e.sheaf("rya", "count", "--store", "local:store", "--layout", "osp", "--by", "graph")...)
		sum := 0
		for line := range strings.Lines(totals) {
			n, _ := strconv.Atoi(strings.TrimSpace(line[strings.LastIndexByte(line, '\t'):]))
			sum += n
		}
		return strconv.Itoa(sum), err
	}}
}

// printed runs an untimed command in the working folder.
func (e *env) printed(command ...string) (string, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = e.work
	text, err := cmd.Output()
	return strings.TrimSpace(string(text)), err
}

func (e *env) oxigraphLoader(input string, target float64) contender {
	return contender{
		name: "oxigraph", command: []string{"python3", "-c", oxigraphLoad, "store", input}, target: target, missing: pythonModule("pyoxigraph"),
		result: func() (string, error) { return e.printed("python3", "-c", oxigraphOpen+"print(len(store))", "store") },
	}
}

func (in ryaInput) load(e *env) ([]contender, error) {
	input, err := in.path(e)
	all := []contender{e.sheafLoader("sheaf", e.sheaf("rya", "load", "--store", "local:store", input)...), e.oxigraphLoader(input, 2)}
	jars, build, missing := e.peerProgram("riot", "lib", "mvn", "-B", "dependency:copy-dependencies", "-DoutputDirectory=lib")
	jena := func(args ...string) []string {
		return append([]string{"java", "-cp", filepath.Join(jars, "*")}, args...)
	}
	return append(all, contender{
		name: "tdb2", command: jena("tdb2.tdbloader", "--loader=parallel", "--loc=store", input), target: 2, before: build, missing: missing,
		result: func() (string, error) {
			csv, err := e.printed(jena("tdb2.tdbquery", "--loc=store", "--results=csv", "SELECT (COUNT(*) AS ?n) {{?s ?p ?o} UNION {GRAPH ?g {?s ?p ?o}}}")...)
			return csv[strings.LastIndexByte(csv, '\n')+1:], err
		},
	}), err
}

func (in ryaInput) loadIndexes(e *env) ([]contender, error) {
	input, err := in.path(e)
	load := func(name, indexes string) contender {
		return e.sheafLoader(name, e.sheaf("rya", "load", "--store", "local:store", "--index", indexes, input)...)
	}
	return []contender{
		load("sheaf, all indexes", "freetext,temporal,entity"), load("sheaf, free text", "freetext"), load("sheaf, no index", ""), e.oxigraphLoader(input, 0),
	}, err
}

func (in ryaInput) loadWith(child string) func(*env) ([]contender, error) {
	return func(e *env) ([]contender, error) {
		input, err := in.path(e)
		return []contender{e.sheafLoader("sheaf", e.child(child, "local:store", input)...), e.oxigraphLoader(input, 2)}, err
	}
}

func (in ryaInput) buildIndexes(e *env) ([]contender, error) {
	input, err := in.path(e)
	const indexes = "freetext,temporal,entity"
	build := e.sheafLoader("sheaf", e.sheaf("rya", "index", "--store", "local:store", "--index", indexes)...)
	build.before = func() error { return setUp(e.work, e.sheaf("rya", "load", "--store", "local:store", input)...) }
	return []contender{build, e.sheafLoader("sheaf, load with indexes", e.sheaf("rya", "load", "--store", "local:store", "--index", indexes, input)...)}, err
}

// ryaStore is where loaded puts its store.
func (e *env) ryaStore() string { return "local:" + filepath.Join(e.scratch, "rya") }

// loaded returns a function that makes sheaf's command lines over a store with the
// input, which is loaded afresh by the binary under test.
func (in ryaInput) loaded(e *env, indexes string) (func(args ...string) []string, error) {
	input, err := in.path(e)
	if err != nil {
		return nil, err
	}
	sheaf := func(args ...string) []string { return append(e.sheaf("rya"), append(args, "--store", e.ryaStore())...) }
	if err := os.RemoveAll(strings.TrimPrefix(e.ryaStore(), "local:")); err != nil {
		return nil, err
	}
	return sheaf, setUp(e.scratch, sheaf("load", "--index", indexes, input)...)
}

// oxigraphReader runs a program over an optimized store with the input. The store
// is made when the peer first runs, and kept.
func (in ryaInput) oxigraphReader(e *env, target float64, program string, args ...string) contender {
	input, err := in.path(e)
	store := input + ".oxigraph"
	peer := e.converter("oxigraph", target, cmp.Or(err, pythonModule("pyoxigraph")), append([]string{"python3", "-c", program, store}, args...)...)
	peer.before = func() error {
		_, err := e.cached(filepath.Base(store), func(dir string) error {
			return setUp(e.scratch, "python3", "-c", oxigraphLoad+"; store.optimize()", dir, input)
		})
		return err
	}
	return peer
}

func (in ryaInput) export(e *env) ([]contender, error) {
	sheaf, err := in.loaded(e, "")
	if err != nil {
		return nil, err
	}
	return []contender{e.converter("sheaf", 0, nil, sheaf("export")...), in.oxigraphReader(e, 2, oxigraphDump, rdfOutput)}, nil
}

func (in ryaInput) exportWith(child string) func(*env) ([]contender, error) {
	return func(e *env) ([]contender, error) {
		all, err := in.export(e)
		if err == nil {
			all[0].command = e.child(child, e.ryaStore())
		}
		return all, err
	}
}

// sequenceFile returns a file with the input as RyaStatementWritables.
func (in ryaInput) sequenceFile(e *env) (string, error) {
	return e.cached(fmt.Sprintf("rya-%s-%d.seq", in.shape, in.usual), func(path string) error {
		sheaf, err := in.loaded(e, "")
		if err != nil {
			return err
		}
		return setUp(e.scratch, sheaf("export", "--output", path)...)
	})
}

func (in ryaInput) exportSequenceFile(e *env) ([]contender, error) {
	sheaf, err := in.loaded(e, "")
	if err != nil {
		return nil, err
	}
	return []contender{
		{name: "sheaf", command: sheaf("export", "--output", "all.seq")},
		{name: "sheaf, as N-Quads", command: sheaf("export", "--output", "all.nq")},
	}, nil
}

func (in ryaInput) loadSequenceFile(e *env) ([]contender, error) {
	text, err := in.path(e)
	input, seqErr := in.sequenceFile(e)
	return []contender{
		e.sheafLoader("sheaf", e.sheaf("rya", "load", "--store", "local:store", input)...),
		e.sheafLoader("sheaf, from N-Triples", e.sheaf("rya", "load", "--store", "local:store", text)...),
	}, cmp.Or(err, seqErr)
}

func (in ryaInput) copySequenceFile(e *env) ([]contender, error) {
	input, err := in.sequenceFile(e)
	return []contender{{name: "sheaf", command: e.child("rya-seqfile-statements", input)}, {name: "cp", command: []string{"cp", input, "copy.seq"}}}, err
}

// firstSubject returns the IRI that the input starts with.
func (in ryaInput) firstSubject(e *env) (string, error) {
	input, err := in.path(e)
	if err != nil {
		return "", err
	}
	f, err := os.Open(input)
	if err != nil {
		return "", err
	}
	defer f.Close()
	subject, err := bufio.NewReader(f).ReadString('>')
	return strings.Trim(subject, "<>"), err
}

func (in ryaInput) lookUp(e *env) ([]contender, error) {
	sheaf, err := in.loaded(e, "")
	subject, subjectErr := in.firstSubject(e)
	if err := cmp.Or(err, subjectErr); err != nil {
		return nil, err
	}
	return []contender{e.converter("sheaf", 0, nil, sheaf("export", "--subject", subject)...), in.oxigraphReader(e, 0, oxigraphLookUp, subject)}, nil
}

func (in ryaInput) count(e *env) ([]contender, error) {
	sheaf, err := in.loaded(e, "")
	if err != nil {
		return nil, err
	}
	peer := in.oxigraphReader(e, 2, oxigraphTotals)
	peer.result = e.lines(rdfOutput)
	return []contender{
		{name: "sheaf", command: sheaf("count", "--by", "predicate"), stdout: rdfOutput, result: e.lines(rdfOutput)},
		{name: "sheaf, all three totals", command: sheaf("count"), stdout: rdfOutput},
		peer,
	}, nil
}

func (in ryaInput) countStatements(e *env) ([]contender, error) {
	all, err := in.count(e)
	if err != nil {
		return nil, err
	}
	all[0].command = e.child("rya-count-statements", e.ryaStore())
	return []contender{all[0], all[len(all)-1]}, nil
}

func (in ryaInput) verify(e *env) ([]contender, error) {
	sheaf, err := in.loaded(e, "")
	if err != nil {
		return nil, err
	}
	return []contender{{name: "sheaf", command: sheaf("verify")}, {name: "sheaf, export of one table", command: sheaf("export"), stdout: rdfOutput}}, nil
}

func (in ryaInput) search(e *env) ([]contender, error) {
	sheaf, err := in.loaded(e, "freetext,temporal,entity")
	subject, subjectErr := in.firstSubject(e)
	if err := cmp.Or(err, subjectErr); err != nil {
		return nil, err
	}
	var all []contender
	for _, query := range [][]string{{"eat"}, {"eat* *ton"}, {"e*"}, {"--entity", subject}, {"--after", "1900", "--before", "1901"}} {
		all = append(all, contender{name: fmt.Sprintf("sheaf, %.20s", query[0]), command: sheaf(append([]string{"search"}, query...)...), stdout: rdfOutput})
	}
	return append(all, contender{name: "sheaf, export of one table", command: sheaf("export"), stdout: rdfOutput}), nil
}

func (in ryaInput) searchStatements(e *env) ([]contender, error) {
	sheaf, err := in.loaded(e, "freetext")
	if err != nil {
		return nil, err
	}
	return []contender{
		e.converter("sheaf", 0, nil, e.child("rya-search-statements", e.ryaStore(), "e*")...),
		e.converter("sheaf rya search", 0, nil, sheaf("search", "e*")...),
	}, nil
}
