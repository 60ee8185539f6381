package parse

import (
	"cmp"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// A Scope is letters and digits that keep one document's blank nodes apart from
// all others. A node's label depends only on the scope and the document, so
// splits and retries agree without talking to each other:
//
//	SCOPE_LABEL    a node that the document labels
//	SCOPE-N        its Nth unlabelled node
//	SCOPE-xHEX     a label that N-Triples could not spell
//
// The empty scope leaves labels as they are, and is "genid" in the other two.
type Scope string

const unscoped = "genid"

// Prefix returns what goes before a document's own label.
func (s Scope) Prefix() string {
	if s == "" {
		return ""
	}
	return string(s) + "_"
}

// Clashes reports whether a label, merely prefixed, could be a generated one.
func (s Scope) Clashes(label string) bool { return s == "" && strings.HasPrefix(label, unscoped+"-") }

// Labelled returns the node that the document calls label, which may be any text.
func (s Scope) Labelled(label string) term.Term {
	if lex.IsLabel(wire.Bytes(label)) && !s.Clashes(label) {
		return term.Blank(s.Prefix() + label)
	}
	return term.Blank(string(cmp.Or(s, unscoped)) + "-x" + hex.EncodeToString(wire.Bytes(label)))
}

// AppendUnlabelled appends the label of the nth unlabelled node.
func (s Scope) AppendUnlabelled(dst []byte, n int64) []byte {
	return strconv.AppendInt(append(append(dst, cmp.Or(s, unscoped)...), '-'), n, 10)
}

// Unlabelled returns the nth unlabelled node.
func (s Scope) Unlabelled(n int64) term.Term {
	return term.Blank(wire.Str(s.AppendUnlabelled(make([]byte, 0, len(s)+16), n)))
}
