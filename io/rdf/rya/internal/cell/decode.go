package cell

import (
	"encoding/binary"
	"fmt"

	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/rdf/term"
)

var errCell = fmt.Errorf("%w: sheaf did not write this cell", row.ErrCorrupt)

// Visibility returns the visibility in a cell's qualifier. If the qualifier is
// malformed, it is not known who may see the cell.
func Visibility(qualifier []byte) ([]byte, error) {
	if len(qualifier) == 0 {
		return nil, nil
	}
	var identity fields
	if !identity.parse(qualifier) {
		return nil, errCell
	}
	return wire.Bytes(identity[fieldVisibility]), nil
}

// A Decoder reads statements from cells. The zero Decoder is ready to use.
type Decoder struct {
	terms           row.Decoder
	key             row.Key
	identity, value fields
}

// Decode sets s from a cell that holds a statement. It reports false for Rya's
// version marker. s is valid until the cell's bytes change or the decoder is used again.
func (d *Decoder) Decode(c *Cell, hashed bool, s *term.Statement) (bool, error) {
	if !d.identity.parse(c.Qualifier) || !d.value.parse(c.Value) {
		return false, errCell
	}
	whole := c.Row
	if d.value[fieldRow] != "" {
		whole = wire.Bytes(d.value[fieldRow])
	}
	layout := row.SPO
	switch n := len(whole) - 1; {
	case c.Table <= OSP:
		layout = row.Layouts()[c.Table]
	case c.Table == Entity && n >= 0:
		if whole[n] == incoming {
			layout = row.OSP
		}
		whole = whole[:n]
	}
	k := &d.key
	k.Context, k.Original = d.identity[fieldContext], d.value[fieldOriginal]
	if err := k.ParseRow(whole, layout, hashed && c.Table <= OSP); err != nil {
		return false, err
	}
	if err := d.terms.Decode(k, s); err != nil {
		return false, err
	}
	s.Metadata = term.Metadata{
		Qualifier: d.identity[fieldQualifier], Visibility: d.identity[fieldVisibility], Value: d.value[fieldValue], Timestamp: c.Timestamp,
	}
	if exact := d.value[fieldTimestamp]; len(exact) == 8 {
		s.Timestamp = int64(binary.BigEndian.Uint64(wire.Bytes(exact)))
	}
	if s.Timestamp == 0 {
		s.Mark(term.FieldTimestamp)
	}
	return k.Original != "" || !IsMarker(s), nil
}
