package rdf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/rdf/internal/codec"
	"github.com/sheaf/sheaf/io/rdf/internal/ntriples"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/syntax"
	"github.com/sheaf/sheaf/io/rdf/term"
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

type results = files.Results[term.Batch]

// fileFormat is the files.Format of every syntax.
type fileFormat struct {
	Format             syntax.Format
	Base               string
	Contexts           map[string][]byte
	Lenient, Positions bool
}

func (f *fileFormat) codec(file files.File) *codec.Codec {
	c, _ := codec.Named(string(cmp.Or(f.Format, FormatOf(file.Path))))
	return c
}

func (f *fileFormat) Splittable(file files.File) bool { return f.codec(file).Lines }

func (f *fileFormat) Read(_ context.Context, split *files.Split[term.Batch]) error {
	c := f.codec(split.File)
	r := fileReader{path: split.File.Path, config: parse.Config{
		Base: f.Base, Scope: parse.Scope("f" + split.File.ID()), Contexts: f.Contexts, Lenient: f.Lenient, Positions: f.Positions,
	}}
	if c.Lines {
		return split.Lines(func(block *files.Block, out *results) error { return r.lines(block, c.Graphs, out) })
	}
	if c.Relative && f.Base == "" {
		r.config.Base = location(split.File.Path)
	}
	return split.Go(func(out *results) (err error) {
		var text io.ReadCloser
		if c.XML {
			text, err = split.Open(0)
		} else {
			text, err = split.OpenText()
		}
		if err != nil {
			return err
		}
		defer text.Close()
		return r.stream(text, c, out)
	})
}

// location returns a file's IRI, which is the same however its path is spelt.
func location(path string) string {
	u := url.URL{Scheme: "file", Path: vfs.PlaceOf(path).Path}
	if scheme, rest, remote := strings.Cut(u.Path, "://"); remote {
		u.Scheme = scheme
		u.Host, u.Path, _ = strings.Cut(rest, "/")
	}
	u.Path = "/" + strings.TrimPrefix(u.Path, "/")
	return u.String()
}

// A fileReader passes one file's statements and faults to the pipeline. Each
// piece of work has its own copy.
type fileReader struct {
	path   string
	config parse.Config
}

func (r fileReader) emit(b term.Batch, out *results) error {
	if out.Add(StatementsRead, int64(b.Len())); b.Len() == 0 {
		return nil
	}
	b.File = r.path
	return out.Emit(b)
}

func (r fileReader) record(e *parse.Error) files.BadRecord {
	return files.BadRecord{Source: r.path, Line: e.Line, Reason: e.Err.Error(), Data: []byte(e.Text)}
}

// lines parses a block. Its first line is looked up only when it is needed,
// since that may mean reading all the file before it.
func (r fileReader) lines(block *files.Block, quads bool, out *results) (err error) {
	var first int64
	if r.config.Positions {
		if first, err = block.Line(0); err != nil {
			return err
		}
	}
	r.config.Skip = func(e *parse.Error) error {
		line, err := block.Line(0)
		if err != nil {
			return err
		}
		e.Line += line - first
		return out.Reject(r.record(e))
	}
	b, err := ntriples.ParseLines(block.Data, first, quads, &r.config)
	if err != nil {
		return err
	}
	return r.emit(b, out)
}

func (r fileReader) stream(text io.Reader, c *codec.Codec, out *results) error {
	out.Add(StatementsRead, 0)
	r.config.Emit = func(b term.Batch) error { return r.emit(b, out) }
	if out.SkipsBad() {
		r.config.Skip = func(e *parse.Error) error { return out.Reject(r.record(e)) }
	}
	err := c.Parse(text, &r.config)
	if fault, ok := errors.AsType[*parse.Error](err); ok {
		return r.record(fault)
	}
	return err
}
