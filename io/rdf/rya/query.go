package rya

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/cell"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/isotime"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/temporal"
	"github.com/sheaf/sheaf/io/rdf/term"
	"github.com/sheaf/sheaf/io/table"
)

// A Query is a question for one of the indexes; see [Search]. Times compare in
// whole seconds, and before, after and inside are strict, as in Rya.
type Query struct{ query query }

type query struct {
	Kind       queryKind
	Text       string
	Entity     term.Term
	Begin, End int64 // seconds
}

type queryKind uint8

const (
	queryNone queryKind = iota
	queryText
	queryEntity
	queryInstants // from Begin to End, both included
	queryIntervalEqual
	queryIntervalEnds   // the end is from Begin to End
	queryIntervalBegins // the beginning is from Begin to End
)

// always is beyond every time that a literal can hold, in seconds.
const always = 1 << 60

// Text finds the literals whose words satisfy an expression: words, word*, *word
// and "several words", combined by NOT, AND or mere adjacency, OR, and parentheses.
func Text(expression string) Query { return Query{query{Kind: queryText, Text: expression}} }

// About finds the statements that have a term as their subject or their object.
func About(entity term.Term) Query { return Query{query{Kind: queryEntity, Entity: entity}} }

// InstantAt finds the instants at t.
func InstantAt(t time.Time) Query { return between(queryInstants, t.Unix(), t.Unix()) }

// InstantBefore finds the instants before t.
func InstantBefore(t time.Time) Query { return between(queryInstants, -always, t.Unix()-1) }

// InstantAfter finds the instants after t.
func InstantAfter(t time.Time) Query { return between(queryInstants, t.Unix()+1, always) }

// InstantInside finds the instants after begin and before end.
func InstantInside(begin, end time.Time) Query {
	return between(queryInstants, begin.Unix()+1, end.Unix()-1)
}

// IntervalEqual finds the intervals from begin to end.
func IntervalEqual(begin, end time.Time) Query {
	return between(queryIntervalEqual, begin.Unix(), end.Unix())
}

// IntervalBefore finds the intervals that end before t.
func IntervalBefore(t time.Time) Query { return between(queryIntervalEnds, -always, t.Unix()-1) }

// IntervalAfter finds the intervals that begin after t.
func IntervalAfter(t time.Time) Query { return between(queryIntervalBegins, t.Unix()+1, always) }

func between(kind queryKind, begin, end int64) Query {
	return Query{query{Kind: kind, Begin: begin, End: end}}
}

// ParseTime reads a time as the temporal index does: ISO 8601 from a bare year to
// fractions of a second, in UTC unless it has an offset.
func ParseTime(text string) (time.Time, error) {
	t, ok := isotime.Parse([]byte(text))
	if !ok {
		return time.Time{}, fmt.Errorf("%q is not a time such as 2024-02-29 or 2024-02-29T12:30:00+01:00", text)
	}
	return t, nil
}

// Check reports a query that is wrong whatever the store holds.
func (q Query) Check() error {
	switch q.query.Kind {
	case queryNone:
		return errors.New("the query is empty")
	case queryText:
		if _, _, err := new(Index).tokenizer().Parse(q.query.Text); err != nil {
			return fmt.Errorf("the text query: %w", err)
		}
	case queryEntity:
		if _, err := row.EncodeObject(q.query.Entity); err != nil {
			return fmt.Errorf("the entity %q cannot be in a statement", q.query.Entity)
		}
	}
	return nil
}

func (q *query) index() IndexKind {
	switch q.Kind {
	case queryText:
		return FreeText
	case queryEntity:
		return Entity
	}
	return Temporal
}

// notes explains why a search may find less than its author expects.
func (q *query) notes(x *Index) (notes []string) {
	if len(x.Predicates) > 0 {
		notes = append(notes, fmt.Sprintf("the %s index covers only %s", x.Kind, x.describe()))
	}
	if q.Kind == queryText {
		_, ignored, _ := x.tokenizer().Parse(q.Text)
		for _, word := range ignored {
			notes = append(notes, fmt.Sprintf("%s matches nothing: stop words and punctuation are not indexed", word))
		}
	}
	return notes
}

// rows returns the rows of the entity or the temporal table that can hold answers.
func (q *query) rows(p *row.Pattern) table.Range {
	data := func(t term.Term) string {
		o, _ := row.EncodeObject(t) // "" for the zero Term
		return o.Data
	}
	var prefix []byte
	switch q.Kind {
	case queryEntity:
		prefix = append([]byte(data(q.Entity)), 0)
		return cell.KeyRange(prefix, row.PrefixEnd(prefix))
	case queryIntervalEqual:
		return table.Prefix(cell.AppendInterval(nil, q.Begin, q.End))
	case queryInstants:
		prefix = slices.Clip(cell.AppendInstants(nil, data(p.Subject), data(p.Predicate)))
	}
	return table.Range{Start: temporal.AppendKey(prefix, q.Begin), End: row.PrefixEnd(temporal.AppendKey(prefix, q.End))}
}

// answers reports whether s, just decoded from c, answers the filter's query, if
// it has one. An index only proposes statements; this decides. It accepts one cell
// of each statement.
func (f *filter) answers(d *cell.Decoder, c *cell.Cell, s *term.Statement) bool {
	q := &f.Query
	switch {
	case q.Kind == queryNone:
		return true
	case !f.Index.covers(s.Predicate.Value):
		return false
	case q.Kind == queryText:
		f.tokens = slices.AppendSeq(f.tokens[:0], f.Index.tokenizer().Tokens(wire.Bytes(s.Object.Value)))
		return len(f.tokens) > 0 && f.text.Matches(f.tokens)
	case q.Kind == queryEntity && d.Outgoing(c):
		return s.Subject == q.Entity
	case q.Kind == queryEntity:
		return s.Object == q.Entity && s.Subject != q.Entity
	}
	span, ok := temporal.Of(&s.Object)
	switch {
	case !ok || span.Interval == (q.Kind == queryInstants):
		return false
	case q.Kind == queryIntervalEqual:
		return span.Begin == q.Begin && span.End == q.End
	case q.Kind == queryIntervalEnds:
		span.Begin, span.End = span.End, span.Begin
	}
	var room [64]byte
	return q.Begin <= span.Begin && span.Begin <= q.End &&
		(!span.Interval || bytes.HasPrefix(c.Row, cell.AppendInterval(room[:0], span.Begin, span.End)))
}
