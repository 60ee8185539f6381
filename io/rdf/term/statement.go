package term

import "github.com/sheaf/sheaf/io/rdf/internal/wire"

// A Statement is a triple in a graph, with the metadata that Rya stores
// beside it. A zero Graph is the default graph.
//
// The == operator is exact. [Statement.Equal] is Rya's looser equality.
type Statement struct {
	Subject, Predicate, Object, Graph Term
	Metadata
}

// Fields is a set of Metadata's fields.
type Fields uint8

// The fields of Metadata.
const (
	FieldQualifier  Fields = wire.Qualifier
	FieldVisibility Fields = wire.Visibility
	FieldValue      Fields = wire.Value
	FieldTimestamp  Fields = wire.Timestamp
)

// Metadata is what a Rya cell holds beyond the statement. No RDF syntax
// carries it. Rya tells an absent field from an empty one: here a field is
// present if it is not zero, or if it is listed in Empty.
type Metadata struct {
	Qualifier  string
	Visibility string // an Accumulo visibility expression
	Value      string // opaque bytes
	Timestamp  int64  // milliseconds since the epoch
	Empty      Fields // the fields that are zero, yet present
}

// Has reports whether all the given fields are present.
func (m *Metadata) Has(f Fields) bool { return (m.nonZero()|m.Empty)&f == f }

// Mark makes the given fields present even if they are zero. Call it after
// setting them.
func (m *Metadata) Mark(f Fields) { m.Empty = (m.Empty | f) &^ m.nonZero() }

func (m *Metadata) nonZero() (f Fields) {
	if m.Qualifier != "" {
		f |= FieldQualifier
	}
	if m.Visibility != "" {
		f |= FieldVisibility
	}
	if m.Value != "" {
		f |= FieldValue
	}
	if m.Timestamp != 0 {
		f |= FieldTimestamp
	}
	return f
}
