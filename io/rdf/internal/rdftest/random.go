package rdftest

import (
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/term"
)

// Features are the things that not every syntax can hold.
type Features struct {
	Graphs, TripleTerms, Directions bool
	// Controls are the characters that XML forbids.
	Controls bool
}

var (
	namespaces = []string{"http://example.org/", "https://例え.jp/語彙#", "urn:x:", "http://example.org/a&b/c'd?q=", term.RDF, term.XSD, "tag:a,2020:b/"}
	names      = []string{"name", "type", "a", "true", "é", "x.y", "_1", "n-"}
	oddNames   = []string{"", "1", "a.", "-a", "a%20b", "a(b)", "a:b", "·", "😀"}
	labels     = []string{"n1", "1", "_1", "a.b", "é", "genid-1", "x-"}
	pieces     = []string{"a", "word ", " ", "\n", "\r", "\r\n", "\t", `"`, `"""`, "'", `\`, `\n`, "<", "&", "]]>", "#", " .", "é", "漢字", "😀", "\u2028", "\u007f", "\ufffd", "\ufeff"}
	controls   = []string{"\x00", "\x01", "\b", "\f", "\ufffe", "\uffff"}
	numbers    = []string{"1", "+01", "-0", "1.", "1.50", ".5", "1e3", "1.E-3", "true", "TRUE", "", " 1", "INF"}
	datatypes  = []string{"integer", "decimal", "double", "boolean", "anyURI"}
)

// Random returns n valid statements, full of what writers get wrong.
func Random(seed uint64, n int, f Features) []term.Statement {
	g := generator{rand.New(rand.NewPCG(seed, 0)), f}
	statements := make([]term.Statement, n)
	var s term.Statement
	for i := range statements {
		if i == 0 || g.IntN(3) == 0 {
			if s.Subject, s.Graph = g.node(), (term.Term{}); f.Graphs && g.IntN(2) == 0 {
				s.Graph = g.node()
			}
		}
		if i == 0 || g.IntN(3) > 0 {
			s.Predicate = g.predicate()
		}
		s.Object = g.object()
		statements[i] = s
	}
	return statements
}

type generator struct {
	*rand.Rand
	Features
}

func (g generator) pick(from ...string) string { return from[g.IntN(len(from))] }

func (g generator) predicate() term.Term { return term.IRI(g.pick(namespaces...) + g.pick(names...)) }

func (g generator) node() term.Term {
	switch g.IntN(4) {
	case 0:
		return term.Blank(g.pick(labels...))
	case 1:
		return term.IRI(g.pick(namespaces...) + g.pick(oddNames...))
	}
	return term.IRI(g.pick(namespaces...) + g.pick(names...) + strconv.Itoa(g.IntN(100)))
}

func (g generator) text() string {
	var text strings.Builder
	for range g.IntN(8) {
		if text.WriteString(g.pick(pieces...)); g.Controls && g.IntN(10) == 0 {
			text.WriteString(g.pick(controls...))
		}
	}
	return text.String()
}

func (g generator) object() term.Term {
	switch choice := g.IntN(8); {
	case choice == 0 && g.TripleTerms:
		return term.Triple(g.node(), g.predicate(), g.object())
	case choice == 1 && g.Directions:
		return term.DirLang(g.text(), "ar", term.Direction(1+g.IntN(2)))
	case choice == 2:
		return term.Lang(g.text(), g.pick("en", "de-1996", "zh-classical"))
	case choice == 3:
		return term.Typed(g.pick(numbers...), term.XSD+g.pick(datatypes...))
	case choice == 4:
		return term.Typed(g.text(), g.predicate().Value)
	case choice == 5:
		return term.Literal(g.text())
	}
	return g.node()
}
