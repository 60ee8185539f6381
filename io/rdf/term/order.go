package term

import (
	"cmp"
	"strings"

	"github.com/sheaf/sheaf/internal/java"
)

// ryaBlankPrefix is what Rya puts before a blank node's label to make it an IRI.
const ryaBlankPrefix = "urn:org.apache.rya/bnode/2012/07#"

// Equal reports whether s and o are equal as RyaStatementWritables are, which
// is when [Compare] gives 0.
func (s Statement) Equal(o Statement) bool { return Compare(s, o) == 0 }

// Compare orders statements as RyaStatementWritable does: by subject,
// predicate, object, graph, qualifier, visibility, value and timestamp, with an
// absent field first.
//
// Terms compare by text, datatype and language, in UTF-16 code units. As in
// Rya, an IRI equals the xsd:anyURI literal with its text, and a blank node
// equals the IRI that Rya stores for it. What Rya lacks comes last: direction
// breaks ties, and triple terms follow all other terms.
func Compare(a, b Statement) int {
	if c := compareTerms(&a.Subject, &b.Subject); c != 0 {
		return c
	}
	if c := compareTerms(&a.Predicate, &b.Predicate); c != 0 {
		return c
	}
	if c := compareTerms(&a.Object, &b.Object); c != 0 {
		return c
	}
	presence := func(f Fields) int { return compareBools(a.Has(f), b.Has(f)) }
	return cmp.Or(
		compareTerms(&a.Graph, &b.Graph),
		presence(FieldQualifier), java.CompareStrings(a.Qualifier, b.Qualifier),
		presence(FieldVisibility), compareJavaBytes(a.Visibility, b.Visibility),
		presence(FieldValue), compareJavaBytes(a.Value, b.Value),
		presence(FieldTimestamp), cmp.Compare(a.Timestamp, b.Timestamp),
	)
}

func compareTerms(a, b *Term) int {
	switch {
	case a.Kind == KindNone || b.Kind == KindNone:
		return compareBools(a.Kind != KindNone, b.Kind != KindNone)
	case a.Kind == KindTriple && b.Kind == KindTriple:
		var x, y Statement
		x.Subject, x.Predicate, x.Object = a.Parts()
		y.Subject, y.Predicate, y.Object = b.Parts()
		return Compare(x, y)
	case a.Kind == KindTriple || b.Kind == KindTriple:
		return compareBools(a.Kind == KindTriple, b.Kind == KindTriple)
	}
	if c := compareTexts(a, b); c != 0 {
		return c
	}
	return cmp.Or(
		java.CompareStrings(ryaDatatype(a), ryaDatatype(b)),
		java.CompareStrings(a.Language, b.Language),
		cmp.Compare(a.Direction, b.Direction),
	)
}

// compareTexts compares as if blank labels began with ryaBlankPrefix.
func compareTexts(a, b *Term) int {
	switch {
	case (a.Kind == KindBlank) == (b.Kind == KindBlank):
		return java.CompareStrings(a.Value, b.Value)
	case b.Kind == KindBlank:
		return -compareTexts(b, a)
	}
	if label, ok := strings.CutPrefix(b.Value, ryaBlankPrefix); ok {
		return java.CompareStrings(a.Value, label)
	}
	return java.CompareStrings(ryaBlankPrefix, b.Value)
}

func ryaDatatype(t *Term) string {
	if t.Kind == KindLiteral {
		return t.DatatypeIRI()
	}
	return XSDAnyURI
}

// compareJavaBytes orders by length, then as signed bytes.
func compareJavaBytes(a, b string) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	for i := range len(a) {
		if a[i] != b[i] {
			return cmp.Compare(int8(a[i]), int8(b[i]))
		}
	}
	return 0
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
