package datum

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/internal/shuffle"
	"github.com/sheaf/sheaf/io/files/writable"
)

// AppendWritable appends src as its Writable, or unchanged if the type has none.
func (t *Type) AppendWritable(dst, src []byte) []byte {
	switch t.Class {
	case writable.Text:
		return writable.AppendText(dst, Payload(src))
	case writable.Int:
		return writable.AppendInt(dst, int32(Long(src)))
	case writable.Long:
		return writable.AppendLong(dst, Long(src))
	case writable.Double:
		return writable.AppendDouble(dst, Double(src))
	case writable.Bytes:
		return writable.AppendBytes(dst, Payload(src))
	case writable.Float:
		return writable.AppendFloat(dst, float32(t.Schema.First(src).Float))
	case writable.Short:
		return binary.BigEndian.AppendUint16(dst, uint16(Long(src)))
	case writable.Byte:
		return append(dst, byte(Long(src)))
	default: // a boolean and a null are the same in both
		return append(dst, src...)
	}
}

// Hash returns the hashCode that Java gives the key's Writable. A key without
// one has the hash of a BytesWritable of its Avro bytes.
func (t *Type) Hash(key []byte) int32 {
	switch t.Schema.Type {
	case avro.String, avro.Bytes:
		return writable.HashBytes(Payload(key))
	case avro.Int, avro.Long:
		return int32(Long(key))
	case avro.Float, avro.Double:
		b := t.AppendWritable(make([]byte, 0, 8), key)
		return int32(binary.BigEndian.Uint32(b[len(b)-4:]))
	case avro.Boolean:
		return 1 - int32(key[0])
	case avro.Null:
		return 0
	default:
		return writable.HashBytes(key)
	}
}

// Part implements [shuffle.Order], as Hadoop's HashPartitioner does.
func (t *Type) Part(key []byte, parts int) int { return writable.Partition(t.Hash(key), parts) }

// Compare implements [shuffle.Order].
func (t *Type) Compare(a, b []byte) int { return t.Schema.Compare(a, b) }

// Rank implements [shuffle.Order].
func (t *Type) Rank(key []byte, skip int) uint64 {
	switch t.Schema.Type {
	case avro.Int, avro.Long:
		return shuffle.RankInt(Long(key), skip)
	case avro.String, avro.Bytes:
		return shuffle.RankText(Payload(key), skip)
	}
	switch v := t.Schema.First(key); v.Type {
	case avro.String, avro.Bytes, avro.Fixed:
		return shuffle.RankText(v.Bytes, skip)
	case avro.Float, avro.Double:
		return shuffle.RankInt(avro.FloatRank(v.Float), skip)
	default:
		return shuffle.RankInt(v.Int, skip)
	}
}

// Sum returns the way to add up values of the type, which is a number.
func (t *Type) Sum() shuffle.Sum {
	return map[avro.Type]shuffle.Sum{avro.Int: shuffle.SumInt32, avro.Long: shuffle.SumInt64, avro.Double: shuffle.SumFloat64}[t.Schema.Type]
}

// AppendText appends a value of schema s as Hadoop's text output prints it.
// Records, arrays and maps are JSON, and a null is nothing.
func AppendText(dst []byte, s *avro.Schema, src []byte) ([]byte, error) {
	switch s.Type {
	case avro.Null:
		return dst, nil
	case avro.String:
		return append(dst, Payload(src)...), nil
	case avro.Int, avro.Long:
		return strconv.AppendInt(dst, Long(src), 10), nil
	case avro.Bytes:
		return writable.AppendBytesString(dst, Payload(src)), nil
	case avro.Fixed:
		return writable.AppendBytesString(dst, src), nil
	case avro.Double:
		return writable.AppendDoubleString(dst, Double(src)), nil
	case avro.Float:
		return writable.AppendFloatString(dst, math.Float32frombits(binary.LittleEndian.Uint32(src))), nil
	case avro.Enum:
		return append(dst, s.Symbols[Long(src)]...), nil
	case avro.Union:
		return AppendText(dst, s.Branches[Long(src)], Payload(src))
	default:
		return s.AppendJSON(dst, src)
	}
}

// Show returns a value for a message.
func (t *Type) Show(src []byte) string {
	const limit = 200
	text, _ := t.Schema.AppendJSON(nil, src)
	if len(text) > limit {
		return string(text[:limit]) + "..."
	}
	return string(text)
}
