package syntax

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/sheaf/sheaf/io/rdf/internal/codec"
	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// An Error is a fault in a document: its Line, its cause Err, and the Text of
// the statement if that is being skipped. Failures of the io.Reader are returned
// as they are.
type Error = parse.Error

// ParseOptions are the options of [Parse] and [Statements].
type ParseOptions struct {
	// Base is the IRI that relative ones are resolved against. Without one, here
	// or in the document, a relative IRI is an error.
	Base string
	// BlankScope, of ASCII letters and digits, starts every blank node's label.
	// Give documents different ones to keep their nodes apart. Without it labels
	// stay as written, and unlabelled nodes are genid-1, genid-2 and so on.
	BlankScope string
	// Contexts maps the URL of a JSON-LD context to its text. A document that
	// refers to any other is an error.
	Contexts map[string][]byte
	// Lenient accepts RDF/XML that repeats an rdf:ID.
	Lenient bool
	// Positions fills in each batch's Lines.
	Positions bool
	// Skip, if set, is given each bad statement, and parsing goes on at the next
	// unless it returns an error. Input past a limit, and XML or JSON with a broken
	// structure, end the parse all the same.
	Skip func(*Error) error
}

// Parse reads a document and passes its statements to emit, in batches that emit
// may keep. It stops at the first error, its own or emit's.
func Parse(r io.Reader, format Format, opts ParseOptions, emit func(term.Batch) error) error {
	c, err := codec.Named(string(format))
	if err != nil {
		return err
	}
	if err := codec.CheckBase(opts.Base); err != nil {
		return err
	}
	for _, char := range []byte(opts.BlankScope) {
		if !(lex.Letter | lex.Digit).ASCII(char) {
			return fmt.Errorf("the blank node scope %q may have only letters and digits", opts.BlankScope)
		}
	}
	return c.Parse(r, &parse.Config{
		Base: opts.Base, Scope: parse.Scope(opts.BlankScope), Contexts: opts.Contexts,
		Lenient: opts.Lenient, Positions: opts.Positions, Skip: opts.Skip, Emit: emit,
	})
}

// Statements is Parse one statement at a time. An error ends the sequence, and
// some statements before it may not have been yielded. To keep a few statements
// of a large document, keep their [term.Statement.Clone].
func Statements(r io.Reader, format Format, opts ParseOptions) iter.Seq2[term.Statement, error] {
	return func(yield func(term.Statement, error) bool) {
		err := Parse(r, format, opts, func(b term.Batch) error {
			for _, s := range b.All() {
				if !yield(*s, nil) {
					return errStopped
				}
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(term.Statement{}, err)
		}
	}
}

var errStopped = errors.New("the loop has ended")
