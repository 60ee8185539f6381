package row

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/sheaf/sheaf/io/rdf/term"
)

// A Pattern is rya.Pattern, which documents it.
type Pattern struct {
	Subject, Predicate, Object    term.Term
	Subjects, Predicates, Objects Range
}

// Check reports a pattern that is not well formed.
func (p *Pattern) Check() error {
	for _, c := range p.conditions(SPO) {
		if err := c.check(); err != nil {
			return fmt.Errorf("the %s to match %w", c.name, err)
		}
	}
	return nil
}

// Matches reports whether s fits the pattern.
func (p *Pattern) Matches(s *term.Statement) bool {
	return (p.Subject.IsZero() || p.Subject == s.Subject) && p.Subjects.Contains(&s.Subject) &&
		(p.Predicate.IsZero() || p.Predicate == s.Predicate) && p.Predicates.Contains(&s.Predicate) &&
		(p.Object.IsZero() || p.Object == s.Object) && p.Objects.Contains(&s.Object)
}

// A Scan is the rows of one table from Start up to, but not including, End. An
// empty End is the table's end.
type Scan struct {
	Layout     Layout
	Start, End []byte
}

// Scan returns rows that include every match of a checked pattern; [Pattern.Matches]
// decides among them. An empty layout chooses the table that narrows the scan most.
func (p *Pattern) Scan(layout Layout, hashed bool) Scan {
	best, bestScore := Scan{}, -1
	for _, candidate := range Layouts() {
		if scan, score := p.scan(candidate, hashed); score > bestScore && (layout == "" || layout == candidate) {
			best, bestScore = scan, score
		}
	}
	return best
}

// scan narrows by each leading term, which scores two, then by one range, which
// scores one.
func (p *Pattern) scan(layout Layout, hashed bool) (scan Scan, score int) {
	var prefix []byte
	for i, c := range p.conditions(layout) {
		hashes := i == 0 && hashed && layout != OSP
		if c.exact.IsZero() {
			if lo, end, ok := c.within.data(); ok && !hashes {
				scan = Scan{layout, append(bytes.Clone(prefix), lo...), append(bytes.Clone(prefix), end...)}
				if end == "" {
					scan.End = PrefixEnd(prefix)
				}
				return scan, score + 1
			}
			break
		}
		o, _ := EncodeObject(c.exact) // a node's text is the same in every position
		if hashes {
			prefix = appendHash(prefix, o.Data)
		}
		prefix = append(append(prefix, o.Data...), byte(i/2)) // 00, 00, then the 01 of the type
		score += 2
	}
	return Scan{layout, prefix, PrefixEnd(prefix)}, score
}

// EncodeObject returns a term as Rya stores it in the object's place.
func EncodeObject(t term.Term) (Object, error) {
	var e Encoder
	_, err := e.object(&t)
	return e.key.Object, err
}

// PrefixEnd returns the first row after all that start with prefix, or nil if
// there is none.
func PrefixEnd(prefix []byte) []byte {
	for n := len(prefix) - 1; n >= 0; n-- {
		if prefix[n] != 0xff {
			return append(bytes.Clone(prefix[:n]), prefix[n]+1)
		}
	}
	return nil
}

// A condition is what a pattern asks of one position.
type condition struct {
	name   string
	exact  term.Term
	within Range
}

// conditions returns the pattern's conditions in the order of a layout's rows.
func (p *Pattern) conditions(layout Layout) [3]condition {
	subject := condition{"subject", p.Subject, p.Subjects}
	predicate := condition{"predicate", p.Predicate, p.Predicates}
	object := condition{"object", p.Object, p.Objects}
	switch layout {
	case PO:
		return [3]condition{predicate, object, subject}
	case OSP:
		return [3]condition{object, subject, predicate}
	}
	return [3]condition{subject, predicate, object}
}

func (c condition) check() error {
	for _, t := range []term.Term{c.exact, c.within.From, c.within.To} {
		switch {
		case t.IsZero():
		case c.name == "predicate" && t.Kind != term.KindIRI:
			return errors.New("must be an IRI")
		case c.name == "subject" && t.Kind != term.KindIRI && t.Kind != term.KindBlank:
			return errors.New("must be an IRI or a blank node")
		default:
			if _, err := EncodeObject(t); err != nil {
				return fmt.Errorf("cannot be stored: %w", err)
			}
		}
	}
	return c.within.check()
}
