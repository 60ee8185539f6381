package shuffle

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/sheaf/sheaf/internal/kv"
)

// A place is a group's position in the order of parts and keys.
type place struct {
	rank  uint64
	part  uint32
	group group
}

func (t *Table) placeOf(key []byte, g group) place {
	p := place{rank: t.keys.Rank(key, 0), group: g}
	if t.parts > 1 {
		p.part = uint32(t.keys.Part(key, t.parts))
	}
	return p
}

// maxDepth is the length of a shared prefix past which keys are compared whole.
const maxDepth = 128

// sortAll orders the groups. Within a part it starts from the order in which they
// came, since keys often come sorted.
func (t *Table) sortAll() {
	if t.parts == 1 {
		t.sort(t.order, 0)
		return
	}
	ends := make([]int, t.parts+1)
	for _, p := range t.order {
		ends[p.part+1]++
	}
	for part := range t.parts {
		ends[part+1] += ends[part]
	}
	byPart := slices.Grow(t.spare[:0], len(t.order))[:len(t.order)]
	for _, p := range t.order {
		byPart[ends[p.part]] = p
		ends[p.part]++
	}
	t.order, t.spare = byPart, t.order
	start := 0
	for _, end := range ends[:t.parts] {
		t.sort(byPart[start:end], 0)
		start = end
	}
}

// sort orders places of one part whose ranks are those of their keys from depth on.
// Keys that tie are ranked again by their next bytes, so that each is read a few
// times and not for every comparison.
func (t *Table) sort(places []place, depth int) {
	slices.SortFunc(places, func(a, b place) int { return cmp.Compare(a.rank, b.rank) })
	for start, end := 0, 0; start < len(places); start = end {
		for end = start + 1; end < len(places) && places[end].rank == places[start].rank; {
			end++
		}
		switch tied := places[start:end]; {
		case len(tied) == 1:
		case len(tied) > 4 && depth < maxDepth && t.rerank(tied, depth+8):
			t.sort(tied, depth+8)
		default:
			t.warm(tied)
			slices.SortFunc(tied, func(a, b place) int { return t.keys.Compare(t.key(a.group), t.key(b.group)) })
		}
	}
}

// rerank ranks places by their keys' text from depth on, and reports whether
// there is any.
func (t *Table) rerank(places []place, depth int) (more bool) {
	for chunk := range slices.Chunk(places, lookAhead) {
		t.warm(chunk)
		for i, p := range chunk {
			chunk[i].rank = t.keys.Rank(t.key(p.group), depth)
			more = more || chunk[i].rank != 0
		}
	}
	return more
}

// A walk goes through the values of one group.
type walk struct {
	*Table
	at, last uint32 // links; last is 0 once they are used up
	sum      []byte
	scratch  [binary.MaxVarintLen64]byte
}

// start moves to group i in the order, and returns its key.
func (w *walk) start(i int) []byte {
	if i%lookAhead == 0 {
		w.warm(w.order[i:min(i+lookAhead, len(w.order))])
	}
	g := w.order[i].group
	w.last = le.Uint32(w.data[g-lastAt:])
	w.at = w.last
	switch w.Table.sum {
	case NoSum:
	case SumFloat64:
		w.sum = w.data[g-sumAt:][:8]
	default:
		w.sum = binary.AppendVarint(w.scratch[:0], int64(le.Uint64(w.data[g-sumAt:])))
	}
	return w.key(g)
}

func (w *walk) value() (value []byte, ok bool) {
	if value, w.sum = w.sum, nil; value != nil || w.last == 0 {
		return value, value != nil
	}
	if w.at = w.links[w.at-1].next; w.at == w.last {
		w.last = 0
	}
	link := w.links[w.at-1]
	return w.data[link.start:link.end], true
}

// Groups yields each key with its values, in the order of parts and then keys.
// Afterwards the table must be Reset.
func (t *Table) Groups() Groups {
	return func(yield func([]byte, Values) bool) {
		w := &walk{Table: t}
		values := func(yield func([]byte) bool) {
			for value, ok := w.value(); ok && yield(value); {
				value, ok = w.value()
			}
		}
		t.sortAll()
		for i := range t.order {
			if !yield(w.start(i), values) {
				return
			}
		}
	}
}

// maxRun is the size at which a run is ended, so that no element is huge.
const maxRun = 8 << 20

// Flush empties the table into runs, which emit may keep.
func (t *Table) Flush(emit func(Run) error) error {
	defer t.Reset()
	t.sortAll()
	share := (len(t.data) - (sumAt-4)*len(t.order)) / t.parts // about the size of a part
	w, run := walk{Table: t}, Run{}
	for i, p := range t.order {
		key := w.start(i)
		for value, ok := w.value(); ok; value, ok = w.value() {
			if run.Pairs != nil && (run.Part != int(p.part) || len(run.Pairs) >= maxRun) {
				if err := emit(run); err != nil {
					return err
				}
				run = Run{}
			}
			if run.Pairs == nil {
				run = Run{int(p.part), make([]byte, 0, min(share, maxRun)*17/16)}
			}
			run.Pairs = kv.Append(roomFor(run.Pairs, len(key)+len(value)+2), key, value)
		}
	}
	if run.Pairs == nil {
		return nil
	}
	return emit(run)
}
