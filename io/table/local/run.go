package local

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// run collects puts for one table, to be sorted into one file.
type run struct {
	arena   []byte // for each put: the key, a 4-byte size, the value
	entries []entry
	scratch []entry
}

const entrySize = 16

// fill replaces the run with the puts of a backlog, whose batches it lets go.
func (r *run) fill(id tableID, b *backlog) {
	size := b.weight - entrySize*b.cells // keys are a little longer here than in a batch
	if size > cap(r.arena) {
		r.arena = make([]byte, 0, size+size/8)
	}
	arena, entries := r.arena[:0], slices.Grow(r.entries[:0], b.cells)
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
	r.scratch = slices.Grow(r.scratch[:0], len(r.entries))
	(&sorter{r.arena, r.scratch}).sort(r.entries, 0)
	key := func(e entry) []byte { return r.arena[e.at : e.at+e.keySize] }
	for i, e := range r.entries {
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
