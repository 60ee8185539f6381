// Package lex is the lexical level that N-Triples, N-Quads, Turtle and TriG
// share: it scans IRIs, strings, labels and language tags, checks terms, and
// spells them out again. It works on byte slices and does no I/O.
//
// A scanner takes a buffer and an index. It returns the index after what it
// read or, with an error, the index of the byte at fault.
package lex

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// A Class is a set of characters that need no special handling. Spanning a run
// of them validates its UTF-8 in the same pass.
type Class struct {
	special [256]uint8     // 1 for every byte but the class's ASCII characters
	pairs   [1 << 16]uint8 // special, for two bytes at once: bit 0 and bit 1
	next    [256]uint64    // next[b] >> state is the state after byte b
}

// The states of the UTF-8 automaton are shift distances, so that a step is one
// load and one shift, with no branch.
const (
	stopped = 6 * iota
	between
	need1
	need2
	need3
	afterE0
	afterED
	afterF0
	afterF4
	afterEF
	afterEFBF // has only four bits, which suffice for stopped and between
)

var (
	iriChars    = newClass(" <>\"{}|^`\\", true)
	stringChars = NewClass("\"\\\x7f")
	singleChars = NewClass("'\"\\\x7f")
)

// NewClass returns the class of all characters but U+0000 to U+001F, U+FFFE,
// U+FFFF and the given ASCII ones.
func NewClass(except string) *Class { return newClass(except, false) }

func newClass(except string, allowFFFE bool) *Class {
	c := new(Class)
	for b := range 256 {
		if b < ' ' || b >= 0x80 || strings.IndexByte(except, byte(b)) >= 0 {
			c.special[b] = 1
		} else {
			c.next[b] = between << between
		}
	}
	for pair := range c.pairs {
		c.pairs[pair] = c.special[pair&0xff] | c.special[pair>>8]<<1
	}
	last := 0xbd
	if allowFFFE {
		last = 0xbf
	}
	for _, e := range []struct{ from, lo, hi, to int }{
		{between, 0xc2, 0xdf, need1},
		{between, 0xe0, 0xe0, afterE0}, {afterE0, 0xa0, 0xbf, need1},
		{between, 0xe1, 0xec, need2}, {between, 0xee, 0xee, need2},
		{between, 0xed, 0xed, afterED}, {afterED, 0x80, 0x9f, need1},
		{between, 0xef, 0xef, afterEF}, {afterEF, 0x80, 0xbe, need1},
		{afterEF, 0xbf, 0xbf, afterEFBF}, {afterEFBF, 0x80, last, between},
		{between, 0xf0, 0xf0, afterF0}, {afterF0, 0x90, 0xbf, need2},
		{between, 0xf1, 0xf3, need3},
		{between, 0xf4, 0xf4, afterF4}, {afterF4, 0x80, 0x8f, need2},
		{need3, 0x80, 0xbf, need2}, {need2, 0x80, 0xbf, need1}, {need1, 0x80, 0xbf, between},
	} {
		for b := e.lo; b <= e.hi; b++ {
			c.next[b] |= uint64(e.to) << e.from
		}
	}
	return c
}

var le = binary.LittleEndian

// Span returns the index of the first character from b[i] on that is outside
// the class or is not valid UTF-8, or len(b).
func (c *Class) Span(b []byte, i int) int {
	t := &c.pairs
	for ; i+16 <= len(b); i += 16 {
		w := (*[16]byte)(b[i : i+16])
		m := uint32(t[le.Uint16(w[0:])]) + 4*uint32(t[le.Uint16(w[2:])]) + (uint32(t[le.Uint16(w[4:])])+4*uint32(t[le.Uint16(w[6:])]))<<4 +
			(uint32(t[le.Uint16(w[8:])])+4*uint32(t[le.Uint16(w[10:])])+(uint32(t[le.Uint16(w[12:])])+4*uint32(t[le.Uint16(w[14:])]))<<4)<<8
		if m != 0 {
			if i += bits.TrailingZeros32(m); b[i] < 0x80 {
				return i
			}
			break
		}
	}
	return c.spanUTF8(b, i)
}

func (c *Class) spanUTF8(b []byte, i int) int {
	t := &c.next
	state := uint64(between)
	for ; i+8 <= len(b); i += 8 {
		w := (*[8]byte)(b[i : i+8])
		s := t[w[0]] >> (state & 63)
		s = t[w[1]] >> (s & 63)
		s = t[w[2]] >> (s & 63)
		s = t[w[3]] >> (s & 63)
		s = t[w[4]] >> (s & 63)
		s = t[w[5]] >> (s & 63)
		s = t[w[6]] >> (s & 63)
		s = t[w[7]] >> (s & 63)
		if s&63 == stopped {
			break
		}
		state = s
	}
	for ; i < len(b); i++ {
		s := t[b[i]] >> (state & 63)
		if s&63 == stopped {
			break
		}
		state = s
	}
	if state&63 != between { // back up to the start of the unfinished character
		for i--; b[i] < 0xc0; i-- {
		}
	}
	return i
}
