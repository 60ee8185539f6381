// Package row converts between statements and Apache Rya's row keys, and finds
// the rows that a triple pattern can match. It uses neither Beam nor a store.
//
// With S and P the subject's and predicate's IRIs, and D and T the object's data
// and type, the three tables hold
//
//	spo   S 00 P 00 D T      hashed:  md5hex(S) 00 S 00 P 00 D T
//	po    P 00 D 00 S T      hashed:  md5hex(P) 00 P 00 D 00 S T
//	osp   D 00 S 00 P T      hashed:  the same as plain
//
//	T   = 01 marker  |  01 datatype 01 08
//
// Nothing is escaped. D may hold any byte, so rows are taken apart from their
// ends; S, P and the datatype may hold neither 00 nor 01.
//
// Rya's rows lose some of a statement: a number's spelling, a zone offset, that a
// node was blank. [Key.Original] holds what the rows lose.
package row

import (
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

// A Layout is the order in which a table's rows hold a triple. Its text is the
// table's name, less the instance's prefix.
type Layout string

// The three core tables.
const (
	SPO Layout = "spo"
	PO  Layout = "po"
	OSP Layout = "osp"
)

// Layouts returns the three layouts.
func Layouts() [3]Layout { return [3]Layout{SPO, PO, OSP} }

// ParseLayout returns the layout with a name, in any letter case.
func ParseLayout(name string) (Layout, error) {
	for _, layout := range Layouts() {
		if strings.EqualFold(name, string(layout)) {
			return layout, nil
		}
	}
	return "", fmt.Errorf("unknown layout %q; use spo, po or osp", name)
}

// ErrCorrupt is matched by every error about bytes that cannot be decoded. Such
// errors never quote the bytes.
var ErrCorrupt = errors.New("not a Rya row")

func corrupt(cause string) error { return fmt.Errorf("%w: %s", ErrCorrupt, cause) }

// A Key is a statement's terms as Rya stores them.
type Key struct {
	Subject, Predicate string
	Object             Object
	// Context is the graph's IRI, and empty for the default graph. It is not
	// part of a row.
	Context string
	// Original is empty if the fields above give the statement back, and
	// otherwise holds the difference. It is not part of a row.
	Original string
}

// An Object is an object term as Rya stores it.
type Object struct {
	Data     string
	Datatype string // for the custom marker only
	Marker   byte
}

// hashLen is the length of a hashed row's prefix, with its separator.
const hashLen = 2*md5.Size + 1

// parts returns the texts that a layout's rows hold, in order.
func (k *Key) parts(layout Layout) (first, second, third *string) {
	switch layout {
	case PO:
		return &k.Predicate, &k.Object.Data, &k.Subject
	case OSP:
		return &k.Object.Data, &k.Subject, &k.Predicate
	}
	return &k.Subject, &k.Predicate, &k.Object.Data
}

// AppendRow appends the key's row in one table.
func (k *Key) AppendRow(dst []byte, layout Layout, hashed bool) []byte {
	first, second, third := k.parts(layout)
	if hashed && layout != OSP {
		dst = appendHash(dst, *first)
	}
	dst = append(append(dst, *first...), 0)
	dst = append(append(dst, *second...), 0)
	dst = append(append(dst, *third...), 1)
	if k.Object.Marker == markCustom {
		dst = append(append(dst, k.Object.Datatype...), 1)
	}
	return append(dst, k.Object.Marker)
}

func appendHash(dst []byte, iri string) []byte {
	sum := md5.Sum(bytesOf(iri))
	return append(hex.AppendEncode(dst, sum[:]), 0)
}

// IsHashed reports whether a row of the given table starts with its hash prefix.
// No IRI is 32 hexadecimal digits, so a plain row never does.
func IsHashed(row []byte, layout Layout) bool {
	if layout == OSP || len(row) < hashLen || row[hashLen-1] != 0 {
		return false
	}
	first, _, _ := strings.Cut(borrow(row[hashLen:]), "\x00")
	var room [hashLen]byte
	return string(appendHash(room[:0], first)) == string(row[:hashLen])
}

// ParseRow sets the key's subject, predicate and object, which point into row.
func (k *Key) ParseRow(row []byte, layout Layout, hashed bool) error {
	text := borrow(row)
	if hashed && layout != OSP {
		if len(text) < hashLen || text[hashLen-1] != 0 {
			return corrupt("it has no hash prefix")
		}
		text = text[hashLen:]
	}
	n := len(text) - 2
	if n < 0 || text[n] != 1 {
		return corrupt("it does not end in a type")
	}
	k.Object.Marker, k.Object.Datatype = text[n+1], ""
	text = text[:n]
	if k.Object.Marker == markCustom {
		if n = strings.LastIndexByte(text, 1); n < 0 {
			return corrupt("its datatype is missing")
		}
		text, k.Object.Datatype = text[:n], text[n+1:]
	}

	// Only the object may hold a 00, so search from the sides that it is not on.
	var i, j int
	switch layout {
	case PO:
		i, j = strings.IndexByte(text, 0), strings.LastIndexByte(text, 0)
	case OSP:
		j = strings.LastIndexByte(text, 0)
		i = strings.LastIndexByte(text[:max(j, 0)], 0)
	default:
		i = strings.IndexByte(text, 0)
		j = i + 1 + strings.IndexByte(text[i+1:], 0)
	}
	if i < 0 || j <= i {
		return corrupt("it does not have three parts")
	}
	first, second, third := k.parts(layout)
	*first, *second, *third = text[:i], text[i+1:j], text[j+1:]
	return nil
}
