package syntax_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testkit/outside"
	"github.com/sheaf/sheaf/io/rdf/internal/rdftest"
	"github.com/sheaf/sheaf/io/rdf/syntax"
	"github.com/sheaf/sheaf/io/rdf/term"
)

const (
	mf       = "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#"
	rdft     = "http://www.w3.org/ns/rdftest#Test"
	w3cBase  = "https://w3c.github.io/rdf-tests/rdf/"
	w3cTests = 1293
)

// A w3cTest is an entry of a manifest. Its files are IRIs below w3cBase.
type w3cTest struct{ kind, action, result string }

func readManifests(t *testing.T, root string) (tests []w3cTest) {
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Base(path) != "manifest.ttl" {
			return err
		}
		statements := mustParse(t, readFile(t, filepath.Join(root, path)), syntax.Turtle, syntax.ParseOptions{Base: w3cBase + path})
		values := map[[2]string]string{}
		for _, s := range statements {
			values[[2]string{s.Subject.Value, s.Predicate.Value}] = s.Object.Value
		}
		for _, s := range statements {
			if s.Predicate.Value == mf+"action" {
				kind := strings.TrimPrefix(values[[2]string{s.Subject.Value, term.RDF + "type"}], rdft)
				tests = append(tests, w3cTest{kind, s.Object.Value, values[[2]string{s.Subject.Value, mf + "result"}]})
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return tests
}

func TestW3C(t *testing.T) {
	root := outside.Shared(t, "samples/w3c")
	tests := readManifests(t, root)
	if len(tests) != w3cTests {
		t.Errorf("the manifests list %d tests, want %d", len(tests), w3cTests)
	}
	formats := map[string]syntax.Format{
		"NTriples": syntax.NTriples, "NQuads": syntax.NQuads, "Turtle": syntax.Turtle, "Trig": syntax.TriG, "XML": syntax.RDFXML,
	}
	for _, test := range tests {
		t.Run(strings.TrimPrefix(test.action, w3cBase), func(t *testing.T) {
			file := func(iri string) string { return readFile(t, filepath.Join(root, strings.TrimPrefix(iri, w3cBase))) }
			var format syntax.Format
			var kind string
			for prefix, f := range formats {
				if rest, ok := strings.CutPrefix(test.kind, prefix); ok {
					format, kind = f, rest
				}
			}
			input := file(test.action)
			got, err := parseAll(input, format, syntax.ParseOptions{Base: test.action})
			if kind != "NegativeSyntax" && err != nil {
				t.Fatal(err)
			}
			switch kind {
			case "PositiveSyntax":
			case "NegativeSyntax":
				if fault, ok := errors.AsType[*syntax.Error](err); !ok || fault.Line == 0 {
					t.Fatalf("got %v, want a syntax error with a line", err)
				}
			case "Eval":
				rdftest.Same(t, got, mustParse(t, file(test.result), syntax.NQuads, syntax.ParseOptions{}))
			case "PositiveC14N":
				var out bytes.Buffer
				if err := write(&out, got, format, syntax.WriteOptions{Canonical: true}); err != nil || out.String() != file(test.result) {
					t.Fatalf("wrote %q, %v; want %q", &out, err, file(test.result))
				}
			default:
				t.Fatalf("unknown kind of test %q", test.kind)
			}
			checkProperties(t, input, format, test.action)
		})
	}
}
