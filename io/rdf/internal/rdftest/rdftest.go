// Package rdftest compares and generates RDF for tests.
package rdftest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/io/rdf/term"
)

// Same fails the test unless the two are the same set of statements, up to the
// labels of blank nodes.
func Same(t testing.TB, got, want []term.Statement) {
	t.Helper()
	if g, w := Canonical(got), Canonical(want); !slices.Equal(g, w) {
		only := func(a, b []string) string {
			a = slices.DeleteFunc(slices.Clone(a), func(s string) bool { _, found := slices.BinarySearch(b, s); return found })
			return fmt.Sprintf("%.2000s", strings.Join(a, "\n"))
		}
		t.Fatalf("got %d distinct statements, want %d\nunexpected:\n%s\nmissing:\n%s", len(g), len(w), only(g, w), only(w, g))
	}
}

// Canonical returns a set of statements as sorted lines, with each blank node
// named after its surroundings. Sets that give equal lines are isomorphic.
func Canonical(statements []term.Statement) []string {
	set := map[term.Statement]bool{}
	colours := map[string]uint64{}
	for _, s := range statements {
		set[s] = true
		Relabel(s, func(label string) string { colours[label] = 0; return label })
	}
	for colours = refine(set, colours); distinct(colours) < len(colours); colours = refine(set, colours) {
		// Nodes that still look alike are taken to be interchangeable: single one out.
		labels := slices.SortedFunc(maps.Keys(colours), func(a, b string) int { return cmp.Compare(colours[a], colours[b]) })
		for i := 1; ; i++ {
			if colours[labels[i]] == colours[labels[i-1]] {
				colours[labels[i]]++
				break
			}
		}
	}
	var lines []string
	for s := range set {
		lines = append(lines, Relabel(s, func(label string) string { return strconv.FormatUint(colours[label], 36) }).String())
	}
	slices.Sort(lines)
	return lines
}

// refine recolours each node by its statements, until that tells no more apart.
func refine(set map[term.Statement]bool, colours map[string]uint64) map[string]uint64 {
	for {
		next := map[string]uint64{}
		for s := range set {
			var labels []string
			line := Relabel(s, func(label string) string {
				labels = append(labels, label)
				return strconv.FormatUint(colours[label], 36)
			}).String()
			for i, label := range labels {
				next[label] += xxh3.HashStringSeed(line, uint64(i))
			}
		}
		if distinct(next) <= distinct(colours) {
			return next
		}
		colours = next
	}
}

func distinct(colours map[string]uint64) int {
	return len(slices.Compact(slices.Sorted(maps.Values(colours))))
}

// Relabel returns s with each blank node's label passed through rename.
func Relabel(s term.Statement, rename func(string) string) term.Statement {
	var relabel func(term.Term) term.Term
	relabel = func(t term.Term) term.Term {
		switch t.Kind {
		case term.KindBlank:
			return term.Blank(rename(t.Value))
		case term.KindTriple:
			s, p, o := t.Parts()
			return term.Triple(relabel(s), p, relabel(o))
		}
		return t
	}
	s.Subject, s.Object, s.Graph = relabel(s.Subject), relabel(s.Object), relabel(s.Graph)
	return s
}

// Blanks counts the distinct blank nodes.
func Blanks(statements []term.Statement) int {
	labels := map[string]bool{}
	for _, s := range statements {
		Relabel(s, func(label string) string { labels[label] = true; return label })
	}
	return len(labels)
}
