package syntax_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/io/rdf/internal/rdftest"
	"github.com/sheaf/sheaf/io/rdf/syntax"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// Large documents are expanded in pieces, which must not change their meaning.
func TestLargeJSONLD(t *testing.T) {
	const context = `"@context": {"@vocab": "x:", "@language": "en-GB", "next": {"@type": "@id"}}`
	var nodes, alone []string
	var want []term.Statement
	for i := range 1500 {
		text := fmt.Sprintf("%0500d", i)
		members := fmt.Sprintf(`"@id": "x:%d", "text": %q, "next": "_:shared"`, i, text)
		nodes, alone = append(nodes, "{"+members+"}"), append(alone, "{"+context+", "+members+"}")
		subject := term.IRI(fmt.Sprint("x:", i))
		want = append(want,
			term.Statement{Subject: subject, Predicate: term.IRI("x:text"), Object: term.Lang(text, "en-GB")},
			term.Statement{Subject: subject, Predicate: term.IRI("x:next"), Object: term.Blank("shared")})
	}
	graph := `"@graph": [` + strings.Join(nodes, ",") + "]"
	check := func(document string) {
		var got []term.Statement
		for s, err := range syntax.Statements(strings.NewReader(document), syntax.JSONLD, syntax.ParseOptions{}) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, s)
		}
		rdftest.Same(t, got, want)
	}
	check("[" + strings.Join(alone, ",") + "]")
	check(`{"@graph": [` + strings.Join(alone, ",") + "]}")
	check("{" + graph + ", " + context + "}")
	for i := range want {
		want[i].Graph = term.IRI("x:g")
	}
	check("{" + context + ", " + graph + `, "@id": "x:g"}`)
}
