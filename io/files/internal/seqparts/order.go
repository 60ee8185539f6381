package seqparts

import (
	"bytes"
	"encoding/binary"

	"github.com/sheaf/sheaf/internal/kv"
	"github.com/sheaf/sheaf/internal/shuffle"
	"github.com/sheaf/sheaf/io/files/writable"
)

// order is the [shuffle.Order] of whole records: by key, and then by value.
type order struct {
	key  *writable.Type
	rank func(key []byte, skip int) uint64
}

func newOrder(keys writable.Class) (*order, error) {
	key, err := writable.LookupKey(keys)
	return &order{key, ranker(keys)}, err
}

func (o *order) Part(record []byte, parts int) int {
	key, _, _ := kv.Cut(record)
	return writable.Partition(o.key.Hash(key), parts)
}

func (o *order) Compare(a, b []byte) int {
	keyA, valueA, _ := kv.Cut(a)
	keyB, valueB, _ := kv.Cut(b)
	if c := o.key.Compare(keyA, keyB); c != 0 {
		return c
	}
	return bytes.Compare(valueA, valueB)
}

func (o *order) Rank(record []byte, skip int) uint64 {
	key, _, _ := kv.Cut(record)
	return o.rank(key, skip)
}

// ranker ranks the usual classes of keys. Those of any other all tie.
func ranker(keys writable.Class) func(key []byte, skip int) uint64 {
	switch keys {
	case writable.Text:
		return func(key []byte, skip int) uint64 {
			_, width := writable.ReadVLong(key)
			return shuffle.RankText(key[width:], skip)
		}
	case writable.Bytes, writable.ImmutableBytes:
		return func(key []byte, skip int) uint64 { return shuffle.RankText(key[4:], skip) }
	case writable.Int:
		return func(key []byte, skip int) uint64 {
			return shuffle.RankInt(int64(int32(binary.BigEndian.Uint32(key))), skip)
		}
	case writable.Long:
		return func(key []byte, skip int) uint64 { return shuffle.RankInt(int64(binary.BigEndian.Uint64(key)), skip) }
	}
	return func([]byte, int) uint64 { return 0 }
}
