package term

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"sort"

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
	// File is the file that the statements were read from, if there is just one.
	File string
	// Sources take the place of File if there are several. See [Batch.FileOf].
	Sources []Source
	// Lines, if positions were asked for, holds each statement's line in its file.
	Lines []int64
	// Prefixes are those that the files have declared so far. They change no
	// statement, but let a Turtle writer use the same ones.
	Prefixes []Prefix
}

// A Source is the file of a batch's statements from the End of the Source before
// it up to, but not including, statement End.
type Source struct {
	File string
	End  int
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

// maxPrefixes bounds the prefixes that Extend gathers.
const maxPrefixes = 1024

// Extend copies the statements of next to the end of the batch, with their files,
// lines and prefixes.
func (b *Batch) Extend(next Batch) {
	if len(b.Sources)+len(next.Sources) == 0 && (b.Count == 0 || b.File == next.File) {
		b.File = next.File
	} else {
		b.addSource(b.File, b.Count)
		for _, source := range next.Sources {
			b.addSource(source.File, b.Count+min(source.End, next.Count))
		}
		b.addSource(next.File, b.Count+next.Count)
		b.File = ""
	}
	if len(next.Lines) > 0 {
		unknown := make([]int64, max(b.Count-len(b.Lines), 0))
		b.Lines = append(append(b.Lines, unknown...), next.Lines...)
	}
	for _, prefix := range next.Prefixes {
		if len(b.Prefixes) < maxPrefixes && !slices.Contains(b.Prefixes, prefix) {
			b.Prefixes = append(b.Prefixes, prefix)
		}
	}
	b.Data, b.Count = append(b.Data, next.Data...), b.Count+next.Count
}

// addSource leaves out a source of no statements.
func (b *Batch) addSource(file string, end int) {
	if n := len(b.Sources); end > 0 && (n == 0 || end > b.Sources[n-1].End) {
		b.Sources = append(b.Sources, Source{File: file, End: end})
	}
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

// FileOf returns the file that statement i was read from, or "" if it is not known.
func (b Batch) FileOf(i int) string {
	if n := sort.Search(len(b.Sources), func(n int) bool { return i < b.Sources[n].End }); n < len(b.Sources) {
		return b.Sources[n].File
	}
	return b.File
}

// Line returns the line of statement i in its file, or 0 if it is not known.
func (b Batch) Line(i int) int64 {
	if i < len(b.Lines) {
		return b.Lines[i]
	}
	return 0
}

// MarshalBinary encodes the batch. The error is always nil.
func (b Batch) MarshalBinary() ([]byte, error) {
	head := binary.AppendUvarint(wire.AppendText([]byte{version}, b.File), uint64(len(b.Sources)))
	for _, source := range b.Sources {
		head = binary.AppendUvarint(wire.AppendText(head, source.File), uint64(source.End))
	}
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
		// Each statement takes a byte or more, so End is a length too.
		out.Sources = append(out.Sources, Source{File: text(), End: length()})
	}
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
