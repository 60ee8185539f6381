package parse

import (
	"slices"

	"github.com/sheaf/sheaf/internal/spare"
	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/term"
)

const (
	// BatchSize is the size at which a batch is emitted.
	BatchSize = 240 << 10
	// maxPrefixes bounds the prefixes that every batch of a file carries.
	maxPrefixes = 256
)

// Output gathers statements into batches.
type Output struct {
	*Config
	Batch term.Batch
}

// NewOutput returns an Output with an empty batch.
func NewOutput(c *Config) Output {
	o := Output{Config: c}
	if c.Scratch != nil {
		o.Batch.Data = c.Scratch.batch
	}
	return o
}

// Full reports whether the batch should be flushed.
func (o *Output) Full() bool { return len(o.Batch.Data) >= BatchSize }

// Flush emits the batch, unless it is empty, and starts another.
func (o *Output) Flush() error {
	if o.Batch.Count == 0 {
		return nil
	}
	batch, next := o.Batch, term.Batch{Prefixes: o.Batch.Prefixes}
	if o.Full() {
		next.Data = spare.Get(BatchSize + 16<<10)
	}
	o.Batch, batch.Prefixes = next, slices.Clip(batch.Prefixes)
	return o.Emit(batch)
}

// Declare notes a prefix for writers to reuse.
func (o *Output) Declare(name, namespace string) {
	p := term.Prefix{Name: name, Namespace: namespace}
	if len(o.Batch.Prefixes) < maxPrefixes && len(name)+len(namespace) <= 256 && !slices.Contains(o.Batch.Prefixes, p) {
		o.Batch.Prefixes = append(o.Batch.Prefixes, p)
	}
}

// Add adds a statement that has not been checked, or rejects it if it is not
// valid RDF. It calls line only if it needs the statement's line.
func (o *Output) Add(s *term.Statement, line func() int64) error {
	start := len(o.Batch.Data)
	o.Batch.Append(s)
	if err := lex.CheckStatement(o.Batch.Data, start); err != nil {
		o.Batch.Data, o.Batch.Count = o.Batch.Data[:start], o.Batch.Count-1
		return o.Reject(&Error{Line: line(), Text: s.String(), Err: WithBaseHint(err)})
	}
	for b, i, terms := o.Batch.Data, start, 0; terms < 4 && b[i] != wire.None; i, terms = wire.Skip(b, i), terms+1 {
		b[i] |= wire.Checked
	}
	if o.Positions {
		o.Batch.Lines = append(o.Batch.Lines, line())
	}
	if o.Full() {
		return o.Flush()
	}
	return nil
}
