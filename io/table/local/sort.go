package local

import (
	"encoding/binary"
	"math/bits"
)

// entry locates a key in a run's arena, and caches eight of its bytes.
type entry struct {
	word        uint64
	at, keySize uint32
}

// sorter is a stable radix sort for keys of which none is a prefix of another.
// Row keys share long prefixes, which a comparison sort would read again and
// again from all over the arena. This reads eight bytes of each key at a time,
// and sorts on those until they tie.
type sorter struct {
	arena   []byte // with at least 8 bytes after the last key
	scratch []entry
}

// insertionMax is the size up to which insertion beats a radix pass.
const insertionMax = 40

// sort orders entries whose keys agree in their first depth bytes.
func (s *sorter) sort(entries []entry, depth uint32) {
	if depth >= entries[0].keySize {
		return // the keys are equal
	}
	differ := s.load(entries, depth)
	if differ == 0 {
		if depth = s.commonPrefix(entries, depth); depth >= entries[0].keySize {
			return
		}
		differ = s.load(entries, depth)
	}
	s.sortWords(entries, depth, differ)
}

// load caches each key's bytes from depth on, and returns the bits in which
// the words are not all equal.
func (s *sorter) load(entries []entry, depth uint32) uint64 {
	some, all := uint64(0), ^uint64(0)
	for i := range entries {
		e := &entries[i]
		word := binary.BigEndian.Uint64(s.arena[e.at+depth:])
		if left := e.keySize - depth; left < 8 {
			word &^= ^uint64(0) >> (8 * left)
		}
		e.word, some, all = word, some|word, all&word
	}
	return some ^ all
}

// commonPrefix returns how many bytes all the keys share, which is at least depth.
func (s *sorter) commonPrefix(entries []entry, depth uint32) uint32 {
	first := s.arena[entries[0].at:]
	shared := entries[0].keySize
	for _, e := range entries[1:] {
		key := s.arena[e.at:]
		for i := depth; i < shared; i += 8 {
			if x := binary.BigEndian.Uint64(first[i:]) ^ binary.BigEndian.Uint64(key[i:]); x != 0 {
				shared = min(shared, i+uint32(bits.LeadingZeros64(x)/8))
				break
			}
		}
	}
	return shared
}

// sortWords orders entries by their cached words, which differ only in the
// given bits, and then by the rest of their keys.
func (s *sorter) sortWords(entries []entry, depth uint32, differ uint64) {
	if len(entries) <= insertionMax {
		s.insertionSort(entries, depth)
		return
	}
	shift := max(0, bits.Len64(differ)-8)
	var ends [256]uint32
	for _, e := range entries {
		ends[byte(e.word>>shift)]++
	}
	sum := uint32(0)
	for b, n := range &ends {
		ends[b], sum = sum, sum+n
	}
	scratch := s.scratch[:len(entries)]
	for _, e := range entries {
		b := byte(e.word >> shift)
		scratch[ends[b]] = e
		ends[b]++
	}
	start := uint32(0)
	copy(entries, scratch)
	for _, end := range &ends {
		if bucket := entries[start:end]; len(bucket) > 1 {
			differ = 0
			for _, e := range bucket {
				differ |= e.word ^ bucket[0].word
			}
			if differ == 0 {
				s.sort(bucket, depth+8)
			} else {
				s.sortWords(bucket, depth, differ)
			}
		}
		start = end
	}
}

func (s *sorter) insertionSort(entries []entry, depth uint32) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].word > e.word; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
	for len(entries) > 1 {
		n := 1
		for n < len(entries) && entries[n].word == entries[0].word {
			n++
		}
		if n > 1 {
			s.sort(entries[:n], depth+8)
		}
		entries = entries[n:]
	}
}
