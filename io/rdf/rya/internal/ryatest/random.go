package ryatest

import (
	"math/rand/v2"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/term"
)

// Nodes returns IRIs and blank nodes that are prefixes of each other, that Rya
// confuses, or that are longer than a row key.
func Nodes() []term.Term {
	long := "urn:x:" + strings.Repeat("n", 5000)
	return []term.Term{
		term.IRI("urn:x:a"), term.IRI("urn:x:a/b"), term.IRI("urn:x:b"), term.IRI("urn:x:é"), term.IRI(long), term.IRI(long + "2"),
		term.Blank("b1"), term.IRI("urn:org.apache.rya/bnode/2012/07#b1"),
	}
}

// Objects returns terms of every encoding, many of which share a row.
func Objects() []term.Term {
	long := strings.Repeat("straw ", 900)
	objects := append(Nodes(),
		term.Triple(term.Blank("b1"), term.IRI("urn:x:a"), term.Lang("x", "en")),
		term.Lang("a", "en"), term.Lang("a b", "en"), term.Lang("a", "EN"), term.Lang("a@en", "fr"), term.Lang("", "en"),
		term.DirLang("a", "en", term.RTL), term.DirLang("a", "en", term.LTR), term.Typed("a@en--rtl", "urn:x:a"),
		term.Typed("", "urn:x:a"), term.Typed("a\x01b", "urn:x:a"),
	)
	for _, group := range [][]string{
		{"string", "", "a", "a\x00", "a\x00urn:x:a", "a\x01\x03", "ab", "urn:x:a", "80000007", long, long + "x",
			"The quick brown fox", "quick dogs, brown e-mail", "the", "foxes and DOGS", "2001-10-26", "2010",
			"[2001-01-01,2001-10-26T19:32:52Z]", "[2001-10-26,2001-10-26]", "from [2002-01-01,2003-01-01]", "[2003-01-01,2002-01-01]"},
		{"anyURI", "urn:x:a", "readme"},
		{"integer", "7", "+007", "-7", "0", "-0", "2147483647", "2147483648", "-99999999999999999999", "seven", " 7"},
		{"int", "7", "8"},
		{"long", "7", "-9223372036854775808", "9223372036854775808"},
		{"short", "-300", "70000"},
		{"byte", "-128", "-2", "0", "127", "128"},
		{"decimal", "01.50", "1.5", "-.5", "10", "9."},
		{"boolean", "true", "1", "0", "false", "yes"},
		{"double", "1.5", "15e-1", "0", "-0.0", "INF", "-INF", "NaN", "1e999", "-1e-4", "x"},
		{"float", "0.1", "-16777217", "-0"},
		{"date", "2001-10-26", "2001-10-27Z"},
		{"gYear", "1750"},
		{"dateTime", "2001-10-26T19:32:52.000Z", "2001-10-26T21:32:52+02:00", "2001-10-26T19:32:52.0005Z",
			"2001-10-25T24:00:00Z", "-9500-01-01T00:00:00Z", "12000-01-01T00:00:00Z", "soon"},
	} {
		for _, lexical := range group[1:] {
			objects = append(objects, term.Typed(lexical, term.XSD+group[0]))
		}
	}
	return objects
}

// Pick returns one of the choices.
func Pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// Statements returns n statements that differ in more than their value and timestamp.
func Statements(seed uint64, n int) []term.Statement {
	r := rand.New(rand.NewPCG(seed, 0))
	nodes, objects := Nodes(), Objects()
	seen := map[term.Statement]bool{}
	var all []term.Statement
	for len(all) < n {
		s := term.Statement{Subject: Pick(r, nodes...), Predicate: Pick(r, nodes[:4]...), Object: Pick(r, objects...)}
		s.Graph = Pick(r, term.Term{}, term.Term{}, nodes[0], nodes[6], nodes[7])
		s.Visibility = Pick(r, "", "", "", "A", "A&B", "B&A", "A|B")
		s.Qualifier = Pick(r, "", "", "", "A")
		if !seen[s] {
			seen[s] = true
			s.Value = Pick(r, "", "", "\x00\xff")
			s.Timestamp = Pick[int64](r, 1500000000000, 1500000000000, 1, -1, 1<<62)
			all = append(all, s)
		}
	}
	return all
}
