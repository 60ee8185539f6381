package kernel

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/zeebo/xxh3"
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

// Fragment reports whether a bucket is a fragment of a hot key, and if so which
// source was dealt out. Fragments are numbered after the ordinary buckets.
func Fragment(bucket, buckets, sources int) (spread int, ok bool) {
	return (bucket - buckets) % sources, bucket >= buckets
}

// Spreader moves the rows of hot keys from their buckets to fragments.
type Spreader struct {
	sources, buckets int
	byBucket         map[int][]*spreading
	ready            []Routed
}

// spreading is a hot key with its unfinished blocks.
type spreading struct {
	HotKey
	open []builder // for each source
	turn int       // the fragment to be dealt the next block
	rows uint32    // in the next dealt block
}

// NewSpreader returns a spreader. turn says where dealing starts, so that
// workers need not all start at the same fragment.
func NewSpreader(hot []HotKey, sources, buckets, turn int) *Spreader {
	s := &Spreader{sources, buckets, map[int][]*spreading{}, nil}
	for _, h := range hot {
		home := bucketOf(h.Hash, buckets)
		s.byBucket[home] = append(s.byBucket[home], &spreading{h, make([]builder, sources), turn, 1})
	}
	return s
}

func (s *Spreader) emit(r Routed) { s.ready = append(s.ready, r) }

// Add routes a block of rows, and returns the blocks that are ready, in a slice
// that the next call reuses. Most blocks pass through unread.
func (s *Spreader) Add(r Routed) []Routed {
	s.ready = s.ready[:0]
	hot := s.byBucket[r.Bucket]
	if hot == nil {
		s.emit(r)
		return s.ready
	}
	source := r.Block.Source()
	var kept, tallies builder
	var dealtKey []byte
	var dealt uint64
	tally := func() {
		if dealt > 0 {
			tallies.add(dealtKey, binary.AppendUvarint(nil, dealt))
		}
	}
	for key, value := range r.Block.All() {
		h := find(hot, xxh3.Hash(key))
		if h != nil {
			s.move(h, source, key, value)
		}
		if h == nil || h.Spread != source {
			kept.add(key, value)
			continue
		}
		if string(key) != string(dealtKey) {
			tally()
			dealtKey, dealt = key, 0
		}
		dealt++
	}
	if tally(); tallies.count > 0 {
		s.emit(Routed{r.Bucket, tallies.take(Tallies, source)})
	}
	if kept.count > 0 {
		s.emit(Routed{r.Bucket, kept.take(Rows, source)})
	}
	return s.ready
}

func find(hot []*spreading, hash uint64) *spreading {
	for _, h := range hot {
		if h.Hash == hash {
			return h
		}
	}
	return nil
}

func (s *Spreader) move(h *spreading, source int, key, value []byte) {
	b := &h.open[source]
	if b.count > 0 && !b.fits(key, value) && len(b.buf) >= maxBlock/2 {
		s.send(h, source)
		b.open(maxBlock)
	}
	b.add(key, value)
	if source == h.Spread && b.count == h.rows {
		s.send(h, source)
	}
}

// send deals a block of the spread source, or copies one of another source.
// Dealt blocks grow with each round, so that few rows still reach every fragment.
func (s *Spreader) send(h *spreading, source int) {
	block := h.open[source].take(Rows, source)
	bucket := func(fragment int) int { return s.buckets + (h.First+fragment)*s.sources + h.Spread }
	if source != h.Spread {
		for fragment := range h.Fragments {
			s.emit(Routed{bucket(fragment), block})
		}
		return
	}
	h.turn = (h.turn + 1) % h.Fragments
	s.emit(Routed{bucket(h.turn), block})
	if h.turn == 0 {
		h.rows = min(2*h.rows, maxBlock)
	}
}

// Flush returns the unfinished blocks.
func (s *Spreader) Flush() []Routed {
	s.ready = nil
	for _, hot := range s.byBucket {
		for _, h := range hot {
			for source := range h.open {
				if h.open[source].count > 0 {
					s.send(h, source)
				}
			}
		}
	}
	return s.ready
}
