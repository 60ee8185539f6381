package rdf

import (
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/spare"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// A Located is a statement with the place it was read from.
type Located struct {
	Statement term.Statement
	File      string
	// Line counts from 1, in the decompressed text. A statement that spans lines
	// has the one on which its object ends. JSON-LD has no lines, and gives 0.
	Line int64
}

// Pack turns a PCollection of [term.Statement] into one of [term.Batch], in the
// global window.
func Pack(s beam.Scope, statements beam.PCollection) (beam.PCollection, error) {
	return batch.Pack(s, statements, &packer{})
}

// Unpack turns a PCollection of [term.Batch] into one of [term.Statement]. A
// statement shares its batch's memory: a DoFn that keeps a few of many should
// keep their [term.Statement.Clone].
func Unpack(s beam.Scope, batches beam.PCollection) (beam.PCollection, error) {
	return batch.Unpack(s, batches, &unpacker{})
}

type packer struct{ batch term.Batch }

func (p *packer) Add(s term.Statement) (bool, error) {
	p.batch.Append(&s)
	return p.batch.Size() >= batch.TargetSize, nil
}

func (p *packer) Take() (full term.Batch) {
	if full, p.batch = p.batch, (term.Batch{}); full.Size() >= batch.TargetSize {
		p.batch.Data = spare.Get(batch.TargetSize + batch.TargetSize/16)
	}
	return full
}

type unpacker struct{}

func (*unpacker) Unpack(b term.Batch, emit func(term.Statement)) error {
	for _, s := range b.All() {
		emit(*s)
	}
	return nil
}

type locator struct{}

func (*locator) Unpack(b term.Batch, emit func(Located)) error {
	for i, s := range b.All() {
		emit(Located{Statement: *s, File: b.FileOf(i), Line: b.Line(i)})
	}
	return nil
}

// Beam finds coders by name, so these cannot be method values or generic.

func encodeStatement(s term.Statement) ([]byte, error) { return s.MarshalBinary() }

func decodeStatement(data []byte) (s term.Statement, err error) {
	err = s.UnmarshalBinary(data)
	return s, err
}

func encodeBatch(b term.Batch) ([]byte, error) { return b.MarshalBinary() }

func decodeBatch(data []byte) (b term.Batch, err error) {
	err = b.UnmarshalBinary(data)
	return b, err
}

func encodeLocated(l Located) ([]byte, error) {
	b := term.NewBatch(l.Statement)
	b.File, b.Lines = l.File, []int64{l.Line}
	return b.MarshalBinary()
}

func decodeLocated(data []byte) (l Located, err error) {
	b, err := decodeBatch(data)
	for _, s := range b.All() {
		l = Located{Statement: *s, File: b.File, Line: b.Line(0)}
	}
	return l, err
}
