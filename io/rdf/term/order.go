package term

import (
	"cmp"
	"strings"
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
		presence(FieldQualifier), compareUTF16(a.Qualifier, b.Qualifier),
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
		compareUTF16(ryaDatatype(a), ryaDatatype(b)),
		compareUTF16(a.Language, b.Language),
		cmp.Compare(a.Direction, b.Direction),
	)
}

// compareTexts compares as if blank labels began with ryaBlankPrefix.
func compareTexts(a, b *Term) int {
	switch {
	case (a.Kind == KindBlank) == (b.Kind == KindBlank):
		return compareUTF16(a.Value, b.Value)
	case b.Kind == KindBlank:
		return -compareTexts(b, a)
	}
	if label, ok := strings.CutPrefix(b.Value, ryaBlankPrefix); ok {
		return compareUTF16(a.Value, label)
	}
	return compareUTF16(ryaBlankPrefix, b.Value)
}

func ryaDatatype(t *Term) string {
	if t.Kind == KindLiteral {
		return t.DatatypeIRI()
	}
	return XSDAnyURI
}

// compareUTF16 orders UTF-8 strings as Java does. That differs from byte order
// only in that U+E000 to U+FFFF, whose first bytes are EE and EF, follow the
// characters that need a surrogate pair.
func compareUTF16(a, b string) int {
	if a == b {
		return 0
	}
	rank := func(c byte) int {
		if c == 0xee || c == 0xef {
			return int(c) + 0x100
		}
		return int(c)
	}
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return cmp.Compare(rank(a[i]), rank(b[i]))
		}
	}
	return cmp.Compare(len(a), len(b))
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
