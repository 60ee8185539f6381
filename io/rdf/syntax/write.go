package syntax

import (
	"errors"
	"io"

	"github.com/sheaf/sheaf/io/rdf/internal/codec"
	"github.com/sheaf/sheaf/io/rdf/internal/encode"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// WriteOptions are the options of a [Writer].
type WriteOptions struct {
	// Prefixes maps prefixes to namespaces, for Turtle and TriG. They come before
	// the input's own, well-known ones, and those made up for other vocabularies.
	Prefixes map[string]string
	// Canonical writes canonical N-Triples or N-Quads, which differ from the
	// default only in that language tags are in lower case.
	Canonical bool
}

// A Writer writes one document. It buffers, so the error about a statement may
// come from a later call; after one, every call fails. No syntax holds a
// statement's metadata.
type Writer struct {
	w       io.Writer
	codec   *codec.Codec
	config  encode.Config
	singles term.Batch
	grouper encode.Grouper
	chunk   []byte
	started bool
	err     error
}

// NewWriter returns a Writer, which must be closed.
func NewWriter(w io.Writer, format Format, opts WriteOptions) (*Writer, error) {
	c, err := codec.ForWriting(string(format), opts.Prefixes)
	if err != nil {
		return nil, err
	}
	return &Writer{w: w, codec: c, config: encode.Config(opts)}, nil
}

// Write writes a statement.
func (w *Writer) Write(s term.Statement) error {
	if w.err != nil {
		return w.err
	}
	if w.singles.Append(&s); w.singles.Size() >= parse.BatchSize {
		w.flushSingles()
	}
	return w.err
}

// WriteBatch writes a batch of statements.
func (w *Writer) WriteBatch(b term.Batch) error {
	w.flushSingles()
	w.add(b)
	return w.err
}

// Close ends the document. It does not close the io.Writer.
func (w *Writer) Close() error {
	w.flushSingles()
	w.encode(w.grouper.Take())
	end := w.codec.Footer
	if !w.started {
		end = w.codec.Header + end
	}
	if w.err == nil {
		_, w.err = io.WriteString(w.w, end)
	}
	err := w.err
	if err == nil {
		w.err = errors.New("the RDF writer is closed")
	}
	return err
}

func (w *Writer) flushSingles() {
	w.add(w.singles)
	w.singles.Data, w.singles.Count = w.singles.Data[:0], 0
}

func (w *Writer) add(b term.Batch) {
	if !w.codec.Lines && b.Len() > 0 {
		b = w.grouper.Add(b)
	}
	w.encode(b)
}

func (w *Writer) encode(b term.Batch) {
	if w.err != nil || b.Len() == 0 {
		return
	}
	before := w.codec.Header
	if w.started {
		before = w.codec.Separator
	}
	w.started = true
	if w.chunk, w.err = w.codec.Append(append(w.chunk[:0], before...), b, &w.config); w.err == nil {
		_, w.err = w.w.Write(w.chunk)
	}
}
