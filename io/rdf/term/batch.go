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
}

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
	dst := make([]byte, 0, len(b.Data)+len(b.File)+len(b.Lines)+32)
	dst = wire.AppendText(append(dst, version), b.File)
	dst = binary.AppendUvarint(dst, uint64(len(b.Lines)))
	var previous int64
	for _, line := range b.Lines {
		dst = binary.AppendVarint(dst, line-previous)
		previous = line
	}
	return append(dst, b.Data...), nil
}

// UnmarshalBinary decodes what MarshalBinary returned. It does not keep data.
func (b *Batch) UnmarshalBinary(data []byte) error {
	r := bytes.NewBuffer(data)
	if v, err := r.ReadByte(); err != nil || v != version {
		return ErrCorrupt
	}
	n, err := binary.ReadUvarint(r)
	if err != nil || n > uint64(r.Len()) {
		return ErrCorrupt
	}
	out := Batch{File: string(r.Next(int(n)))}
	if n, err = binary.ReadUvarint(r); err != nil || n > uint64(r.Len()) {
		return ErrCorrupt
	}
	out.Lines = slices.Grow(out.Lines, int(n))
	var line int64
	for range n {
		step, err := binary.ReadVarint(r)
		if err != nil {
			return ErrCorrupt
		}
		line += step
		out.Lines = append(out.Lines, line)
	}
	out.Data = append(out.Data, r.Bytes()...)
	for i := 0; i < len(out.Data); out.Count++ {
		if i = wire.CheckStatement(out.Data, i); i < 0 {
			return ErrCorrupt
		}
	}
	*b = out
	return nil
}
