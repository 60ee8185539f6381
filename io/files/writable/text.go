package writable

import (
	"encoding/hex"

	"github.com/sheaf/sheaf/internal/java"
)

// AppendDoubleString appends v as Java's Double.toString prints it: 100.0,
// 1.0E10, NaN, -Infinity. The digits are the shortest that read back as v, as
// from Java 19 on.
func AppendDoubleString(dst []byte, v float64) []byte { return java.AppendFloat(dst, v, 64) }

// AppendFloatString is AppendDoubleString for Java's Float.toString.
func AppendFloatString(dst []byte, v float32) []byte { return java.AppendFloat(dst, float64(v), 32) }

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
