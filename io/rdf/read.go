package rdf

import (
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/rdf/internal/codec"
	"github.com/sheaf/sheaf/io/rdf/syntax"
)

// ReadOptions are the options of [Read]. The zero value is the default.
type ReadOptions struct {
	// ReadOptions hold the split size, and the Rejects that take bad statements.
	files.ReadOptions
	// Format is the syntax of all the files. By default each file's extension
	// names its own.
	Format syntax.Format
	// Base is the IRI that relative ones are resolved against. The default is each
	// file's location. N-Triples and N-Quads refuse relative IRIs even so.
	Base string
	// Contexts maps the URL of a JSON-LD context to its text. Nothing is fetched:
	// a file that refers to any other context is an error.
	Contexts map[string][]byte
	// Lenient accepts RDF/XML that repeats an rdf:ID. Rejects implies it.
	Lenient bool
	// Positions makes [ReadBatches] fill in each batch's Lines.
	Positions bool
}

// Read returns the statements of the files, folders and globs that the patterns
// name, as a PCollection of [term.Statement]. Files may be compressed, and in
// different syntaxes. N-Triples and N-Quads are split.
//
// A blank node has the same label in every split, retry and rerun, as long as
// its file keeps its location, size and modification time. Files share no blank
// nodes, except the parts of one output of [Write].
func Read(s beam.Scope, patterns []string, opts ReadOptions) (beam.PCollection, error) {
	s = s.Scope("rdf.Read")
	batches, err := ReadBatches(s, patterns, opts)
	if err != nil {
		return beam.PCollection{}, err
	}
	return Unpack(s, batches)
}

// ReadLocated is [Read] with each statement's file and line. It returns a
// PCollection of [Located].
func ReadLocated(s beam.Scope, patterns []string, opts ReadOptions) (beam.PCollection, error) {
	s, opts.Positions = s.Scope("rdf.ReadLocated"), true
	batches, err := ReadBatches(s, patterns, opts)
	if err != nil {
		return beam.PCollection{}, err
	}
	return batch.Unpack(s, batches, &locator{})
}

// ReadBatches is [Read] for a PCollection of [term.Batch].
func ReadBatches(s beam.Scope, patterns []string, opts ReadOptions) (beam.PCollection, error) {
	format := &fileFormat{
		Base: opts.Base, Contexts: opts.Contexts, Lenient: opts.Lenient || opts.Rejects != nil, Positions: opts.Positions,
	}
	err := codec.CheckBase(opts.Base)
	if err == nil && opts.Format != "" {
		format.Format, err = syntax.ParseFormat(string(opts.Format))
	}
	if err != nil {
		return beam.PCollection{}, err
	}
	inputs, err := files.Match(context.Background(), patterns...)
	if err != nil {
		return beam.PCollection{}, err
	}
	for _, file := range inputs {
		if format.codec(file) == nil {
			return beam.PCollection{}, fmt.Errorf("%s: the extension names no RDF format; give one with --from, or leave the file out with a glob such as 'DIR/*.ttl'", file.Path)
		}
	}
	return files.Read(s.Scope("rdf.ReadBatches"), inputs, format, counterGroup, opts.ReadOptions)
}
