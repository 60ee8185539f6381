// Package shuffle holds both ends of a sorted shuffle, as a Hadoop job has one.
//
// Before the runner's shuffle, a [Table] groups pairs and cuts them into a sorted
// [Run] for each part. [ByPart] brings each part's runs together, and [Merge]
// then yields its keys in order. Pairs come and go as runs of package kv.
package shuffle

import (
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
)

func init() {
	batch.RegisterUnpackKV[*byPart]()
	batch.RegisterUnpackKV[*everyPart]()
}

// MaxParts is the largest number of parts, as their five-digit names allow.
const MaxParts = 100_000

// CheckParts refuses a number of parts that is out of range.
func CheckParts(parts int) error {
	if parts < 1 || parts > MaxParts {
		return fmt.Errorf("the number of parts is %d; it must be from 1 to %d", parts, MaxParts)
	}
	return nil
}

// PartName returns the name that Hadoop gives the output of a part.
func PartName(part int) string { return fmt.Sprintf("part-r-%05d", part) }

// An Order says to which part a serialized key belongs, and where within it.
type Order interface {
	Part(key []byte, parts int) int
	Compare(a, b []byte) int
	// Rank returns a number that orders keys as Compare does, except that different
	// keys may tie. Keys that tie are ranked again with a greater skip: one that
	// starts with text then leaves out so many bytes of it, and any other gives 0.
	Rank(key []byte, skip int) uint64
}

// RankText is [Order.Rank] for the text that a key starts with.
func RankText(text []byte, skip int) uint64 {
	if text = text[min(skip, len(text)):]; len(text) >= 8 {
		return binary.BigEndian.Uint64(text)
	}
	var head [8]byte
	copy(head[:], text)
	return binary.BigEndian.Uint64(head[:])
}

// RankInt is [Order.Rank] for the integer that a key starts with.
func RankInt(n int64, skip int) uint64 {
	if skip > 0 {
		return 0
	}
	return uint64(n) ^ 1<<63
}

type (
	// Groups yields each key with its values, in order and once. A key is valid
	// until the next.
	Groups = iter.Seq2[[]byte, Values]
	// Values yields the values of one key, once. Each is valid until the next.
	Values = iter.Seq[[]byte]
)

// A Run is pairs in key order, all for one part.
type Run struct {
	Part  int
	Pairs []byte
}

// ByPart groups a PCollection of [Run]. A DoFn takes the result as an int64, the
// part, and a func(*[]byte) bool for [Merge]. Every part is there, even one with
// no keys, since Hadoop finds a key's file by its position.
func ByPart(s beam.Scope, runs beam.PCollection, parts int) (beam.PCollection, error) {
	keyed, err := batch.UnpackKV(s, runs, &byPart{})
	if err != nil {
		return beam.PCollection{}, err
	}
	empty, err := batch.UnpackKV(s, beam.Impulse(s), &everyPart{parts})
	if err != nil {
		return beam.PCollection{}, err
	}
	return beam.GroupByKey(s, beam.Flatten(s, keyed, empty)), nil
}

type byPart struct{}

func (*byPart) Unpack(run Run, emit func(int64, []byte)) error {
	emit(int64(run.Part), run.Pairs)
	return nil
}

type everyPart struct{ Parts int }

func (e *everyPart) Unpack(_ []byte, emit func(int64, []byte)) error {
	for part := range e.Parts {
		emit(int64(part), []byte{})
	}
	return nil
}
