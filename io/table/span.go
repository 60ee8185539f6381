package table

import (
	"bytes"
	"math/big"
	"slices"
	"sort"
)

// span is the restriction of the splittable read: a range of rows, with what
// is known of how its bytes are spread, so that splitting needs no store.
type span struct {
	Rows Range
	// Cuts are ascending keys strictly inside Rows, each with the bytes between
	// the cut before it and itself. Tail is the bytes after the last.
	Cuts []KeySample
	Tail int64
}

// newSpan returns the span that covers sorted, disjoint ranges, with cuts at
// the samples that lie in them.
func newSpan(ranges []Range, samples []KeySample) span {
	// Row keys are not empty. Starting at the least one keeps the End of an
	// empty first part from being empty, which would mean unbounded.
	least := []byte{0}
	if len(ranges) == 0 {
		return span{Rows: Range{least, least}}
	}
	s := span{Rows: Range{ranges[0].Start, ranges[len(ranges)-1].End}.Intersect(Range{Start: least})}
	for _, sample := range samples {
		if len(sample.Key) == 0 || !s.Rows.endsAfter(sample.Key) {
			s.Tail = sample.Bytes
			break
		}
		if bytes.Compare(sample.Key, s.Rows.Start) > 0 && len(clip(ranges, Only(sample.Key))) > 0 {
			s.Cuts = append(s.Cuts, sample)
		}
	}
	return s
}

// clip returns the parts of sorted, disjoint ranges that lie in r.
func clip(ranges []Range, r Range) (parts []Range) {
	first := sort.Search(len(ranges), func(i int) bool { return ranges[i].endsAfter(r.Start) })
	for _, part := range ranges[first:] {
		if part = part.Intersect(r); part.Empty() {
			break
		}
		parts = append(parts, part)
	}
	return parts
}

func (s span) bytes() int64 {
	sum := s.Tail
	for _, cut := range s.Cuts {
		sum += cut.Bytes
	}
	return sum
}

// divide splits s at its cuts into parts of at least size bytes, but for the last.
func (s span) divide(size int64) (parts []span) {
	start, first, sum := s.Rows.Start, 0, int64(0)
	for i, cut := range s.Cuts {
		if sum += cut.Bytes; sum >= size {
			parts = append(parts, span{Range{start, cut.Key}, s.Cuts[first:i], cut.Bytes})
			start, first, sum = cut.Key, i+1, 0
		}
	}
	return append(parts, span{Range{start, s.Rows.End}, s.Cuts[first:], s.Tail})
}

// thin drops cuts so that they are at least size bytes apart.
func (s span) thin(size int64) span {
	parts := s.divide(size)
	thinned := span{Rows: s.Rows, Tail: parts[len(parts)-1].bytes()}
	for _, part := range parts[:len(parts)-1] {
		thinned.Cuts = append(thinned.Cuts, KeySample{part.Rows.End, part.bytes()})
	}
	return thinned
}

// splitAt returns the parts of s before and from a key in it. A key between two
// cuts is taken to halve the bytes there.
func (s span) splitAt(key []byte) (before, from span) {
	i, exact := slices.BinarySearchFunc(s.Cuts, key, func(c KeySample, key []byte) int { return bytes.Compare(c.Key, key) })
	before = span{Rows: Range{s.Rows.Start, key}, Cuts: s.Cuts[:i]}
	from = span{Range{key, s.Rows.End}, s.Cuts[i:], s.Tail}
	switch {
	case bytes.Equal(key, s.Rows.Start):
	case exact:
		before.Tail, from.Cuts = s.Cuts[i].Bytes, s.Cuts[i+1:]
	case i == len(s.Cuts):
		before.Tail = s.Tail / 2
		from.Tail -= before.Tail
	default:
		before.Tail, from.Cuts = s.Cuts[i].Bytes/2, slices.Clone(from.Cuts)
		from.Cuts[0].Bytes -= before.Tail
	}
	return before, from
}

// keyAt returns a key in s, which is not empty, about the given fraction of the
// way through it: a cut if there is one, and otherwise a key that would be
// right if rows were spread evenly.
func (s span) keyAt(fraction float64) []byte {
	if fraction <= 0 {
		return s.Rows.Start
	}
	want := fraction * float64(s.bytes())
	for i, cut := range s.Cuts {
		if want -= float64(cut.Bytes); want <= 0 || i == len(s.Cuts)-1 {
			return cut.Key
		}
	}
	size := max(len(s.Rows.Start), len(s.Rows.End)) + 2
	number := func(key []byte) *big.Int {
		return new(big.Int).SetBytes(append(bytes.Clone(key), make([]byte, size-len(key))...))
	}
	lo, hi := number(s.Rows.Start), number(s.Rows.End)
	if len(s.Rows.End) == 0 {
		hi = number(bytes.Repeat([]byte{0xff}, size))
	}
	const steps = 1 << 16
	hi.Sub(hi, lo).Mul(hi, big.NewInt(int64(min(fraction, 1)*steps))).Div(hi, big.NewInt(steps))
	key := lo.Add(lo, hi).FillBytes(make([]byte, size))
	if key = key[:min(size, MaxRowKey)]; !s.Rows.Contains(key) {
		return s.Rows.Start
	}
	return key
}
