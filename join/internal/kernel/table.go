package kernel

import (
	"encoding/binary"
	"hash/maphash"
)

// rowCost is the memory that a row may take in a [Table], beyond its bytes.
const rowCost = 64

var tableSeed = maphash.MakeSeed()

func hashKey(key []byte) uint32 { return uint32(maphash.Bytes(tableSeed, key)) }

// Table groups the records of blocks by key. It copies nothing, and its index
// holds no pointers for the collector to follow. Once loaded it may be read
// concurrently; loading it again reuses its memory.
type Table struct {
	sources int
	blocks  []Block
	slots   []uint64 // open addressing: 32 bits of hash, then the key's number + 1
	keys    []span
	// A list is one key's values of one source, and is numbered key*sources+source.
	// List i is values[starts[i]:starts[i+1]].
	starts    []uint32
	values    []span
	lists     []uint32      // of each row, in the blocks' order, while loading
	elsewhere map[int]int64 // tallies, by list
}

// A span is the place of a key or a value among some blocks.
type span struct{ block, from, to uint32 }

func (s span) in(blocks []Block) []byte { return blocks[s.block][s.from:s.to:s.to] }

// Load replaces the table's contents.
func (t *Table) Load(sources int, blocks []Block) {
	total := 0
	for _, b := range blocks {
		total += b.Len()
	}
	t.sources, t.blocks, t.elsewhere = sources, blocks, nil
	// The last bucket is a good guide to the number of keys in this one.
	size := 16
	for size < 3*min(len(t.keys), total) {
		size *= 2
	}
	t.slots = resize(t.slots, size)
	clear(t.slots)
	t.keys, t.lists = t.keys[:0], resize(t.lists, total)[:0]
	for i, b := range blocks {
		t.index(uint32(i), b)
	}
	t.sort()
}

// resize returns n elements of any value. Room that is never touched costs no
// memory, and spares the next, slightly larger bucket from claiming fresh pages.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, max(n, min(2*n, 1<<20)))
	}
	return s[:n]
}

// sort brings each list's values together, by counting. Unlike following a chain
// of rows, this never has to wait for one cache miss to learn of the next.
func (t *Table) sort() {
	lists := len(t.keys) * t.sources
	starts, values := resize(t.starts, lists+2), resize(t.values, len(t.lists))
	clear(starts)
	for _, list := range t.lists {
		starts[list+2]++
	}
	var total uint32
	for i, n := range starts {
		total += n
		starts[i] = total
	}
	row := 0
	for i, b := range t.blocks {
		for at := headerSize; at < len(b) && b.Content() == Rows; row++ {
			_, value, end := b.record(at)
			next := &starts[t.lists[row]+1]
			values[*next] = span{uint32(i), uint32(value), uint32(end)}
			*next++
			at = end
		}
	}
	t.starts, t.values = starts, values
}

func (t *Table) index(number uint32, b Block) {
	source, tallies := b.Source(), b.Content() == Tallies
	for at := headerSize; at < len(b); {
		key, value, end := b.record(at)
		at = end
		hash := hashKey(b[key:value])
		slot, k := t.probe(hash, b[key:value])
		if k < 0 {
			k = t.insert(slot, hash, span{number, uint32(key), uint32(value)})
		}
		if tallies {
			t.tally(k*t.sources+source, b[value:end])
			continue
		}
		t.lists = append(t.lists, uint32(k*t.sources+source))
	}
}

func (t *Table) tally(position int, value []byte) {
	if t.elsewhere == nil {
		t.elsewhere = map[int]int64{}
	}
	n, _ := binary.Uvarint(value)
	t.elsewhere[position] += int64(n)
}

// probe returns a key's number, or -1 and the free slot where it belongs.
func (t *Table) probe(hash uint32, key []byte) (slot uint32, k int) {
	mask := uint32(len(t.slots) - 1)
	for slot = hash & mask; ; slot = (slot + 1) & mask {
		entry := t.slots[slot]
		if entry == 0 {
			return slot, -1
		}
		if k = int(uint32(entry)) - 1; uint32(entry>>32) == hash && string(t.key(k)) == string(key) {
			return slot, k
		}
	}
}

// likely returns the number of the first key with a hash, or -1.
func (t *Table) likely(hash uint32) int {
	mask := uint32(len(t.slots) - 1)
	slot := hash & mask
	for t.slots[slot] != 0 && uint32(t.slots[slot]>>32) != hash {
		slot = (slot + 1) & mask
	}
	return int(uint32(t.slots[slot])) - 1
}

func (t *Table) insert(slot, hash uint32, key span) int {
	t.keys = append(t.keys, key)
	t.slots[slot] = uint64(hash)<<32 | uint64(len(t.keys))
	if 2*len(t.keys) > len(t.slots) {
		t.grow()
	}
	return len(t.keys) - 1
}

func (t *Table) grow() {
	old := t.slots
	t.slots = make([]uint64, 4*len(old))
	mask := uint32(len(t.slots) - 1)
	for _, entry := range old {
		if entry == 0 {
			continue
		}
		slot := uint32(entry>>32) & mask
		for t.slots[slot] != 0 {
			slot = (slot + 1) & mask
		}
		t.slots[slot] = entry
	}
}

// Each visits every key's group, which is valid only during the call.
func (t *Table) Each(visit func(*Group) error) error {
	const ahead = 32
	var g Group
	for k, fetched := 0, 0; k < len(t.keys); k++ {
		// A group's values lie all over the bucket, so ask for them well before use.
		from := int(t.starts[k*t.sources])
		for fetched = max(fetched, from); fetched < min(from+ahead, len(t.values)); fetched++ {
			s := t.values[fetched]
			prefetch(&t.blocks[s.block][s.from-1])
			prefetch(&t.blocks[s.block][s.to-1])
		}
		t.fill(&g, k)
		if err := visit(&g); err != nil {
			return err
		}
	}
	return nil
}

// Release lets go of the blocks, keeping the index's memory for the next Load.
func (t *Table) Release() { t.blocks = nil }

// key returns key number k. Keys are numbered in order of appearance.
func (t *Table) key(k int) []byte { return t.keys[k].in(t.blocks) }

// fill makes g the group of key number k, reusing g's memory. g has no buffers.
func (t *Table) fill(g *Group, k int) {
	if len(g.Sides) != t.sources {
		g.Reset(nil, t.sources)
	}
	g.Key = t.key(k)
	for source := range g.Sides {
		side, list := &g.Sides[source], k*t.sources+source
		side.blocks, side.values = t.blocks, t.values[t.starts[list]:t.starts[list+1]]
		side.Len, side.Elsewhere = int64(len(side.values)), 0
		if t.elsewhere != nil {
			side.Elsewhere = t.elsewhere[list]
		}
	}
}
