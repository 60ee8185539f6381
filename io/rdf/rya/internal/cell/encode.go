package cell

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/visibility"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/io/table"
)

// An Encoder makes the cells of one statement at a time. The zero Encoder is
// ready to use.
type Encoder struct {
	keys      row.Encoder
	statement *term.Statement
	key       *row.Key
	qualifier []byte
	value     fields
	timestamp int64

	cell                       Cell
	digest                     [sha256.Size]byte
	exactTime                  [8]byte
	row, short, spo, valueRoom []byte
	text                       []byte
	tokens                     [][]byte
}

// Load makes s the current statement, or says why it cannot be stored. s must have
// its timestamp, and must not change while it is current.
func (e *Encoder) Load(s *term.Statement) error {
	k, err := e.keys.Encode(s)
	if err != nil {
		return err
	}
	if k.Original == "" && IsMarker(s) {
		k.Original = "\x00" // changes no term, but sets the user's statement apart from the marker
	}
	return e.load(s, k)
}

func (e *Encoder) load(s *term.Statement, k *row.Key) error {
	if s.Visibility != "" {
		if err := visibility.Check(wire.Bytes(s.Visibility)); err != nil {
			return err
		}
	}
	identity := fields{fieldVisibility: s.Visibility, fieldContext: k.Context, fieldQualifier: s.Qualifier}
	if k.Original != "" {
		e.digest = sha256.Sum256(wire.Bytes(k.Original))
		identity[fieldDigest] = borrow(e.digest[:digestLen])
	}
	if e.qualifier = identity.append(e.qualifier[:0]); len(e.qualifier) > table.MaxQualifier {
		return fmt.Errorf("the graph, qualifier and visibility take %d bytes; a cell has room for %d", len(e.qualifier), table.MaxQualifier)
	}
	const framing = 128 // lengths, separators, the hash prefix and a timestamp
	size := framing + len(k.Subject) + len(k.Predicate) + len(k.Object.Data) + len(k.Object.Datatype) + len(k.Original) + len(s.Value)
	if size > table.MaxValue {
		return fmt.Errorf("the statement takes %d bytes; a cell has room for %d", size, table.MaxValue)
	}
	e.statement, e.key = s, k
	e.value = fields{fieldOriginal: k.Original, fieldValue: s.Value}
	if e.timestamp = min(max(s.Timestamp, 0), table.MaxTimestamp); e.timestamp != s.Timestamp {
		binary.BigEndian.PutUint64(e.exactTime[:], uint64(s.Timestamp))
		e.value[fieldTimestamp] = borrow(e.exactTime[:])
	}
	return nil
}

// Core gives put the current statement's cell in each core table.
func (e *Encoder) Core(hashed bool, put func(*Cell)) {
	for t, layout := range row.Layouts() {
		e.row = e.key.AppendRow(e.row[:0], layout, hashed)
		put(e.own(Table(t), e.row))
	}
}

// own returns the cell for a row that spells the statement out.
func (e *Encoder) own(t Table, whole []byte) *Cell {
	if len(whole) <= table.MaxRowKey {
		return e.holding(t, whole, nil)
	}
	e.short = shorten(e.short[:0], whole)
	return e.holding(t, e.short, whole)
}

// holding returns a cell whose value holds the statement's row, if one is given.
func (e *Encoder) holding(t Table, key, whole []byte) *Cell {
	e.value[fieldRow] = borrow(whole)
	e.valueRoom = e.value.append(e.valueRoom[:0])
	e.cell = Cell{t, key, e.qualifier, e.valueRoom, e.timestamp}
	return &e.cell
}

// Rya adds a statement with this subject and predicate to every instance.
const (
	markerNamespace    = "urn:org.apache.rya/2012/05#"
	oldMarkerNamespace = "urn:mvm.rya/2012/05#"
)

// IsMarker reports whether s has the shape of Rya's version marker.
func IsMarker(s *term.Statement) bool {
	return (s.Subject.Value == markerNamespace+"rts" && s.Predicate.Value == markerNamespace+"version" ||
		s.Subject.Value == oldMarkerNamespace+"rts" && s.Predicate.Value == oldMarkerNamespace+"version") && s.Graph.IsZero()
}

// Marker gives put the cells of Rya's version marker.
func Marker(hashed bool, put func(*Cell)) {
	s := term.Statement{Subject: term.IRI(markerNamespace + "rts"), Predicate: term.IRI(markerNamespace + "version"), Object: term.Literal("3.0.0")}
	var e Encoder
	k, _ := e.keys.Encode(&s) // a constant that is known to be valid
	_ = e.load(&s, k)
	e.Core(hashed, put)
}

func borrow(b []byte) string { return wire.Str(b) }
