package shuffle

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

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

	slots []slot  // open addressing; the length is a power of two
	data  []byte  // groups and values
	order []place // one for each group
	links []link

	spare []place // for sorting

	touched byte // keeps the compiler from dropping the loads in warm
}

// A slot finds a group. Slots are small so that many stay in the cache.
type slot struct {
	hash  uint32
	group group // 0 if the slot is free
}

// A group is the position in data of a key, which has a header in front of it:
//
//	the sum's bits (8) | the last of its links, counted from 1 (4) | the key's length (4) | key
type group uint32

const (
	sumAt    = 16
	lastAt   = 8
	lengthAt = 4
)

func (t *Table) key(g group) []byte { return t.data[g:][:le.Uint32(t.data[g-lengthAt:])] }

var le = binary.LittleEndian

// A link is a value in its group's list. The last links to the first.
type link struct{ start, end, next uint32 }

// NewTable returns an empty table for so many parts. A sum that would overflow
// its type stays in several pieces.
func NewTable(keys Order, parts int, sum Sum) *Table {
	return &Table{keys: keys, parts: parts, sum: sum, slots: make([]slot, 64)}
}

// Size returns about how many bytes the pairs take.
func (t *Table) Size() int { return len(t.data) + 40*len(t.order) + 12*len(t.links) }

// Reset empties the table and keeps its memory.
func (t *Table) Reset() {
	clear(t.slots)
	t.order, t.links, t.data = t.order[:0], t.links[:0], t.data[:0]
}

// lookAhead is the number of groups to warm at a time.
const lookAhead = 32

// Add copies a run of pairs into the table.
func (t *Table) Add(pairs []byte) {
	var likely [lookAhead]place
	var ahead [lookAhead]struct {
		key, value []byte
		hash       uint32
	}
	for len(pairs) > 0 {
		n, size := 0, len(pairs)
		for ; n < len(ahead) && len(pairs) > 0; n++ {
			p := &ahead[n]
			p.key, p.value, pairs = kv.Cut(pairs)
			p.hash = uint32(xxh3.Hash(p.key))
		}
		for i := range n {
			likely[i].group = t.slots[int(ahead[i].hash)&(len(t.slots)-1)].group
		}
		t.warm(likely[:n])
		t.data, t.order = roomFor(t.data, size-len(pairs)+n*sumAt), roomFor(t.order, n)
		for i := range n {
			t.add(t.find(ahead[i].hash, ahead[i].key), ahead[i].value)
		}
	}
}

// roomFor doubles a slice that lacks room for n more, where append would copy a
// large one many times over.
func roomFor[T any](s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	return slices.Grow(s, len(s)+n)
}

// warm brings some groups into the processor's cache. Loads that do not depend
// on each other wait for memory together.
func (t *Table) warm(places []place) {
	var touched byte
	for _, p := range places {
		if p.group != 0 && int(p.group)+8 < len(t.data) {
			touched += t.data[p.group-sumAt] + t.data[p.group+8]
		}
	}
	t.touched = touched
}

// find returns the group of a key, which it adds if need be.
func (t *Table) find(hash uint32, key []byte) group {
	mask := len(t.slots) - 1
	i := int(hash) & mask
	for ; t.slots[i].group != 0; i = (i + 1) & mask {
		if s := t.slots[i]; s.hash == hash && bytes.Equal(t.key(s.group), key) {
			return s.group
		}
	}
	var zero uint64
	if t.sum == SumFloat64 {
		zero = 1 << 63 // -0 is the only zero that changes no other number
	}
	t.data = le.AppendUint32(le.AppendUint32(le.AppendUint64(t.data, zero), 0), uint32(len(key)))
	g := group(len(t.data))
	t.data, t.slots[i], t.order = append(t.data, key...), slot{hash, g}, append(t.order, t.placeOf(key, g))
	if 3*len(t.order) > 2*len(t.slots) {
		t.grow()
	}
	return g
}

func (t *Table) grow() {
	old, mask := t.slots, 2*len(t.slots)-1
	t.slots = make([]slot, mask+1)
	for _, s := range old {
		if s.group != 0 {
			i := int(s.hash) & mask
			for t.slots[i].group != 0 {
				i = (i + 1) & mask
			}
			t.slots[i] = s
		}
	}
}

func (t *Table) add(g group, value []byte) {
	switch bits := t.data[g-sumAt:]; t.sum {
	case NoSum:
		t.link(g, value)
	case SumFloat64:
		le.PutUint64(bits, math.Float64bits(math.Float64frombits(le.Uint64(bits))+math.Float64frombits(le.Uint64(value))))
	default:
		old := int64(le.Uint64(bits))
		n, _ := binary.Varint(value)
		if sum := old + n; (sum > old) == (n > 0) && (t.sum == SumInt64 || sum == int64(int32(sum))) {
			le.PutUint64(bits, uint64(sum))
		} else {
			t.link(g, value)
		}
	}
}

func (t *Table) link(g group, value []byte) {
	n := uint32(len(t.links) + 1)
	added := link{start: uint32(len(t.data)), end: uint32(len(t.data) + len(value)), next: n}
	if last := le.Uint32(t.data[g-lastAt:]); last != 0 {
		added.next, t.links[last-1].next = t.links[last-1].next, n
	}
	le.PutUint32(t.data[g-lastAt:], n)
	t.data, t.links = append(t.data, value...), append(t.links, added)
}
