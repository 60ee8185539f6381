package table

import (
	"bytes"
	"slices"
)

// Range holds the row keys or qualifiers from Start up to but excluding End.
// An empty End is unbounded, so the zero Range holds everything.
type Range struct {
	Start, End []byte
}

// Only returns the range that holds key alone.
func Only(key []byte) Range { return Range{key, After(key)} }

// Prefix returns the range of the keys that start with prefix.
func Prefix(prefix []byte) Range {
	for i := len(prefix) - 1; i >= 0; i-- {
		if prefix[i] != 0xff {
			end := bytes.Clone(prefix[:i+1])
			end[i]++
			return Range{prefix, end}
		}
	}
	return Range{Start: prefix}
}

// After returns the smallest key greater than key, in new memory. It makes a
// Start exclusive or an End inclusive.
func After(key []byte) []byte { return append(slices.Clip(key), 0) }

// Contains reports whether key is in r.
func (r Range) Contains(key []byte) bool {
	return bytes.Compare(key, r.Start) >= 0 && r.endsAfter(key)
}

// Empty reports whether r holds no key.
func (r Range) Empty() bool { return !r.endsAfter(r.Start) }

// Intersect returns the keys that are in both ranges.
func (r Range) Intersect(o Range) Range {
	if bytes.Compare(o.Start, r.Start) > 0 {
		r.Start = o.Start
	}
	if len(o.End) > 0 && r.endsAfter(o.End) {
		r.End = o.End
	}
	return r
}

func (r Range) endsAfter(key []byte) bool { return len(r.End) == 0 || bytes.Compare(key, r.End) < 0 }

// disjoint returns the same keys as sorted ranges that are not empty and do
// not touch. No ranges at all stand for every key.
func disjoint(ranges []Range) []Range {
	if len(ranges) == 0 {
		return []Range{{}}
	}
	ranges = slices.DeleteFunc(slices.Clone(ranges), Range.Empty)
	slices.SortFunc(ranges, func(a, b Range) int { return bytes.Compare(a.Start, b.Start) })
	out := ranges[:0]
	for _, r := range ranges {
		n := len(out) - 1
		switch {
		case n < 0 || len(out[n].End) > 0 && bytes.Compare(out[n].End, r.Start) < 0:
			out = append(out, r)
		case len(out[n].End) > 0 && r.endsAfter(out[n].End):
			out[n].End = r.End
		}
	}
	return out
}

// TimeRange holds the timestamps from Start up to but excluding End, in
// milliseconds. An End of 0, or one past [MaxTimestamp], is unbounded, so the
// zero TimeRange holds every timestamp.
type TimeRange struct {
	Start, End int64
}

// Bounds returns the range as [start, end), with both between 0 and
// MaxTimestamp+1. It is empty if start >= end.
func (t TimeRange) Bounds() (start, end int64) {
	if t.End == 0 {
		t.End = MaxTimestamp + 1
	}
	return min(max(t.Start, 0), MaxTimestamp+1), min(max(t.End, 0), MaxTimestamp+1)
}
