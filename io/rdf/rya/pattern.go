package rya

import (
	"github.com/sheaf/sheaf/io/rdf/rya/internal/row"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// A Pattern selects statements by their triple. The zero Pattern selects all.
type Pattern struct {
	// Subject, Predicate and Object, unless zero, are the very terms to match:
	// 7 does not match +007.
	Subject, Predicate, Object term.Term
	// Subjects, Predicates and Objects, unless zero, are ranges to match.
	Subjects, Predicates, Objects Range
}

// A Range is the terms from From to To, both included. A zero bound is open, and
// the zero Range holds every term.
//
// As in Rya, a range holds terms of one type only, that of its bounds: IRIs, or
// literals of one datatype and language; xsd:int counts as xsd:integer. Numbers,
// booleans and xsd:dateTime compare by value, and all else by code point.
type Range struct {
	From, To term.Term
}

func (p Pattern) rows() *row.Pattern {
	return &row.Pattern{
		Subject: p.Subject, Predicate: p.Predicate, Object: p.Object,
		Subjects: row.Range(p.Subjects), Predicates: row.Range(p.Predicates), Objects: row.Range(p.Objects),
	}
}

// A Layout names a core table by the order in which its rows hold a triple. It is
// a string: the table's name, less the instance's prefix.
type Layout = row.Layout

// The three core tables.
const (
	SPO = row.SPO // "spo"
	PO  = row.PO  // "po"
	OSP = row.OSP // "osp"
)
