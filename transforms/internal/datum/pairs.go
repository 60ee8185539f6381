package datum

import (
	"encoding/binary"
	"iter"
)

// A run of pairs is a []byte that holds, for each pair, the lengths of its key
// and value as uvarints, then the key, then the value. It is never stored.

// AppendPair appends a serialized key and value to a run of pairs.
func AppendPair(pairs, key, value []byte) []byte {
	if len(key)|len(value) < 0x80 {
		pairs = append(pairs, byte(len(key)), byte(len(value)))
	} else {
		pairs = binary.AppendUvarint(binary.AppendUvarint(pairs, uint64(len(key))), uint64(len(value)))
	}
	return append(append(pairs, key...), value...)
}

// CutPair returns the first pair of a run that is not empty, and the others.
func CutPair(pairs []byte) (key, value, rest []byte) {
	k, v, at := uint64(pairs[0]), uint64(pairs[1]), 2
	if k|v >= 0x80 {
		var width int
		k, at = binary.Uvarint(pairs)
		v, width = binary.Uvarint(pairs[at:])
		at += width
	}
	pairs = pairs[at:]
	return pairs[:k], pairs[k : k+v], pairs[k+v:]
}

// Pairs yields each key and value of a run, as parts of it.
func Pairs(pairs []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for len(pairs) > 0 {
			key, value, rest := CutPair(pairs)
			if pairs = rest; !yield(key, value) {
				return
			}
		}
	}
}

// PairType holds the types of a key and its value.
type PairType struct{ Key, Value *Type }

// PairOf returns the PairType of K and V.
func PairOf[K, V any]() (p PairType, err error) {
	if p.Key, err = Of[K](); err == nil {
		p.Value, err = Of[V]()
	}
	return p, err
}

// String names the two Go types.
func (p PairType) String() string { return "(" + p.Key.Name + ", " + p.Value.Name + ")" }
