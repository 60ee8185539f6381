package rdf

import (
	"cmp"
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/rdf/internal/codec"
	"github.com/sheaf/sheaf/io/rdf/internal/encode"
	"github.com/sheaf/sheaf/io/rdf/syntax"
	"github.com/sheaf/sheaf/io/rdf/term"
)

func init() { travel.Register[groupFn]() }

// WriteOptions are the options of [Write]. The zero value is the default.
type WriteOptions struct {
	// WriteOptions say whether to overwrite, and how to compress.
	files.WriteOptions
	// Format is the syntax. The default is the one that the path's extension
	// names, or else N-Quads.
	Format syntax.Format
	// Prefixes maps prefixes to namespaces, for Turtle and TriG. They come before
	// the input's own, well-known ones, and those made up for other vocabularies.
	Prefixes map[string]string
	// Canonical writes canonical N-Triples or N-Quads, which differ from the
	// default only in that language tags are in lower case.
	Canonical bool
}

// Write writes a bounded PCollection of [term.Statement]. A path that ends in a
// format's extension is one file, any other is a folder of part files, and an
// empty one is standard output: see [files.Write].
//
// A statement that is not valid RDF, or that the syntax cannot hold, fails the
// job. No syntax holds a statement's metadata.
func Write(s beam.Scope, statements beam.PCollection, path string, opts WriteOptions) error {
	s = s.Scope("rdf.Write")
	batches, err := Pack(s, statements)
	if err != nil {
		return err
	}
	return WriteBatches(s, batches, path, opts)
}

// WriteBatches is [Write] for a PCollection of [term.Batch].
func WriteBatches(s beam.Scope, batches beam.PCollection, path string, opts WriteOptions) error {
	if err := batch.Expect[term.Batch](batches); err != nil {
		return err
	}
	c, err := codec.ForWriting(string(cmp.Or(opts.Format, FormatOf(path), syntax.NQuads)), opts.Prefixes)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", cmp.Or(path, "the output"), err)
	}
	s = s.Scope("rdf.WriteBatches")
	if batches = batch.Global(s, batches); !c.Lines {
		batches = beam.ParDo(s, &groupFn{}, batches)
	}
	config := encode.Config{Prefixes: opts.Prefixes, Canonical: opts.Canonical}
	chunks, err := batch.Map(s, batches, &encoder{Format: c.Name, Config: config}, counterGroup, nil)
	if err != nil {
		return err
	}
	framing := files.Framing{
		Header: []byte(c.Header), Separator: []byte(c.Separator), Footer: []byte(c.Footer), Extension: c.Extensions[0],
	}
	return files.Write(s, chunks, path, framing, opts.WriteOptions)
}

// groupFn keeps a bundle's consecutive statements about a subject in one batch.
type groupFn struct{ grouper encode.Grouper }

func (fn *groupFn) ProcessElement(b term.Batch, emit func(term.Batch)) {
	if ready := fn.grouper.Add(b); ready.Len() > 0 {
		emit(ready)
	}
}

func (fn *groupFn) FinishBundle(emit func(term.Batch)) {
	if rest := fn.grouper.Take(); rest.Len() > 0 {
		emit(rest)
	}
}

type encoder struct {
	Format string
	Config encode.Config
}

func (e *encoder) Map(_ context.Context, b term.Batch, out *files.Results[[]byte]) error {
	c, err := codec.Named(e.Format)
	if err != nil {
		return err
	}
	chunk, err := c.Append(nil, b, &e.Config)
	if err != nil {
		return err
	}
	out.Add(CounterStatementsWritten, int64(b.Len()))
	return out.Emit(chunk)
}
