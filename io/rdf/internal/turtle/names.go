package turtle

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/internal/encode"
	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/term"
)

var wellKnown = []term.Prefix{
	{Name: "rdf", Namespace: term.RDF},
	{Name: "xsd", Namespace: term.XSD},
	{Name: "rdfs", Namespace: "http://www.w3.org/2000/01/rdf-schema#"},
	{Name: "owl", Namespace: "http://www.w3.org/2002/07/owl#"},
	{Name: "skos", Namespace: "http://www.w3.org/2004/02/skos/core#"},
	{Name: "prov", Namespace: "http://www.w3.org/ns/prov#"},
	{Name: "geo", Namespace: "http://www.opengis.net/ont/geosparql#"},
	{Name: "dc", Namespace: "http://purl.org/dc/elements/1.1/"},
	{Name: "dcterms", Namespace: "http://purl.org/dc/terms/"},
	{Name: "foaf", Namespace: "http://xmlns.com/foaf/0.1/"},
	{Name: "schema", Namespace: "https://schema.org/"},
}

// keywords are legal prefixes, but some parsers trip over them.
var keywords = []string{"true", "false", "prefix", "base", "graph", "version"}

// maxInvented bounds the prefixes made up for one chunk.
const maxInvented = 64

// names abbreviates the IRIs of one chunk.
type names struct {
	byNamespace map[string]*prefix
	odd         []*prefix // those that do not end where an IRI is usually split
	taken       map[string]bool
	invented    int
}

type prefix struct {
	term.Prefix
	used bool
}

// newNames prefers the user's prefixes, then the input's, then well-known ones.
func newNames(chosen map[string]string, declared []term.Prefix) *names {
	n := &names{byNamespace: map[string]*prefix{}, taken: map[string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		n.add(term.Prefix{Name: name, Namespace: chosen[name]})
	}
	for _, p := range slices.Concat(declared, wellKnown) {
		if !slices.Contains(keywords, strings.ToLower(p.Name)) && CheckPrefix(p.Name, p.Namespace) == nil {
			n.add(p)
		}
	}
	return n
}

// CheckPrefix reports why Turtle cannot declare a prefix.
func CheckPrefix(name, namespace string) error {
	if !lex.IsPrefix(name) {
		return fmt.Errorf("%q cannot be a prefix: it must start with a letter, and hold only letters, digits, '_', '-' and '.'", name)
	}
	if err := lex.CheckIRI(wire.Bytes(namespace)); err != nil {
		return fmt.Errorf("prefix %q: %w", name, err)
	}
	return nil
}

func (n *names) add(p term.Prefix) {
	if n.taken[p.Name] || n.byNamespace[p.Namespace] != nil {
		return
	}
	entry := &prefix{Prefix: p}
	n.taken[p.Name], n.byNamespace[p.Namespace] = true, entry
	if namespaceEnd(wire.Bytes(p.Namespace)) < len(p.Namespace) {
		n.odd = append(n.odd, entry)
	}
}

func namespaceEnd(iri []byte) int {
	i := len(iri)
	for i > 0 && iri[i-1] != '/' && iri[i-1] != '#' && iri[i-1] != ':' {
		i--
	}
	return i
}

// isLocal reports whether a local name needs no escapes.
func isLocal(b []byte) bool { return len(b) == 0 || lex.IsLabel(b) }

func (n *names) find(iri []byte) *prefix {
	for _, p := range n.odd {
		if bytes.HasPrefix(iri, wire.Bytes(p.Namespace)) && isLocal(iri[len(p.Namespace):]) {
			return p
		}
	}
	end := namespaceEnd(iri)
	if p := n.byNamespace[string(iri[:end])]; p != nil && isLocal(iri[end:]) {
		return p
	}
	return nil
}

// learn makes up prefixes for a statement's vocabulary: its predicate, class and datatype.
func (n *names) learn(q *encode.Quad) {
	predicate, _ := encode.Texts(q.Predicate)
	n.invent(predicate)
	if kind := encode.Kind(q.Object); kind == wire.Typed {
		_, datatype := encode.Texts(q.Object)
		n.invent(datatype)
	} else if kind == wire.IRI && encode.Same(q.Predicate, rdfType) {
		class, _ := encode.Texts(q.Object)
		n.invent(class)
	}
}

// invent names a namespace after its last word, or the first of its host.
func (n *names) invent(iri []byte) {
	end := namespaceEnd(iri)
	if n.invented == maxInvented || n.byNamespace[string(iri[:end])] != nil || !isLocal(iri[end:]) ||
		bytes.HasSuffix(iri[:end], []byte("//")) || n.find(iri) != nil {
		return
	}
	namespace, stem := string(iri[:end]), "ns"
	for _, part := range strings.FieldsFunc(strings.ToLower(namespace), func(r rune) bool { return strings.ContainsRune("/#:", r) }) {
		word, _, _ := strings.Cut(strings.TrimPrefix(part, "www."), ".")
		if word != "" && len(word) <= 16 && lex.IsPrefix(word) && !slices.Contains(keywords, word) {
			stem = word
		}
	}
	name := stem
	for i := 2; n.taken[name]; i++ {
		name = stem + strconv.Itoa(i)
	}
	n.invented++
	n.add(term.Prefix{Name: name, Namespace: namespace})
}

func (n *names) append(dst, iri []byte) []byte {
	p := n.find(iri)
	if p == nil {
		return append(append(append(dst, '<'), iri...), '>')
	}
	p.used = true
	return append(append(append(dst, p.Name...), ':'), iri[len(p.Namespace):]...)
}

// declarations returns the directives for the prefixes that were used.
func (n *names) declarations() []byte {
	var lines []string
	for _, p := range n.byNamespace {
		if p.used {
			lines = append(lines, "@prefix "+p.Name+": <"+p.Namespace+"> .\n")
		}
	}
	if lines == nil {
		return nil
	}
	slices.Sort(lines)
	return []byte(strings.Join(lines, "") + "\n")
}
