package term

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/sheaf/sheaf/io/rdf/internal/wire"
)

// A Batch is a run of statements in one block of bytes. It is the unit that
// sources emit and sinks take. The zero Batch is empty and ready to use.
//
// Statements read from a batch point into it, so a batch that has been read or
// emitted is never changed or reused: start a new one.
type Batch struct {
	// Data holds the encoded statements. Only [Batch.Append] and the parsers
	// may write it.
	Data []byte
	// Count is the number of statements.
	Count int
	// File is the file that the statements were read from, if there is one.
	File string
	// Lines, if positions were asked for, holds each statement's line in File.
	Lines []int64
	// Prefixes are those that File has declared so far. They change no
	// statement, but let a Turtle writer use the same ones.
	Prefixes []Prefix
}

// A Prefix is a short name for the IRIs that start with a namespace.
type Prefix struct{ Name, Namespace string }

// NewBatch returns a batch of the given statements.
func NewBatch(statements ...Statement) Batch {
	var b Batch
	for i := range statements {
		b.Append(&statements[i])
	}
	return b
}

// Len returns the number of statements.
func (b Batch) Len() int { return b.Count }

// Size returns the number of bytes that the statements take.
func (b Batch) Size() int { return len(b.Data) }

// Grow makes room for n more bytes. A statement takes the length of its texts
// and about ten bytes more.
func (b *Batch) Grow(n int) { b.Data = slices.Grow(b.Data, n) }

// Append copies s to the end of the batch. It keeps none of s's strings, and
// allocates only when the batch must grow.
func (b *Batch) Append(s *Statement) {
	b.Data = s.append(b.Data)
	b.Count++
}

// All yields each statement with its index, without copying. The Statement
// itself is overwritten at each step; a copy of it stays valid, and keeps the
// whole batch in memory unless it is made by [Statement.Clone].
func (b Batch) All() iter.Seq2[int, *Statement] {
	return func(yield func(int, *Statement) bool) {
		var s Statement
		for n, i := 0, 0; i < len(b.Data); n++ {
			i = s.decode(b.Data, i)
			if !yield(n, &s) {
				return
			}
		}
	}
}

// Statements returns all the statements, which point into the batch.
func (b Batch) Statements() []Statement {
	all := make([]Statement, 0, b.Count)
	for _, s := range b.All() {
		all = append(all, *s)
	}
	return all
}

// Line returns the line in File of statement i, or 0 if it is not known.
func (b Batch) Line(i int) int64 {
	if i < len(b.Lines) {
		return b.Lines[i]
	}
	return 0
}

// MarshalBinary encodes the batch. The error is always nil.
func (b Batch) MarshalBinary() ([]byte, error) {
	head := wire.AppendText([]byte{version}, b.File)
	head = binary.AppendUvarint(head, uint64(len(b.Prefixes)))
	for _, p := range b.Prefixes {
		head = wire.AppendText(wire.AppendText(head, p.Name), p.Namespace)
	}
	head = binary.AppendUvarint(head, uint64(len(b.Lines)))
	var previous int64
	for _, line := range b.Lines {
		head = binary.AppendVarint(head, line-previous)
		previous = line
	}
	return append(head, b.Data...), nil
}

// UnmarshalBinary decodes what MarshalBinary returned. It does not keep data.
func (b *Batch) UnmarshalBinary(data []byte) error {
	if len(data) == 0 || data[0] != version {
		return ErrCorrupt
	}
	r, ok := bytes.NewBuffer(data[1:]), true
	length := func() int {
		n, err := binary.ReadUvarint(r)
		if ok = ok && err == nil && n <= uint64(r.Len()); !ok {
			return 0
		}
		return int(n)
	}
	text := func() string { return string(r.Next(length())) }

	out := Batch{File: text()}
	for range length() {
		out.Prefixes = append(out.Prefixes, Prefix{Name: text(), Namespace: text()})
	}
	var line int64
	for range length() {
		step, err := binary.ReadVarint(r)
		ok, line = ok && err == nil, line+step
		out.Lines = append(out.Lines, line)
	}
	out.Data = append(out.Data, r.Bytes()...)
	for i := 0; ok && i < len(out.Data); out.Count++ {
		i = wire.CheckStatement(out.Data, i)
		ok = i >= 0
	}
	if !ok {
		return ErrCorrupt
	}
	*b = out
	return nil
}
