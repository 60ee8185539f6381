package term

import (
	"errors"
	"fmt"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
)

// Parse reads one term written as in N-Triples, such as <http://example.org/a>,
// _:b0, "chat"@fr or "1"^^<http://www.w3.org/2001/XMLSchema#int>.
func Parse(text string) (Term, error) {
	b := []byte(strings.TrimSpace(text))
	s := lex.Scanner{JoinSurrogates: true}
	encoded, end, err := s.Term(nil, b, 0, lex.Object)
	switch {
	case len(b) == 0 || !strings.ContainsRune(`<"_`, rune(b[0])):
		err = errors.New(`write an IRI as <...>, a literal as "..." and a blank node as _:label`)
	case err == nil && end < len(b):
		err = fmt.Errorf("unexpected %s after it", lex.Quote(b[end:]))
	}
	if err != nil {
		return Term{}, fmt.Errorf("%s is not an N-Triples term: %w", lex.Quote(text), err)
	}
	var t Term
	t.decode(encoded, 0)
	return t, nil
}

// String returns the term as N-Triples writes it, and "" for the zero Term.
func (t Term) String() string {
	text, _ := lex.AppendTerm(nil, t.append(nil), 0, false)
	return wire.Str(text)
}

// String returns the statement as a line of N-Quads, without its metadata or
// the line end.
func (s Statement) String() string {
	text, _ := lex.AppendStatement(nil, s.append(nil), 0, false)
	return wire.Str(text)
}

// Validate reports why s is not valid RDF, as every writer would: a kind of
// term in the wrong place, a relative IRI, a character that no IRI may hold, a
// bad label or language tag, or invalid UTF-8. Lexical forms are not checked
// against their datatypes.
func (s Statement) Validate() error { return lex.CheckStatement(s.append(nil), 0) }
