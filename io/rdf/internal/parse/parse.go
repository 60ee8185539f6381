// Package parse is what every RDF parser needs around its grammar: buffered
// input with line numbers, batched output, errors, blank node labels and IRI
// resolution.
package parse

import (
	"fmt"

	"github.com/sheaf/sheaf/io/rdf/term"
)

// Config is one parser's settings. See syntax.ParseOptions for their meaning.
type Config struct {
	Base      string
	Scope     Scope
	Positions bool
	Lenient   bool
	Contexts  map[string][]byte

	// Emit takes each batch.
	Emit func(term.Batch) error
	// Skip, if set, takes each bad statement, and the parser goes on.
	Skip func(*Error) error

	// Scratch, if set, lends the parser its memory. A batch is then valid only
	// until the parser goes on.
	Scratch *Scratch

	// BufferSize overrides the size of reads, so that tests can put the end of
	// the buffer anywhere.
	BufferSize int
}

// Scratch is the memory that the parser of one small file leaves to the next.
type Scratch struct{ input, batch []byte }

// NewScratch returns enough for most such files.
func NewScratch() *Scratch {
	return &Scratch{input: make([]byte, 0, 8*firstRead), batch: make([]byte, 0, 64<<10)}
}

// Reject passes a bad statement to Skip, or without one returns it as the error.
func (c *Config) Reject(e *Error) error {
	if c.Skip == nil {
		return e
	}
	return c.Skip(e)
}

// An Error is a fault in a document, as opposed to a failure to read it.
type Error struct {
	// Line counts from 1. It is 0 if the fault has no one place.
	Line int64
	// Text is the bad statement, if the parser could tell where it ends.
	Text string
	// Err is the cause.
	Err error
}

// Error returns the line and the cause.
func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Err.Error()
	}
	return fmt.Sprintf("line %d: %v", e.Line, e.Err)
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }
