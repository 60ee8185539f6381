package datum

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/sheaf/sheaf/internal/avro"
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

// Rank returns a number that orders keys as Schema.Compare does, except that
// different keys may have the same rank. Of a key that starts with a string or
// bytes it skips so many of those, which the keys to order must share.
func (t *Type) Rank(key []byte, skip int) uint64 {
	var payload []byte
	switch t.Schema.Type {
	case avro.Int, avro.Long:
		return uint64(Long(key)) ^ 1<<63
	case avro.String, avro.Bytes:
		payload = Payload(key)
	default:
		switch v := t.Schema.First(key); v.Type {
		case avro.Float, avro.Double:
			return avro.FloatRank(v.Float)
		case avro.String, avro.Bytes, avro.Fixed:
			payload = v.Bytes
		default:
			return uint64(v.Int) ^ 1<<63
		}
	}
	if payload = payload[min(skip, len(payload)):]; len(payload) >= 8 {
		return binary.BigEndian.Uint64(payload)
	}
	var head [8]byte
	copy(head[:], payload)
	return binary.BigEndian.Uint64(head[:])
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
