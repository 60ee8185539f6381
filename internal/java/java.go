// Package java prints and orders values as Java does, where stored bytes or
// Hadoop's output depend on it.
package java

import (
	"bytes"
	"math"
	"strconv"
)

// AppendFloat appends v as Double.toString prints it or, with a bitSize of 32, as
// Float.toString does: 100.0, 1.0E10, NaN, -Infinity. The digits are the shortest
// that read back as v, as from Java 19 on.
func AppendFloat(dst []byte, v float64, bitSize int) []byte {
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
