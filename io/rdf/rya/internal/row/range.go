package row

import (
	"cmp"
	"errors"
	"math"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/rya/internal/isotime"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// A Range is rya.Range, which documents it.
type Range struct {
	From, To term.Term
}

// Contains reports whether t lies in the range.
func (r *Range) Contains(t *term.Term) bool {
	return (r.From.IsZero() || atMost(&r.From, t)) && (r.To.IsZero() || atMost(t, &r.To))
}

func (r Range) check() error {
	for _, bound := range []term.Term{r.From, r.To} {
		if !bound.IsZero() && !atMost(&bound, &bound) {
			return errors.New("has a bound that is neither an IRI nor a valid literal")
		}
	}
	switch {
	case r.From.IsZero() || r.To.IsZero() || atMost(&r.From, &r.To):
		return nil
	case atMost(&r.To, &r.From):
		return errors.New("has a range that ends before it starts")
	}
	return errors.New("has bounds of two different types")
}

// data returns bounds such that the data of every term in r, followed by a
// separator, is at least lo and less than end. An empty bound is open. It reports
// false if the rows of such terms do not lie together.
func (r Range) data() (lo, end string, ok bool) {
	bound := cmp.Or(r.From, r.To)
	if bound.IsZero() || bound.Language != "" {
		return "", "", false
	}
	marker := valueMarker(bound.Datatype)
	if marker == markDouble || marker == markFloat { // the two zeros are equal, in two rows
		if f, ok := parseFloat(r.From.Value, valueTypes[marker].size); ok && f == 0 {
			r.From.Value = "-0"
		}
		if f, ok := parseFloat(r.To.Value, valueTypes[marker].size); ok && f == 0 {
			r.To.Value = "0"
		}
	}
	from, _ := EncodeObject(r.From)
	to, _ := EncodeObject(r.To)
	if isDecimal(bound.Datatype) && (marker == markCustom || from.Marker != marker || to.Marker != marker || from.Data > to.Data) {
		return "", "", false // some are stored as text, or the range spans xsd:byte's zero
	}
	if r.To.IsZero() {
		return from.Data, "", true
	}
	// Data that stops short of a 00 or 01 in the bound would sort after it.
	if i := strings.IndexAny(to.Data, "\x00\x01"); i >= 0 {
		to.Data = to.Data[:i]
	}
	return from.Data, to.Data + "\x02", true
}

// atMost reports whether a and b have one type and valid values, and a <= b.
func atMost(a, b *term.Term) bool {
	if a.Kind != b.Kind || a.Kind != term.KindIRI && a.Kind != term.KindLiteral ||
		a.Language != b.Language || a.Direction != b.Direction {
		return false
	}
	marker := valueMarker(a.Datatype)
	if a.Datatype != b.Datatype && (marker == markCustom || marker != valueMarker(b.Datatype)) {
		return false
	}
	switch {
	case marker == markDouble || marker == markFloat:
		x, okX := parseFloat(a.Value, valueTypes[marker].size)
		y, okY := parseFloat(b.Value, valueTypes[marker].size)
		return okX && okY && !math.IsNaN(x) && x <= y
	case marker == markDateTime:
		x, okX := isotime.Parse(bytesOf(a.Value))
		y, okY := isotime.Parse(bytesOf(b.Value))
		return okX && okY && !x.After(y)
	case marker == markBoolean:
		x, okX := appendData(nil, marker, a.Value)
		y, okY := appendData(nil, marker, b.Value)
		return okX && okY && x[0] <= y[0]
	case isDecimal(a.Datatype):
		fractions := a.Datatype == term.XSD+"decimal"
		x, okX := parseDecimal(a.Value, fractions)
		y, okY := parseDecimal(b.Value, fractions)
		return okX && okY && x.compare(y) <= 0
	}
	return a.Value <= b.Value
}

// isDecimal reports whether a datatype is xsd:decimal or derives from it.
func isDecimal(datatype string) bool {
	switch name, _ := strings.CutPrefix(datatype, term.XSD); name {
	case "decimal", "integer", "long", "int", "short", "byte",
		"nonNegativeInteger", "positiveInteger", "nonPositiveInteger", "negativeInteger",
		"unsignedLong", "unsignedInt", "unsignedShort", "unsignedByte":
		return name != datatype
	}
	return false
}

// A decimal is a number of any length, less the zeros at its ends. Unlike
// math/big, it parses and compares in linear time.
type decimal struct {
	sign            int
	whole, fraction string
}

func parseDecimal(text string, fractions bool) (d decimal, ok bool) {
	if d.sign = 1; strings.HasPrefix(text, "-") {
		d.sign, text = -1, text[1:]
	} else {
		text = strings.TrimPrefix(text, "+")
	}
	if d.whole = text; fractions {
		d.whole, d.fraction, _ = strings.Cut(text, ".")
	}
	const digits = "0123456789"
	ok = len(d.whole)+len(d.fraction) > 0 && strings.Trim(d.whole, digits) == "" && strings.Trim(d.fraction, digits) == ""
	if d.whole, d.fraction = strings.TrimLeft(d.whole, "0"), strings.TrimRight(d.fraction, "0"); d.whole == "" && d.fraction == "" {
		d.sign = 0
	}
	return d, ok
}

func (d decimal) compare(o decimal) int {
	magnitude := cmp.Or(cmp.Compare(len(d.whole), len(o.whole)), cmp.Compare(d.whole, o.whole), cmp.Compare(d.fraction, o.fraction))
	return cmp.Or(cmp.Compare(d.sign, o.sign), d.sign*magnitude)
}
