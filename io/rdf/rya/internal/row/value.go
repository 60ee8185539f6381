package row

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/sheaf/sheaf/io/rdf/internal/wire"
	"github.com/sheaf/sheaf/io/rdf/rya/internal/isotime"
	"github.com/sheaf/sheaf/io/rdf/term"
)

// The markers that end a row. Numbers and times are hexadecimal digits that sort
// as their values do, except for xsd:byte, whose negative values come last.
const (
	markIRI      = 2
	markString   = 3
	markLong     = 4  // int64, top bit flipped
	markInteger  = 5  // int32, top bit flipped
	markDouble   = 6  // IEEE bits: all flipped if negative, else only the sign
	markDateTime = 7  // epoch milliseconds, as long
	markCustom   = 8  // the lexical form, with the datatype in the type
	markByte     = 9  // two's complement
	markBoolean  = 10 // "1" or "0"
	markFloat    = 11 // as double
	markShort    = 12 // as integer
)

const xsdInt = term.XSD + "int"

// valueTypes lists the markers that store a value rather than a text.
var valueTypes = [...]struct {
	datatype string
	size     int // of the value, in bytes
}{
	markLong:     {term.XSD + "long", 8},
	markInteger:  {term.XSD + "integer", 4},
	markDouble:   {term.XSD + "double", 8},
	markDateTime: {term.XSD + "dateTime", 8},
	markByte:     {term.XSD + "byte", 1},
	markBoolean:  {term.XSD + "boolean", 0},
	markFloat:    {term.XSD + "float", 4},
	markShort:    {term.XSD + "short", 4},
}

// valueMarker returns the marker for values of a datatype, or else markCustom.
func valueMarker(datatype string) byte {
	if datatype == xsdInt {
		return markInteger
	}
	for marker := range valueTypes {
		if datatype != "" && datatype == valueTypes[marker].datatype {
			return byte(marker)
		}
	}
	return markCustom
}

// appendData appends the data for a lexical form, if the marker can hold its value.
func appendData(dst []byte, marker byte, lexical string) ([]byte, bool) {
	size := valueTypes[marker].size
	top := uint64(1) << (max(8*size, 1) - 1)
	var bits uint64
	var ok bool
	switch marker {
	case markBoolean:
		if lexical == "1" || strings.EqualFold(lexical, "true") {
			return append(dst, '1'), true
		}
		return append(dst, '0'), lexical == "0" || strings.EqualFold(lexical, "false")
	case markDouble, markFloat:
		var f float64
		f, ok = parseFloat(lexical, size)
		if bits = floatBits(f, size); bits&top != 0 {
			bits = ^bits
		} else {
			bits ^= top
		}
	case markDateTime:
		var t time.Time
		t, ok = isotime.Parse(bytesOf(lexical))
		bits = uint64(t.UnixMilli()) ^ top
	default:
		n, err := strconv.ParseInt(lexical, 10, 8*size)
		if bits, ok = uint64(n), err == nil; marker != markByte {
			bits ^= top
		}
	}
	var raw [8]byte
	binary.BigEndian.PutUint64(raw[:], bits)
	return hex.AppendEncode(dst, raw[8-size:]), ok
}

func parseFloat(lexical string, size int) (float64, bool) {
	f, err := strconv.ParseFloat(lexical, 8*size)
	return f, err == nil || errors.Is(err, strconv.ErrRange) // overflow gives infinity, as in XML Schema
}

// floatBits returns IEEE bits, with Java's NaN.
func floatBits(f float64, size int) uint64 {
	switch {
	case size == 4 && math.IsNaN(f):
		return 0x7fc00000
	case size == 4:
		return uint64(math.Float32bits(float32(f)))
	case math.IsNaN(f):
		return 0x7ff8000000000000
	}
	return math.Float64bits(f)
}

// appendLexical appends the lexical form that Rya reads from data.
func appendLexical(dst []byte, marker byte, data string) ([]byte, bool) {
	if marker == markBoolean {
		return strconv.AppendBool(dst, data == "1"), data == "1" || data == "0"
	}
	size := valueTypes[marker].size
	var raw [8]byte
	if len(data) != 2*size {
		return dst, false
	}
	if _, err := hex.Decode(raw[8-size:], bytesOf(data)); err != nil {
		return dst, false
	}
	bits, top := binary.BigEndian.Uint64(raw[:]), uint64(1)<<(8*size-1)
	switch marker {
	case markByte:
		return strconv.AppendInt(dst, int64(int8(bits)), 10), true
	case markInteger, markShort:
		return strconv.AppendInt(dst, int64(int32(bits^top)), 10), true
	case markLong:
		return strconv.AppendInt(dst, int64(bits^top), 10), true
	case markDateTime:
		return isotime.Append(dst, time.UnixMilli(int64(bits^top))), true
	}
	if bits&top == 0 {
		bits = ^bits
	} else {
		bits ^= top
	}
	if size == 4 {
		return appendJavaFloat(dst, float64(math.Float32frombits(uint32(bits))), 32), true
	}
	return appendJavaFloat(dst, math.Float64frombits(bits), 64), true
}

// appendJavaFloat lays the shortest digits of f out as Java does: 1.0, 0.001, 1.0E-4.
// It differs from java.AppendFloat for the least subnormals, and cannot change:
// a stored cell has no Original if its literal was spelled this way.
func appendJavaFloat(dst []byte, f float64, bitSize int) []byte {
	abs := math.Abs(f)
	switch {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs == 0 || 1e-3 <= abs && abs < 1e7:
		if dst = strconv.AppendFloat(dst, f, 'f', -1, bitSize); f == math.Trunc(f) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	var room [32]byte
	mantissa, exponent, _ := strings.Cut(string(strconv.AppendFloat(room[:0], f, 'e', -1, bitSize)), "e")
	if dst = append(dst, mantissa...); !strings.Contains(mantissa, ".") {
		dst = append(dst, ".0"...)
	}
	if dst = append(dst, 'E'); exponent[0] == '-' {
		dst = append(dst, '-')
	}
	return append(dst, strings.TrimLeft(exponent[1:], "0")...)
}

func borrow(b []byte) string  { return wire.Str(b) }
func bytesOf(s string) []byte { return wire.Bytes(s) }
