// Package codec is the table of RDF syntaxes, which the Beam transforms and the
// plain readers and writers both work from.
package codec

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/internal/encode"
	"github.com/sheaf/sheaf/io/rdf/internal/jsonld"
	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/ntriples"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/internal/rdfjson"
	"github.com/sheaf/sheaf/io/rdf/internal/rdfxml"
	"github.com/sheaf/sheaf/io/rdf/internal/trix"
	"github.com/sheaf/sheaf/io/rdf/internal/turtle"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// A Codec is one syntax.
type Codec struct {
	Name       string
	Title      string // RDF4J's name
	MediaType  string
	Extensions []string // the first is the one to write

	Graphs bool // it has named graphs
	Lines  bool // each line stands alone, so files split and statements are not grouped
	XML    bool // the document names its own encoding
	// Relative says that the syntax has relative IRIs, whose default base is the
	// document's location.
	Relative bool

	Parse func(io.Reader, *parse.Config) error
	// Append makes a chunk. It is nil if the syntax is only read.
	Append                    func(dst []byte, b term.Batch, c *encode.Config) ([]byte, error)
	Header, Separator, Footer string
}

// All lists the syntaxes.
var All = []*Codec{
	{
		Name: "ntriples", Title: "N-Triples", MediaType: "application/n-triples", Extensions: []string{".nt", ".ntriples"},
		Lines: true, Parse: parser(ntriples.Parse, false), Append: appender(ntriples.Append, false),
	},
	{
		Name: "nquads", Title: "N-Quads", MediaType: "application/n-quads", Extensions: []string{".nq", ".nquads"},
		Lines: true, Graphs: true, Parse: parser(ntriples.Parse, true), Append: appender(ntriples.Append, true),
	},
	{
		Name: "turtle", Title: "Turtle", MediaType: "text/turtle", Extensions: []string{".ttl"},
		Relative: true, Parse: parser(turtle.Parse, false), Append: appender(turtle.Append, false), Separator: "\n",
	},
	{
		Name: "trig", Title: "TriG", MediaType: "application/trig", Extensions: []string{".trig"},
		Graphs: true, Relative: true, Parse: parser(turtle.Parse, true), Append: appender(turtle.Append, true), Separator: "\n",
	},
	{
		Name: "rdfxml", Title: "RDF/XML", MediaType: "application/rdf+xml", Extensions: []string{".rdf", ".rdfs", ".owl", ".xml"},
		XML: true, Relative: true, Parse: rdfxml.Parse, Append: rdfxml.Append, Header: rdfxml.Header, Footer: rdfxml.Footer,
	},
	{
		Name: "jsonld", Title: "JSON-LD", MediaType: "application/ld+json", Extensions: []string{".jsonld", ".json"},
		Graphs: true, Relative: true, Parse: jsonld.Parse, Append: jsonld.Append, Header: jsonld.Header, Separator: jsonld.Separator, Footer: jsonld.Footer,
	},
	{Name: "trix", Title: "TriX", MediaType: "application/trix", Extensions: []string{".trix"}, Graphs: true, XML: true, Parse: trix.Parse},
	{Name: "rdfjson", Title: "RDF/JSON", MediaType: "application/rdf+json", Extensions: []string{".rj"}, Graphs: true, Parse: rdfjson.Parse},
	{Name: "n3", Title: "N3", MediaType: "text/n3", Extensions: []string{".n3"}, Relative: true, Parse: parser(turtle.Parse, false)},
}

// parser and appender choose between two related grammars.
func parser(f func(io.Reader, bool, *parse.Config) error, graphs bool) func(io.Reader, *parse.Config) error {
	return func(r io.Reader, c *parse.Config) error { return f(r, graphs, c) }
}

func appender(f func([]byte, term.Batch, bool, *encode.Config) ([]byte, error), graphs bool) func([]byte, term.Batch, *encode.Config) ([]byte, error) {
	return func(dst []byte, b term.Batch, c *encode.Config) ([]byte, error) { return f(dst, b, graphs, c) }
}

// Named returns the syntax with a name, title, media type or extension, in any letter case.
func Named(name string) (*Codec, error) {
	lower := strings.ToLower(strings.TrimSpace(name))
	for _, c := range All {
		if lower == c.Name || lower == strings.ToLower(c.Title) || lower == c.MediaType {
			return c, nil
		}
	}
	if c := OfExtension("." + lower); c != nil {
		return c, nil
	}
	return nil, fmt.Errorf("unknown RDF format %q; the formats are %s", name, names(All))
}

// OfExtension returns the syntax of an extension in lower case, or nil.
func OfExtension(extension string) *Codec {
	for _, c := range All {
		if slices.Contains(c.Extensions, extension) {
			return c
		}
	}
	return nil
}

func names(codecs []*Codec) string {
	var list []string
	for _, c := range codecs {
		list = append(list, c.Name)
	}
	return strings.Join(list, ", ")
}

// ForWriting is Named for a syntax that can be written with the given prefixes.
func ForWriting(name string, prefixes map[string]string) (*Codec, error) {
	c, err := Named(name)
	if err != nil {
		return nil, err
	}
	if c.Append == nil {
		writable := slices.DeleteFunc(slices.Clone(All), func(c *Codec) bool { return c.Append == nil })
		return nil, fmt.Errorf("%s can be read but not written; write one of %s", c.Title, names(writable))
	}
	for _, name := range slices.Sorted(maps.Keys(prefixes)) {
		if err := turtle.CheckPrefix(name, prefixes[name]); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// CheckBase reports why a user's base IRI, which may be empty, cannot be one.
func CheckBase(base string) error {
	if err := lex.CheckIRI([]byte(base)); err != nil && base != "" {
		return fmt.Errorf("the base must be an absolute IRI: %w", err)
	}
	_, err := parse.NewBase(base)
	return err
}
