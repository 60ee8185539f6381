package kernel

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

const (
	maxTracked   = 1 << 18 // keys that a Census remembers
	maxHotKeys   = 1 << 10
	maxFragments = 1 << 12 // of one key
	// minSightings keeps chance from making a key look hot.
	minSightings = 4
)

// HotKey says how to spread one key. The rows of one source are dealt out among
// fragments, and each fragment gets a copy of the other sources' rows.
//
// Results never depend on which keys are called hot, so a hash is name enough.
type HotKey struct {
	Hash      uint64
	Spread    int // the source that is dealt out
	Fragments int
	First     int // the number of its first fragment among all keys' fragments
}

// Census counts sampled keys in bounded memory.
type Census struct {
	sources int
	seen    map[uint64][]int32
}

// NewCensus returns an empty census.
func NewCensus(sources int) *Census { return &Census{sources, map[uint64][]int32{}} }

// Add counts a block of [Samples].
func (c *Census) Add(b Block) {
	for key := range b.All() {
		hash := binary.LittleEndian.Uint64(key)
		if c.seen[hash] == nil {
			c.makeRoom()
			c.seen[hash] = make([]int32, c.sources)
		}
		c.seen[hash][b.Source()]++
	}
}

// makeRoom forgets at least the rarer half of the keys when there are too many.
func (c *Census) makeRoom() {
	if len(c.seen) < maxTracked {
		return
	}
	for floor := int32(1); len(c.seen) > maxTracked/2; floor *= 2 {
		maps.DeleteFunc(c.seen, func(_ uint64, counts []int32) bool { return slices.Max(counts) <= floor })
	}
}

// Hot returns the keys whose work, in rows or tuples, seems to exceed a
// threshold, given that one row in every stride was sampled.
func (c *Census) Hot(kind Kind, stride int, threshold int64) []HotKey {
	var hot []HotKey
	for hash, counts := range c.seen {
		if kind.Filters() {
			counts = counts[:1] // a copied row of the first source would be written twice
		}
		most := slices.Max(counts)
		work := 1.0
		for _, n := range counts {
			work *= max(float64(n)*float64(stride), 1)
		}
		if work <= float64(threshold) || most < minSightings && stride > 1 {
			continue
		}
		fragments := min(math.Ceil(2*work/float64(threshold)), float64(most)*float64(stride), maxFragments)
		hot = append(hot, HotKey{hash, slices.Index(counts, most), int(fragments), 0})
	}
	slices.SortFunc(hot, func(a, b HotKey) int { return cmp.Or(b.Fragments-a.Fragments, cmp.Compare(a.Hash, b.Hash)) })
	hot = hot[:min(len(hot), maxHotKeys)]
	for i := 1; i < len(hot); i++ {
		hot[i].First = hot[i-1].First + hot[i-1].Fragments
	}
	return hot
}
