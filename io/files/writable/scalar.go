package writable

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"

	"github.com/sheaf/sheaf/internal/jsondoc"
)

// scalar describes a built-in class by the Go value T of its well-formed bytes.
type scalar[T any] struct {
	size     func(b []byte) int // negative if b does not start with a value
	get      func(b []byte) T
	export   func(T) any
	compare  func(a, b T) int
	hash     func(T) int32
	toString func(dst []byte, v T) []byte
	toJSON   func(dst []byte, v T) []byte
}

func (s scalar[T]) register(c Class) {
	printer := func(format func([]byte, T) []byte) func(dst, value []byte) ([]byte, error) {
		return func(dst, value []byte) ([]byte, error) {
			if s.size(value) != len(value) {
				return dst, malformed(c)
			}
			return format(dst, s.get(value)), nil
		}
	}
	Register(Type{
		Class:        c,
		AppendJSON:   printer(s.toJSON),
		AppendString: printer(s.toString),
		Decode: func(value []byte) (any, error) {
			if s.size(value) != len(value) {
				return nil, malformed(c)
			}
			return s.export(s.get(value)), nil
		},
		Size: func(b []byte) (int, error) {
			if n := s.size(b); n >= 0 && n <= len(b) {
				return n, nil
			}
			return 0, malformed(c)
		},
		Compare: func(a, b []byte) int { return s.compare(s.get(a), s.get(b)) },
		Hash:    func(value []byte) int32 { return s.hash(s.get(value)) },
	})
}

func init() {
	scalar[[]byte]{
		size: textSize, get: func(b []byte) []byte { _, n := ReadVLong(b); return b[n:] },
		export:  func(b []byte) any { return string(b) },
		compare: bytes.Compare, hash: HashBytes[[]byte],
		toString: func(dst, b []byte) []byte { return append(dst, b...) }, toJSON: jsondoc.AppendString[[]byte],
	}.register(Text)

	blob := scalar[[]byte]{
		size: bytesSize, get: func(b []byte) []byte { return b[4:] },
		export:  func(b []byte) any { return bytes.Clone(b) },
		compare: bytes.Compare, hash: HashBytes[[]byte],
		toString: AppendBytesString, toJSON: quoted(hex.AppendEncode),
	}
	blob.register(Bytes)
	blob.register(ImmutableBytes)
	blob.size, blob.get = width(16), func(b []byte) []byte { return b }
	blob.hash, blob.toString = int32At, hex.AppendEncode
	blob.register(MD5)

	integer(width(1), func(b []byte) int8 { return int8(b[0]) }).register(Byte)
	integer(width(2), func(b []byte) int16 { return int16(binary.BigEndian.Uint16(b)) }).register(Short)
	integer(width(4), int32At).register(Int)
	integer(vintSize, func(b []byte) int32 { return int32(vlongAt(b)) }).register(VInt)
	// Longs are JSON strings, since many readers round numbers above 2^53.
	long := integer(width(8), int64At)
	long.toJSON = quoted(long.toString)
	long.register(Long)
	long.size, long.get = vlongSize, vlongAt
	long.register(VLong)

	scalar[float32]{
		size: width(4), get: func(b []byte) float32 { return math.Float32frombits(uint32(int32At(b))) },
		export:   func(v float32) any { return v },
		compare:  func(a, b float32) int { return compareDoubles(float64(a), float64(b)) },
		hash:     func(v float32) int32 { return int32At(AppendFloat(make([]byte, 0, 4), v)) },
		toString: AppendFloatString, toJSON: quoted(AppendFloatString),
	}.register(Float)
	scalar[float64]{
		size: width(8), get: func(b []byte) float64 { return math.Float64frombits(uint64(int64At(b))) },
		export:   func(v float64) any { return v },
		compare:  compareDoubles,
		hash:     func(v float64) int32 { return int32(int64At(AppendDouble(make([]byte, 0, 8), v))) },
		toString: AppendDoubleString, toJSON: quoted(AppendDoubleString),
	}.register(Double)

	printBool := func(dst []byte, v int32) []byte { return strconv.AppendBool(dst, v == 1) }
	scalar[int32]{
		size: width(1), get: func(b []byte) int32 { return int32(min(b[0], 1)) },
		export:  func(v int32) any { return v == 1 },
		compare: cmp.Compare[int32], hash: func(v int32) int32 { return 1 - v },
		toString: printBool, toJSON: printBool,
	}.register(Boolean)
	scalar[any]{
		size: width(0), get: func([]byte) any { return nil },
		export:  func(any) any { return nil },
		compare: func(_, _ any) int { return 0 }, hash: func(any) int32 { return 0 },
		toString: func(dst []byte, _ any) []byte { return append(dst, "(null)"...) },
		toJSON:   func(dst []byte, _ any) []byte { return append(dst, "null"...) },
	}.register(Null)
}

func integer[T int8 | int16 | int32 | int64](size func([]byte) int, get func([]byte) T) scalar[T] {
	decimal := func(dst []byte, v T) []byte { return strconv.AppendInt(dst, int64(v), 10) }
	return scalar[T]{
		size: size, get: get, export: func(v T) any { return v },
		compare: cmp.Compare[T], hash: func(v T) int32 { return int32(v) },
		toString: decimal, toJSON: decimal,
	}
}

func quoted[T any](format func([]byte, T) []byte) func([]byte, T) []byte {
	return func(dst []byte, v T) []byte { return append(format(append(dst, '"'), v), '"') }
}

func int32At(b []byte) int32 { return int32(binary.BigEndian.Uint32(b)) }
func int64At(b []byte) int64 { return int64(binary.BigEndian.Uint64(b)) }
func vlongAt(b []byte) int64 { v, _ := ReadVLong(b); return v }

func width(n int) func([]byte) int { return func([]byte) int { return n } }

func vlongSize(b []byte) int {
	if _, n := ReadVLong(b); n > 0 {
		return n
	}
	return -1
}

func vintSize(b []byte) int {
	if v, n := ReadVLong(b); n > 0 && v == int64(int32(v)) {
		return n
	}
	return -1
}

func textSize(b []byte) int {
	if size, n := ReadVLong(b); n > 0 && size >= 0 && size <= int64(len(b)) {
		return n + int(size)
	}
	return -1
}

func bytesSize(b []byte) int {
	if len(b) < 4 || int32At(b) < 0 {
		return -1
	}
	return 4 + int(int32At(b))
}

// compareDoubles is Java's Double.compare: -0 before 0, and NaN last.
func compareDoubles(a, b float64) int {
	if math.IsNaN(a) || math.IsNaN(b) {
		return cmp.Compare(b, a) // cmp puts NaN first
	}
	if a == b {
		return cmp.Compare(math.Copysign(1, a), math.Copysign(1, b))
	}
	return cmp.Compare(a, b)
}
