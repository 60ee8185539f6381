package freetext

import (
	"bytes"
	"slices"
)

// An Op is the kind of a query node.
type Op uint8

// The kinds of node. The first three are leaves.
const (
	Phrase Op = iota // Tokens occur next to each other; none never match
	Prefix           // some token starts with Tokens[0]
	Suffix           // some token ends with Tokens[0]
	Not
	And
	Or
)

// A Query is a tree of conditions on a literal's tokens.
type Query struct {
	Op       Op
	Tokens   [][]byte
	Children []*Query
}

// Matches reports whether a literal with these tokens, in order, satisfies q.
func (q *Query) Matches(tokens [][]byte) bool {
	switch q.Op {
	case Prefix:
		return slices.ContainsFunc(tokens, func(t []byte) bool { return bytes.HasPrefix(t, q.Tokens[0]) })
	case Suffix:
		return slices.ContainsFunc(tokens, func(t []byte) bool { return bytes.HasSuffix(t, q.Tokens[0]) })
	case Not:
		return !q.Children[0].Matches(tokens)
	case And:
		return !slices.ContainsFunc(q.Children, func(c *Query) bool { return !c.Matches(tokens) })
	case Or:
		return slices.ContainsFunc(q.Children, func(c *Query) bool { return c.Matches(tokens) })
	}
	for n := len(q.Tokens); n > 0 && n <= len(tokens); tokens = tokens[1:] {
		if slices.EqualFunc(tokens[:n], q.Tokens, bytes.Equal) {
			return true
		}
	}
	return false
}

// Selective reports whether every match of q holds a token that q names. If not,
// as for "NOT fox", looking up tokens cannot find the matches.
func (q *Query) Selective() bool {
	switch q.Op {
	case Not:
		return false
	case And:
		return slices.ContainsFunc(q.Children, (*Query).Selective)
	}
	return !slices.ContainsFunc(q.Children, func(c *Query) bool { return !c.Selective() })
}
