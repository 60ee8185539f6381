package term

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/sheaf/sheaf/io/rdf/internal/wire"
)

// version starts the binary form of a statement or a batch.
const version = 1

// ErrCorrupt reports bytes that are not an encoded statement or batch.
var ErrCorrupt = errors.New("term: corrupt or unsupported binary encoding")

// AppendBinary appends a compact encoding of s. The same statement always
// gives the same bytes, so they can serve as a key. The error is always nil.
func (s Statement) AppendBinary(dst []byte) ([]byte, error) {
	return s.append(append(dst, version)), nil
}

// MarshalBinary returns the encoding of [Statement.AppendBinary].
func (s Statement) MarshalBinary() ([]byte, error) {
	size := len(s.Subject.Value) + len(s.Predicate.Value) + len(s.Object.Value) + len(s.Object.Datatype) + len(s.Graph.Value)
	return s.AppendBinary(make([]byte, 0, size+32))
}

// UnmarshalBinary decodes what MarshalBinary returned. It does not keep data.
func (s *Statement) UnmarshalBinary(data []byte) error {
	if len(data) == 0 || data[0] != version || wire.CheckStatement(data, 1) != len(data) {
		return ErrCorrupt
	}
	s.decode(bytes.Clone(data), 1)
	return nil
}

// Clone returns a copy of s that shares no memory with the batch it came from.
func (s Statement) Clone() Statement {
	b, _ := s.MarshalBinary()
	s.decode(b, 1)
	return s
}

func (t *Term) append(dst []byte) []byte {
	switch t.Kind {
	case KindIRI:
		return wire.Append(dst, wire.IRI, t.Value)
	case KindBlank:
		return wire.Append(dst, wire.Blank, t.Value)
	case KindTriple:
		if !wire.IsTriple(wire.Bytes(t.Value)) { // not made by Triple: writers refuse the empty parts
			return append(dst, wire.Triple, wire.None, wire.None, wire.None)
		}
		return append(append(dst, wire.Triple), t.Value...)
	case KindLiteral:
		switch {
		case t.Language != "" || t.Direction != NoDirection:
			return wire.AppendText(wire.Append(dst, wire.Lang|byte(t.Direction&3)*wire.LTR, t.Value), t.Language)
		case t.Datatype != "" && t.Datatype != XSDString:
			return wire.AppendText(wire.Append(dst, wire.Typed, t.Value), t.Datatype)
		}
		return wire.Append(dst, wire.String, t.Value)
	}
	return append(dst, wire.None)
}

var kinds = [8]Kind{
	wire.IRI: KindIRI, wire.Blank: KindBlank, wire.Triple: KindTriple,
	wire.String: KindLiteral, wire.Typed: KindLiteral, wire.Lang: KindLiteral,
}

// decode points t into the term at b[i], and returns the index after it.
func (t *Term) decode(b []byte, i int) int {
	tag := b[i]
	kind := tag & wire.KindMask
	*t = Term{Kind: kinds[kind]}
	switch kind {
	case wire.None:
		return i + 1
	case wire.Triple:
		end := wire.Skip(b, i)
		t.Value = wire.Str(b[i+1 : end])
		return end
	}
	t.Value, i = text(b, i+1)
	switch kind {
	case wire.Typed:
		t.Datatype, i = text(b, i)
	case wire.Lang:
		t.Direction = Direction(tag / wire.LTR & 3)
		t.Language, i = text(b, i)
	}
	return i
}

func text(b []byte, i int) (string, int) {
	s, i := wire.Text(b, i)
	return wire.Str(s), i
}

func (s *Statement) append(dst []byte) []byte {
	dst = s.Graph.append(s.Object.append(s.Predicate.append(s.Subject.append(dst))))
	fields := s.nonZero() | s.Empty&(FieldTimestamp<<1-1)
	dst = append(dst, byte(fields))
	if fields&FieldQualifier != 0 {
		dst = wire.AppendText(dst, s.Qualifier)
	}
	if fields&FieldVisibility != 0 {
		dst = wire.AppendText(dst, s.Visibility)
	}
	if fields&FieldValue != 0 {
		dst = wire.AppendText(dst, s.Value)
	}
	if fields&FieldTimestamp != 0 {
		dst = binary.AppendVarint(dst, s.Timestamp)
	}
	return dst
}

func (s *Statement) decode(b []byte, i int) int {
	i = s.Graph.decode(b, s.Object.decode(b, s.Predicate.decode(b, s.Subject.decode(b, i))))
	s.Metadata = Metadata{}
	fields := Fields(b[i])
	i++
	if fields == 0 {
		return i
	}
	if fields&FieldQualifier != 0 {
		s.Qualifier, i = text(b, i)
	}
	if fields&FieldVisibility != 0 {
		s.Visibility, i = text(b, i)
	}
	if fields&FieldValue != 0 {
		s.Value, i = text(b, i)
	}
	if fields&FieldTimestamp != 0 {
		var n int
		s.Timestamp, n = binary.Varint(b[i:])
		i += n
	}
	s.Mark(fields)
	return i
}
