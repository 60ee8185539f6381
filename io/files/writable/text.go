package writable

import (
	"bytes"
	"encoding/hex"
	"math"
	"strconv"
)

// AppendDoubleString appends v as Java's Double.toString prints it: 100.0,
// 1.0E10, NaN, -Infinity. The digits are the shortest that read back as v, as
// from Java 19 on.
func AppendDoubleString(dst []byte, v float64) []byte { return appendJavaFloat(dst, v, 64) }

// AppendFloatString is AppendDoubleString for Java's Float.toString.
func AppendFloatString(dst []byte, v float32) []byte { return appendJavaFloat(dst, float64(v), 32) }

func appendJavaFloat(dst []byte, v float64, bitSize int) []byte {
	if math.IsNaN(v) {
		return append(dst, "NaN"...)
	}
	if math.Signbit(v) {
		dst, v = append(dst, '-'), -v
	}
	start := len(dst)
	switch {
	case math.IsInf(v, 0):
		return append(dst, "Infinity"...)
	case v == 0 || 1e-3 <= v && v < 1e7:
		dst = strconv.AppendFloat(dst, v, 'f', -1, bitSize)
		if bytes.IndexByte(dst[start:], '.') < 0 {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	dst = strconv.AppendFloat(dst, v, 'E', -1, bitSize)
	if dst[start+1] != '.' {
		// Java prints at least two digits, and picks the nearest: 4.9E-324.
		dst = strconv.AppendFloat(dst[:start], v, 'E', 1, bitSize)
	}
	digits := bytes.LastIndexByte(dst, 'E') + 1
	exponent, _ := strconv.Atoi(string(dst[digits:]))
	return strconv.AppendInt(dst[:digits], int64(exponent), 10)
}

// AppendBytesString appends b as BytesWritable.toString prints it: "01 ff".
func AppendBytesString(dst, b []byte) []byte {
	for i := range b {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = hex.AppendEncode(dst, b[i:i+1])
	}
	return dst
}
