package local

import (
	"bytes"
	"encoding/binary"
)

// run collects puts for one table, to be sorted and spilled.
type run struct {
	arena   []byte // for each put: the key, a 4-byte size, the value
	entries []entry
	scratch []entry
	touched byte // keeps the compiler from dropping touch's reads
}

const entrySize = 16

// fill replaces the run with the puts of a backlog, whose batches it lets go.
func (r *run) fill(id tableID, b *backlog) {
	// A put is a little longer here than in its batch.
	arena, entries := room(r.arena, b.bytes+entrySize*b.cells), room(r.entries, b.cells)
	for i, m := range b.batches {
		for mu := range m.All() {
			at := len(arena)
			arena = appendTime(id.appendColumn(arena, mu.Row, mu.Family, mu.Qualifier), mu.Timestamp)
			entries = append(entries, entry{at: uint32(at), keySize: uint32(len(arena) - at)})
			arena = append(binary.LittleEndian.AppendUint32(arena, uint32(len(mu.Value))), mu.Value...)
		}
		b.batches[i] = nil
	}
	r.arena, r.entries = arena, entries
}

// drain gives set each key in order, with the last value that was put for it.
func (r *run) drain(set func(key, value []byte) error) error {
	r.arena = append(r.arena, make([]byte, 8)...)
	r.scratch = room(r.scratch, len(r.entries))
	(&sorter{r.arena, r.scratch}).sort(r.entries, 0)
	key := func(e entry) []byte { return r.arena[e.at : e.at+e.keySize] }
	for i, e := range r.entries {
		if i%readAhead == 0 {
			r.touch(r.entries[i+1 : min(i+1+readAhead, len(r.entries))])
		}
		if i+1 < len(r.entries) && bytes.Equal(key(e), key(r.entries[i+1])) {
			continue
		}
		rest := r.arena[e.at+e.keySize:]
		if err := set(key(e), rest[4:][:binary.LittleEndian.Uint32(rest)]); err != nil {
			return err
		}
	}
	return nil
}

const readAhead = 32

// touch brings keys into the cache. Sorted keys lie all over the arena, and the
// processor waits for many at once here instead of for each in turn later.
func (r *run) touch(entries []entry) {
	var sum byte
	for _, e := range entries {
		sum += r.arena[e.at] + r.arena[e.at+e.keySize/2] + r.arena[e.at+e.keySize+4]
	}
	r.touched = sum
}

// room returns an empty slice for n elements, which is buf if that will do.
// A new one has some to spare, so that it will do for the next run too.
func room[T any](buf []T, n int) []T {
	if cap(buf) < n {
		return make([]T, 0, n+n/4)
	}
	return buf[:0]
}
