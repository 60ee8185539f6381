package kernel

import (
	"bytes"
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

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
	scratch          []byte // an empty block
}

// spreading is a hot key with its unfinished blocks.
type spreading struct {
	HotKey
	open []builder // for each source
	turn int       // the fragment to be dealt the next block
	rows uint32    // in the next dealt block

	// The rows of key that its own bucket has not yet been told of.
	key   []byte
	dealt uint64
}

// NewSpreader returns a spreader. turn says where dealing starts, so that
// workers need not all start at the same fragment.
func NewSpreader(hot []HotKey, sources, buckets, turn int) *Spreader {
	s := &Spreader{sources, buckets, map[int][]*spreading{}, nil, make([]byte, headerSize, maxBlock)}
	for _, h := range hot {
		home := bucketOf(h.Hash, buckets)
		s.byBucket[home] = append(s.byBucket[home], &spreading{HotKey: h, open: make([]builder, sources), turn: turn, rows: 1})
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
	if !s.dealWhole(hot, r) {
		s.sortOut(hot, r)
	}
	return s.ready
}

// dealWhole deals a block as it is, if it has nothing but rows to be dealt.
func (s *Spreader) dealWhole(hot []*spreading, r Routed) bool {
	from, value, _ := r.Block.record(headerSize)
	first := r.Block[from:value]
	h := find(hot, xxh3.Hash(first))
	if h == nil || h.Spread != r.Block.Source() || r.Block.Len() > int(h.rows) {
		return false
	}
	for key := range r.Block.All() {
		if string(key) != string(first) {
			return false
		}
	}
	s.count(h, first, r.Block.Len())
	s.deal(h, r.Block)
	return true
}

// sortOut copies each row of a block to where it belongs.
func (s *Spreader) sortOut(hot []*spreading, r Routed) {
	source := r.Block.Source()
	kept := builder{buf: s.scratch}
	for key, value := range r.Block.All() {
		h := find(hot, xxh3.Hash(key))
		if h != nil {
			s.move(h, source, key, value)
		}
		if h == nil || h.Spread != source {
			kept.add(key, value)
		} else {
			s.count(h, key, 1)
		}
	}
	if kept.count == uint32(r.Block.Len()) {
		s.emit(r)
	} else if kept.count > 0 {
		s.emit(Routed{r.Bucket, bytes.Clone(kept.take(Rows, source))})
	}
}

// count notes rows that were dealt. Two keys may have the same hash.
func (s *Spreader) count(h *spreading, key []byte, rows int) {
	if !bytes.Equal(key, h.key) {
		s.sendTally(h)
		h.key = bytes.Clone(key)
	}
	h.dealt += uint64(rows)
}

func (s *Spreader) sendTally(h *spreading) {
	if h.dealt > 0 {
		var tally builder
		tally.add(h.key, binary.AppendUvarint(nil, h.dealt))
		s.emit(Routed{bucketOf(h.Hash, s.buckets), tally.take(Tallies, h.Spread)})
		h.dealt = 0
	}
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
	if source == h.Spread && b.count >= h.rows {
		s.send(h, source)
	}
}

// send deals a block of the spread source, or copies one of another source.
func (s *Spreader) send(h *spreading, source int) {
	block := h.open[source].take(Rows, source)
	if source == h.Spread {
		s.deal(h, block)
		return
	}
	for fragment := range h.Fragments {
		s.emit(Routed{s.bucket(h, fragment), block})
	}
}

func (s *Spreader) bucket(h *spreading, fragment int) int {
	return s.buckets + (h.First+fragment)*s.sources + h.Spread
}

// deal gives a block to the next fragment. Dealt blocks may grow with each round,
// so that few rows still reach every fragment.
func (s *Spreader) deal(h *spreading, block Block) {
	h.turn = (h.turn + 1) % h.Fragments
	s.emit(Routed{s.bucket(h, h.turn), block})
	if h.turn == 0 {
		h.rows = min(2*h.rows, maxBlock)
	}
}

// Flush returns the unfinished blocks.
func (s *Spreader) Flush() []Routed {
	s.ready = nil
	for _, hot := range s.byBucket {
		for _, h := range hot {
			s.sendTally(h)
			for source := range h.open {
				if h.open[source].count > 0 {
					s.send(h, source)
				}
			}
		}
	}
	return s.ready
}
