package rdf

import (
	"cmp"
	"context"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/compression"
	"github.com/sheaf/sheaf/internal/spare"
	"github.com/sheaf/sheaf/internal/staging"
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
		return fmt.Errorf("rdf.Write: %w", err)
	}
	return write(s, batches, true, path, opts)
}

// WriteBatches is [Write] for a PCollection of [term.Batch].
func WriteBatches(s beam.Scope, batches beam.PCollection, path string, opts WriteOptions) error {
	if err := batch.Expect[term.Batch](batches); err != nil {
		return fmt.Errorf("rdf.WriteBatches: %w", err)
	}
	return write(s.Scope("rdf.WriteBatches"), batches, false, path, opts)
}

// Convert is [ReadBatches] followed by [WriteBatches]. It is a little faster than
// they are, because nothing else can hold its batches and it reuses their memory.
func Convert(s beam.Scope, patterns []string, path string, from ReadOptions, to WriteOptions) error {
	s = s.Scope("rdf.Convert")
	batches, err := ReadBatches(s, patterns, from)
	if err != nil {
		return err
	}
	return write(s, batches, true, path, to)
}

// write may reuse the batches' memory if it owns them, as their only consumer.
func write(s beam.Scope, batches beam.PCollection, owns bool, path string, opts WriteOptions) error {
	c, err := codec.ForWriting(string(cmp.Or(opts.Format, FormatOf(path), syntax.NQuads)), opts.Prefixes)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", cmp.Or(path, "the output"), err)
	}
	if batches = batch.Global(s, batches); !c.Lines {
		batches, owns = beam.ParDo(s, &groupFn{Owns: owns}, batches), true
	}
	config := encode.Config{Prefixes: opts.Prefixes, Canonical: opts.Canonical}
	chunks, err := batch.Map(s, batches, &encoder{Format: c.Name, Config: config, Owns: owns}, counterGroup, nil)
	if err != nil {
		return err
	}
	if opts.Compression == "" && compression.OfName(path) == nil {
		chunks = staging.Recycle(s, chunks)
	}
	framing := files.Framing{
		Header: []byte(c.Header), Separator: []byte(c.Separator), Footer: []byte(c.Footer), Extension: c.Extensions[0],
	}
	return files.Write(s, chunks, path, framing, opts.WriteOptions)
}

// groupFn keeps a bundle's consecutive statements about a subject in one batch.
type groupFn struct {
	Owns bool

	grouper encode.Grouper
}

func (fn *groupFn) ProcessElement(b term.Batch, emit func(term.Batch)) {
	ready := fn.grouper.Add(b)
	if fn.Owns {
		spare.Put(b.Data)
	}
	if ready.Len() > 0 {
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
	Owns   bool
}

func (e *encoder) Map(_ context.Context, b term.Batch, out *files.Results[[]byte]) error {
	c, err := codec.Named(e.Format)
	if err != nil {
		return err
	}
	chunk, err := c.Append(spare.Get(b.Size()+b.Size()/4), b, &e.Config)
	if err != nil {
		return err
	}
	if e.Owns {
		spare.Put(b.Data)
	}
	out.Add(CounterStatementsWritten, int64(b.Len()))
	return out.Emit(chunk)
}
