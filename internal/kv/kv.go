// Package kv packs serialized keys and values into one []byte, a run of pairs.
//
// For each pair, a run holds the lengths of the key and the value as uvarints,
// then the key, then the value. It is never stored.
package kv

import (
	"encoding/binary"
	"iter"
	"slices"
)

// Append appends a pair to a run.
func Append(run, key, value []byte) []byte {
	if len(key)|len(value) < 0x80 {
		run = append(run, byte(len(key)), byte(len(value)))
	} else {
		run = binary.AppendUvarint(binary.AppendUvarint(run, uint64(len(key))), uint64(len(value)))
	}
	return append(append(run, key...), value...)
}

// Begin starts a pair whose lengths are not yet known. Append its key and its
// value to the result, and then call [End].
func Begin(run []byte) []byte { return append(run, 0, 0) }

// End completes the pair that was begun at start, and whose value lies at value.
func End(run []byte, start, value int) []byte {
	k, v := value-start-2, len(run)-value
	if k|v >= 0x80 {
		return widen(run, start, k, v)
	}
	run[start], run[start+1] = byte(k), byte(v)
	return run
}

func widen(run []byte, start, k, v int) []byte {
	var lengths [2 * binary.MaxVarintLen64]byte
	return slices.Replace(run, start, start+2, binary.AppendUvarint(binary.AppendUvarint(lengths[:0], uint64(k)), uint64(v))...)
}

// Cut returns the first pair of a run that is not empty, and the others.
func Cut(run []byte) (key, value, rest []byte) {
	k, v, at := uint64(run[0]), uint64(run[1]), 2
	if k|v >= 0x80 {
		var width int
		k, at = binary.Uvarint(run)
		v, width = binary.Uvarint(run[at:])
		at += width
	}
	run = run[at:]
	return run[:k], run[k : k+v], run[k+v:]
}

// All yields each key and value of a run, as parts of it.
func All(run []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for rest := run; len(rest) > 0; {
			var key, value []byte
			if key, value, rest = Cut(rest); !yield(key, value) {
				return
			}
		}
	}
}
