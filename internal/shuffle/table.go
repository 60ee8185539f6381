package shuffle

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/internal/kv"
)

// A Sum is the type of values that a [Table] adds up. As in Avro, an integer is a
// zigzag varint and a float is little-endian.
type Sum uint8

// The sums.
const (
	NoSum Sum = iota
	SumInt32
	SumInt64
	SumFloat64
)

// A Table groups pairs by key, in flat arrays that the garbage collector need
// not scan. It holds less than 4 GiB.
type Table struct {
	keys  Order
	parts int
	sum   Sum

	groups []group // open addressing; the length is a power of two
	order  []place // one for each group
	links  []link
	data   []byte

	touched uint64 // keeps the compiler from dropping the loads in warm
}

type span struct{ start, end uint32 }

// A group fills half a cache line, and for a short key is all that Add touches.
type group struct {
	tag   uint64 // see tagOf; 0 if the place is free
	sum   uint64 // the bits of an int64 or a float64
	key   span
	last  uint32 // of its links, counted from 1
	place uint32
}

// A link is a value in its group's list. The last links to the first.
type link struct {
	value span
	next  uint32
}

// NewTable returns an empty table for so many parts. A sum that would overflow
// its type stays in several pieces.
func NewTable(keys Order, parts int, sum Sum) *Table {
	return &Table{keys: keys, parts: parts, sum: sum, groups: make([]group, 64)}
}

// Size returns about how many bytes the pairs take.
func (t *Table) Size() int { return len(t.data) + 80*len(t.order) + 12*len(t.links) }

// Reset empties the table and keeps its memory.
func (t *Table) Reset() {
	clear(t.groups)
	t.order, t.links, t.data = t.order[:0], t.links[:0], t.data[:0]
}

// Add copies a run of pairs into the table.
func (t *Table) Add(pairs []byte) {
	var places [lookAhead]place
	var ahead [lookAhead]struct {
		key, value []byte
		tag        uint64
	}
	for len(pairs) > 0 {
		n := 0
		for ; n < len(ahead) && len(pairs) > 0; n++ {
			p := &ahead[n]
			p.key, p.value, pairs = kv.Cut(pairs)
			p.tag = tagOf(p.key)
		}
		for i := range n {
			places[i].group = uint32(t.home(ahead[i].tag))
		}
		t.warm(places[:n], ahead[0].tag >= hashed)
		for i := range n {
			t.add(ahead[i].tag, ahead[i].key, ahead[i].value)
		}
	}
}

// lookAhead is the number of groups to warm at a time.
const lookAhead = 32

// warm brings some groups into the processor's cache, and perhaps their keys.
// Loads that do not depend on each other wait for memory together.
func (t *Table) warm(places []place, keys bool) {
	var touched uint64
	for _, p := range places {
		touched += t.groups[p.group].tag
	}
	for i := 0; keys && i < len(places); i++ {
		if key := t.groups[places[i].group].key; key.end > key.start {
			touched += uint64(t.data[key.start]) + uint64(t.data[key.end-1])
		}
	}
	t.touched = touched
}

func (t *Table) add(tag uint64, key, value []byte) {
	g, isNew := t.find(tag, key)
	switch t.sum {
	case NoSum:
		t.link(g, value)
	case SumFloat64:
		sum := math.Float64frombits(binary.LittleEndian.Uint64(value))
		if !isNew {
			sum += math.Float64frombits(g.sum)
		}
		g.sum = math.Float64bits(sum)
	default:
		old := int64(g.sum)
		n, _ := binary.Varint(value)
		if sum := old + n; (sum > old) == (n > 0) && (t.sum == SumInt64 || sum == int64(int32(sum))) {
			g.sum = uint64(sum)
		} else {
			t.link(g, value)
		}
	}
}

// hashed marks the tag of a key that is too long to be its own.
const hashed = 1 << 63

// tagOf returns a 1 bit followed by the key if that fits, or else a hash of it.
func tagOf(key []byte) uint64 {
	if len(key) >= 8 {
		return xxh3.Hash(key) | hashed
	}
	tag := uint64(1)
	for _, b := range key {
		tag = tag<<8 | uint64(b)
	}
	return tag
}

// home returns the first place to look for a tag.
func (t *Table) home(tag uint64) int {
	high, low := bits.Mul64(tag, 0x9e3779b97f4a7c15)
	return int((high^low)*0xbf58476d1ce4e5b9>>32) & (len(t.groups) - 1)
}

func (t *Table) store(b []byte) span {
	start := len(t.data)
	t.data = append(t.data, b...)
	return span{uint32(start), uint32(len(t.data))}
}

func (t *Table) bytes(s span) []byte { return t.data[s.start:s.end] }

func (t *Table) find(tag uint64, key []byte) (g *group, isNew bool) {
	for i := t.home(tag); ; i = (i + 1) & (len(t.groups) - 1) {
		switch g = &t.groups[i]; {
		case g.tag == tag && (tag < hashed || bytes.Equal(t.bytes(g.key), key)):
			return g, false
		case g.tag != 0:
		case 3*len(t.order) >= 2*len(t.groups):
			t.grow()
			return t.find(tag, key)
		default:
			*g = group{tag: tag, key: t.store(key), place: uint32(len(t.order))}
			t.order = append(t.order, t.placeOf(key, i))
			return g, true
		}
	}
}

func (t *Table) grow() {
	old := t.groups
	t.groups = make([]group, 2*len(old))
	for _, g := range old {
		if g.tag != 0 {
			i := t.home(g.tag)
			for t.groups[i].tag != 0 {
				i = (i + 1) & (len(t.groups) - 1)
			}
			t.groups[i], t.order[g.place].group = g, uint32(i)
		}
	}
}

func (t *Table) link(g *group, value []byte) {
	t.links = append(t.links, link{value: t.store(value)})
	n := uint32(len(t.links))
	if t.links[n-1].next = n; g.last != 0 {
		t.links[n-1].next, t.links[g.last-1].next = t.links[g.last-1].next, n
	}
	g.last = n
}
