package cell

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/freetext"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/temporal"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// The rows of the index tables. Those marked * hold a statement: they have its
// core cells' qualifier and value, with its plain spo row in the value. The other
// free-text cells have only its visibility, and no value.
//
//	freetext            d 00 ID *
//	                    t 00 token 00 ID
//	freetext_term       l 00 token
//	                    r 00 reversed token
//	temporal            K U *                   an instant
//	                    00 md5(S 00 P) K U *    00 md5(P) K U *    00 md5(S) K U *
//	                    K(a) / K(b) U *         K(b) / K(a) U *    an interval
//	EntityCentricIndex  the plain spo row, then o; the osp row, then i
//
// ID is a digest of the statement's identity, K a time's key, and U is 00 and the
// MD5 of Rya's text for the statement. Rya puts each free-text partition and each
// entity in one row, which would outgrow Bigtable's rows; here each is a range.
const (
	DocPrefix      = "d\x00"
	PostingPrefix  = "t\x00"
	TermPrefix     = "l\x00"
	ReversedPrefix = "r\x00"

	outgoing, incoming = 'o', 'i'
)

// An ID names a statement in the free-text index.
type ID [digestLen]byte

// FreeText gives put the current statement's cells in the two free-text tables.
func (e *Encoder) FreeText(tokenizer freetext.Tokenizer, put func(*Cell)) {
	object := &e.statement.Object
	if object.Kind != term.KindLiteral {
		return
	}
	e.tokens = slices.AppendSeq(e.tokens[:0], tokenizer.Tokens(wire.Bytes(object.Value)))
	if len(e.tokens) == 0 {
		return
	}
	slices.SortFunc(e.tokens, bytes.Compare)
	e.spo = e.key.AppendRow(e.spo[:0], row.SPO, false)
	e.text = append(append(binary.AppendUvarint(e.text[:0], uint64(len(e.qualifier))), e.qualifier...), e.spo...)
	sum := sha256.Sum256(e.text)
	id := sum[:digestLen]
	e.row = append(append(e.row[:0], DocPrefix...), id...)
	put(e.holding(FreeText, e.row, e.spo))

	e.text = (&fields{fieldVisibility: e.statement.Visibility}).append(e.text[:0])
	mention := func(t Table, key []byte) {
		e.row, e.cell = key, Cell{Table: t, Row: key, Qualifier: e.text, Timestamp: e.timestamp}
		put(&e.cell)
	}
	for _, token := range slices.CompactFunc(e.tokens, bytes.Equal) {
		mention(FreeText, append(AppendPostings(e.row[:0], token), id...))
		mention(Terms, append(append(e.row[:0], TermPrefix...), token...))
		mention(Terms, freetext.AppendReversed(append(e.row[:0], ReversedPrefix...), token))
	}
}

// AppendPostings appends the prefix of the rows that list a token's statements.
func AppendPostings(dst, token []byte) []byte {
	return append(append(append(dst, PostingPrefix...), token...), 0)
}

// Temporal gives put the current statement's cells in the temporal table.
func (e *Encoder) Temporal(put func(*Cell)) {
	span, ok := temporal.Of(&e.statement.Object)
	if !ok {
		return
	}
	k := e.key
	e.spo = k.AppendRow(e.spo[:0], row.SPO, false)
	e.text = appendDoc(e.text[:0], k, &e.statement.Object)
	sum := md5.Sum(e.text)
	finish := func(key []byte) {
		e.row = append(append(key, 0), sum[:]...)
		put(e.holding(Temporal, e.row, e.spo))
	}
	if span.Interval {
		finish(AppendInterval(e.row[:0], span.Begin, span.End))
		if ends := AppendInterval(e.text[:0], span.End, span.Begin); !bytes.HasPrefix(e.row, ends) {
			finish(append(e.row[:0], ends...))
		}
		return
	}
	finish(temporal.AppendKey(e.row[:0], span.Begin))
	finish(temporal.AppendKey(AppendInstants(e.row[:0], k.Subject, k.Predicate), span.Begin))
	finish(temporal.AppendKey(AppendInstants(e.row[:0], "", k.Predicate), span.Begin))
	if k.Subject != k.Predicate && k.Subject != "" && k.Predicate != "" {
		finish(temporal.AppendKey(AppendInstants(e.row[:0], k.Subject, ""), span.Begin))
	}
}

// AppendInterval appends the prefix of the rows of an interval.
func AppendInterval(dst []byte, first, second int64) []byte {
	return temporal.AppendKey(append(temporal.AppendKey(dst, first), '/'), second)
}

// AppendInstants appends the prefix of the rows of the instants that have a
// subject, a predicate or both; "" stands for any.
func AppendInstants(dst []byte, subject, predicate string) []byte {
	if subject == "" && predicate == "" {
		return dst
	}
	text := append(dst, subject...) // scratch space, which the hash then overwrites
	if subject != "" && predicate != "" {
		text = append(text, 0)
	}
	text = append(text, predicate...)
	sum := md5.Sum(text[len(dst):])
	return append(append(dst, 0), sum[:]...)
}

// appendDoc appends Rya's text for a statement about a literal.
func appendDoc(dst []byte, k *row.Key, object *term.Term) []byte {
	for _, iri := range [...]string{k.Context, k.Subject, k.Predicate} {
		dst = append(append(dst, iri...), 0)
	}
	dst = append(append(append(dst, '"'), object.Value...), '"')
	switch {
	case object.Language != "":
		return append(append(dst, '@'), object.Language...)
	case object.Datatype != "":
		return append(append(append(dst, "^^<"...), object.Datatype...), '>')
	}
	return dst
}

// Entity gives put the current statement's two cells in the entity table.
func (e *Encoder) Entity(put func(*Cell)) {
	e.row = append(e.key.AppendRow(e.row[:0], row.SPO, false), outgoing)
	put(e.own(Entity, e.row))
	e.row = append(e.key.AppendRow(e.row[:0], row.OSP, false), incoming)
	put(e.own(Entity, e.row))
}

// Outgoing reports whether the cell of the entity table that was last decoded is
// filed under its statement's subject.
func (d *Decoder) Outgoing(c *Cell) bool {
	if whole := d.value[fieldRow]; whole != "" {
		return whole[len(whole)-1] == outgoing
	}
	return c.Row[len(c.Row)-1] == outgoing
}
