// Package shuffle holds both ends of a sorted shuffle of serialized pairs. Before
// the runner's shuffle, a [Table] groups pairs and cuts them into one sorted run
// for each part. After it, a [Merger] merges the runs of one part.
package shuffle

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/files/writable"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

// Values yields the values of one key, once. Each is valid until the next.
type Values = iter.Seq[[]byte]

// A Table groups pairs by key, in flat arrays that the garbage collector need
// not scan. It holds less than 4 GiB.
type Table struct {
	types datum.PairType
	sum   bool

	slots  []slot // open addressing; the length is a power of two
	groups []group
	links  []link
	data   []byte
}

type slot struct{ hash, group uint32 } // group counts from 1

type span struct{ start, end uint32 }

type group struct {
	key         span
	first, last uint32 // of links, counted from 1
	sum         uint64 // the bits of an int64 or a float64
}

// A link is a value in its group's list.
type link struct {
	value span
	next  uint32
}

// NewTable returns an empty table. With sum it adds up the values of a key,
// which must be ints, longs or doubles. A sum that would overflow the values'
// type stays in several pieces.
func NewTable(types datum.PairType, sum bool) *Table {
	return &Table{types: types, sum: sum, slots: make([]slot, 64)}
}

// Size returns about how many bytes the pairs take.
func (t *Table) Size() int { return len(t.data) + 40*len(t.groups) + 12*len(t.links) }

// Reset empties the table and keeps its memory.
func (t *Table) Reset() {
	clear(t.slots)
	t.groups, t.links, t.data = t.groups[:0], t.links[:0], t.data[:0]
}

// Add copies a run of pairs into the table.
func (t *Table) Add(pairs []byte) {
	kind := t.types.Value.Schema.Type
	for key, value := range datum.Pairs(pairs) {
		g, isNew := t.find(key)
		switch {
		case !t.sum:
			t.link(g, value)
		case kind != avro.Double:
			old, n := int64(g.sum), datum.Long(value)
			if sum := old + n; (sum > old) == (n > 0) && (kind == avro.Long || sum == int64(int32(sum))) {
				g.sum = uint64(sum)
			} else {
				t.link(g, value)
			}
		case isNew:
			g.sum = math.Float64bits(datum.Double(value))
		default:
			g.sum = math.Float64bits(math.Float64frombits(g.sum) + datum.Double(value))
		}
	}
}

func (t *Table) store(b []byte) span {
	start := len(t.data)
	t.data = append(t.data, b...)
	return span{uint32(start), uint32(len(t.data))}
}

func (t *Table) bytes(s span) []byte { return t.data[s.start:s.end] }

func (t *Table) find(key []byte) (g *group, isNew bool) {
	hash, mask := uint32(xxh3.Hash(key)), uint32(len(t.slots)-1)
	i := hash & mask
	for ; t.slots[i].group != 0; i = (i + 1) & mask {
		if s := t.slots[i]; s.hash == hash && bytes.Equal(t.bytes(t.groups[s.group-1].key), key) {
			return &t.groups[s.group-1], false
		}
	}
	t.groups = append(t.groups, group{key: t.store(key)})
	t.slots[i] = slot{hash, uint32(len(t.groups))}
	if 2*len(t.groups) > len(t.slots) {
		t.grow()
	}
	return &t.groups[len(t.groups)-1], true
}

func (t *Table) grow() {
	old := t.slots
	t.slots = make([]slot, 2*len(old))
	mask := uint32(len(t.slots) - 1)
	for _, s := range old {
		if s.group != 0 {
			i := s.hash & mask
			for t.slots[i].group != 0 {
				i = (i + 1) & mask
			}
			t.slots[i] = s
		}
	}
}

func (t *Table) link(g *group, value []byte) {
	t.links = append(t.links, link{value: t.store(value)})
	n := uint32(len(t.links))
	if g.first == 0 {
		g.first = n
	} else {
		t.links[g.last-1].next = n
	}
	g.last = n
}

// A place is a group's position in the order of parts and keys.
type place struct {
	rank        uint64
	part, group uint32
}

func (t *Table) sorted(parts int) []place {
	keys := t.types.Key
	order := make([]place, len(t.groups))
	for i := range t.groups {
		key := t.bytes(t.groups[i].key)
		order[i] = place{rank: keys.Rank(key), group: uint32(i)}
		if parts > 1 {
			order[i].part = uint32(writable.Partition(keys.Hash(key), parts))
		}
	}
	slices.SortFunc(order, func(a, b place) int {
		switch {
		case a.part != b.part:
			return cmp.Compare(a.part, b.part)
		case a.rank != b.rank:
			return cmp.Compare(a.rank, b.rank)
		}
		return keys.Schema.Compare(t.bytes(t.groups[a.group].key), t.bytes(t.groups[b.group].key))
	})
	return order
}

// A walk goes through the values of one group.
type walk struct {
	*Table
	next    uint32
	sum     []byte
	scratch [binary.MaxVarintLen64]byte
}

// start moves to a group and returns its key.
func (w *walk) start(p place) []byte {
	g := &w.groups[p.group]
	switch w.next = g.first; {
	case !w.Table.sum:
	case w.types.Value.Schema.Type == avro.Double:
		w.sum = binary.LittleEndian.AppendUint64(w.scratch[:0], g.sum)
	default:
		w.sum = binary.AppendVarint(w.scratch[:0], int64(g.sum))
	}
	return w.bytes(g.key)
}

func (w *walk) value() (value []byte, ok bool) {
	if value, w.sum = w.sum, nil; value != nil || w.next == 0 {
		return value, value != nil
	}
	l := w.links[w.next-1]
	w.next = l.next
	return w.bytes(l.value), true
}

// Groups yields each key, in order, with its values.
func (t *Table) Groups() iter.Seq2[[]byte, Values] {
	return func(yield func([]byte, Values) bool) {
		w := &walk{Table: t}
		values := func(yield func([]byte) bool) {
			for value, ok := w.value(); ok && yield(value); {
				value, ok = w.value()
			}
		}
		for _, p := range t.sorted(1) {
			if !yield(w.start(p), values) {
				return
			}
		}
	}
}

// maxRun is the size at which a run is ended, so that no element is huge.
const maxRun = 8 << 20

// Runs yields the table as runs of pairs in key order, each with the one of the
// parts to which Hadoop's HashPartitioner sends its keys. The caller may keep them.
func (t *Table) Runs(parts int) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		var (
			w    = walk{Table: t}
			run  []byte
			part uint32
		)
		for _, p := range t.sorted(parts) {
			key := w.start(p)
			for value, ok := w.value(); ok; value, ok = w.value() {
				if p.part != part || len(run) >= maxRun {
					if len(run) > 0 && !yield(int(part), bytes.Clone(run)) {
						return
					}
					run, part = run[:0], p.part
				}
				run = datum.AppendPair(run, key, value)
			}
		}
		if len(run) > 0 {
			yield(int(part), bytes.Clone(run))
		}
	}
}
