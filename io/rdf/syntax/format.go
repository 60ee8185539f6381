// Package syntax reads and writes the RDF syntaxes on plain readers and writers,
// without Beam.
//
// It reads and writes N-Triples, N-Quads, Turtle, TriG, RDF/XML and JSON-LD, and
// reads TriX, RDF/JSON and the Turtle subset of N3. The first four include RDF
// 1.2. All but the JSON ones stream in constant memory.
//
// Parsers validate fully, never change a lexical form, and never open anything
// that a document refers to. Writers refuse a statement that their syntax cannot
// hold.
package syntax

import "github.com/sheaf/sheaf/io/rdf/internal/codec"

// A Format is an RDF syntax.
type Format string

// The formats.
const (
	NTriples Format = "ntriples"
	NQuads   Format = "nquads"
	Turtle   Format = "turtle"
	TriG     Format = "trig"
	RDFXML   Format = "rdfxml"
	JSONLD   Format = "jsonld"
	TriX     Format = "trix"
	RDFJSON  Format = "rdfjson"
	N3       Format = "n3"
)

// ParseFormat returns the format with a name, in any letter case: sheaf's
// ("ntriples"), RDF4J's ("N-Triples"), its media type or its extension ("nt").
func ParseFormat(name string) (Format, error) {
	c, err := codec.Named(name)
	if err != nil {
		return "", err
	}
	return Format(c.Name), nil
}

func (f Format) codec() *codec.Codec {
	if c, err := codec.Named(string(f)); err == nil {
		return c
	}
	return &codec.Codec{Extensions: []string{""}}
}

// Extension returns the usual extension, such as ".ttl".
func (f Format) Extension() string { return f.codec().Extensions[0] }

// MediaType returns the media type, such as "text/turtle".
func (f Format) MediaType() string { return f.codec().MediaType }

// HasGraphs reports whether the format can hold named graphs.
func (f Format) HasGraphs() bool { return f.codec().Graphs }
