package writable

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
)

// AppendVLong appends a VLongWritable or VIntWritable. Values from -112 to
// 127 take one byte. Others take a byte that gives sign and length, then the
// number without leading zeros, inverted if it is negative.
func AppendVLong(dst []byte, v int64) []byte {
	if -112 <= v && v <= 127 {
		return append(dst, byte(v))
	}
	base := -112
	if v < 0 {
		v, base = ^v, -120
	}
	n := (bits.Len64(uint64(v)) + 7) / 8
	dst = append(dst, byte(base-n))
	for shift := 8 * (n - 1); shift >= 0; shift -= 8 {
		dst = append(dst, byte(v>>shift))
	}
	return dst
}

// ReadVLong returns the vint that b starts with and its length, which is 0 if
// b is too short.
func ReadVLong(b []byte) (v int64, n int) {
	if len(b) == 0 {
		return 0, 0
	}
	first := int(int8(b[0]))
	if first >= -112 {
		return int64(first), 1
	}
	n, sign := -111-first, int64(0)
	if first < -120 {
		n, sign = -119-first, -1
	}
	if len(b) < n {
		return 0, 0
	}
	for _, c := range b[1:n] {
		v = v<<8 | int64(c)
	}
	return v ^ sign, n
}

// AppendText appends a Text.
func AppendText[S ~string | ~[]byte](dst []byte, s S) []byte {
	return append(AppendVLong(dst, int64(len(s))), s...)
}

// AppendBytes appends a BytesWritable.
func AppendBytes(dst, b []byte) []byte { return append(AppendInt(dst, int32(len(b))), b...) }

// AppendInt appends an IntWritable.
func AppendInt(dst []byte, v int32) []byte { return binary.BigEndian.AppendUint32(dst, uint32(v)) }

// AppendLong appends a LongWritable.
func AppendLong(dst []byte, v int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(v)) }

// AppendFloat appends a FloatWritable. Every NaN becomes Java's one NaN.
func AppendFloat(dst []byte, v float32) []byte {
	if math.IsNaN(float64(v)) {
		return AppendInt(dst, 0x7fc00000)
	}
	return AppendInt(dst, int32(math.Float32bits(v)))
}

// AppendDouble appends a DoubleWritable. Every NaN becomes Java's one NaN.
func AppendDouble(dst []byte, v float64) []byte {
	if math.IsNaN(v) {
		return AppendLong(dst, 0x7ff8<<48)
	}
	return AppendLong(dst, int64(math.Float64bits(v)))
}

// AppendBoolean appends a BooleanWritable.
func AppendBoolean(dst []byte, v bool) []byte {
	if v {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// Append appends a Go value as the Writable that suits its type, and returns
// that class:
//
//	string    Text             int8         ByteWritable
//	[]byte    BytesWritable    int16        ShortWritable
//	bool      BooleanWritable  int32        IntWritable
//	float32   FloatWritable    int64, int   LongWritable
//	float64   DoubleWritable   nil          NullWritable
//	[]Entry   MapWritable
func Append(dst []byte, value any) ([]byte, Class, error) {
	switch v := value.(type) {
	case nil:
		return dst, Null, nil
	case string:
		return AppendText(dst, v), Text, nil
	case []byte:
		return AppendBytes(dst, v), Bytes, nil
	case bool:
		return AppendBoolean(dst, v), Boolean, nil
	case int8:
		return append(dst, byte(v)), Byte, nil
	case int16:
		return binary.BigEndian.AppendUint16(dst, uint16(v)), Short, nil
	case int32:
		return AppendInt(dst, v), Int, nil
	case int64:
		return AppendLong(dst, v), Long, nil
	case int:
		return AppendLong(dst, int64(v)), Long, nil
	case float32:
		return AppendFloat(dst, v), Float, nil
	case float64:
		return AppendDouble(dst, v), Double, nil
	case []Entry:
		dst, err := appendMap(dst, v)
		return dst, Map, err
	}
	return dst, "", fmt.Errorf("no Writable holds a Go %T", value)
}

// TextBytes returns the UTF-8 of a Text, as part of value.
func TextBytes(value []byte) ([]byte, error) {
	size, n := ReadVLong(value)
	if n == 0 || size != int64(len(value)-n) {
		return nil, malformed(Text)
	}
	return value[n:], nil
}

// Decode returns a value of class c as a T, which is the type that Append
// lists for the class; VInt is an int32 and VLong an int64.
func Decode[T any](c Class, value []byte) (T, error) {
	var zero T
	t, err := Lookup(c)
	if err != nil {
		return zero, err
	}
	decoded, err := t.Decode(value)
	if err != nil || decoded == nil {
		return zero, err
	}
	v, ok := decoded.(T)
	if !ok {
		return zero, fmt.Errorf("%s decodes to %T, not %T", c.SimpleName(), decoded, zero)
	}
	return v, nil
}
