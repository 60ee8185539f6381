package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"

	"github.com/sheaf/sheaf/internal/jsondoc"
)

// Limits that keep a few corrupt bytes from taking unbounded time or memory.
const (
	maxDepth      = jsondoc.MaxDepth
	maxEmptyItems = 1 << 16 // values in one cell that take no bytes, such as nulls
)

var (
	errShort = errors.New("the Avro value is cut short")
	errDeep  = fmt.Errorf("the Avro value is nested more than %d deep", maxDepth)
	errEmpty = fmt.Errorf("the Avro value holds more than %d empty items", maxEmptyItems)
)

// Scalar is a decoded value. For a record, array or map only Type is set.
type Scalar struct {
	Type  Type
	Int   int64   // int, long; 1 for true; an enum's position
	Float float64 // float, double
	Bytes []byte  // string, bytes, fixed, an enum's symbol; it aliases the input
}

// input reads binary Avro. After the first error it yields zeros.
type input struct {
	rest         []byte
	err          error
	depth, empty int
	exact        bool // JSON names a union's branch where that is needed
}

func (in *input) fail(err error) {
	if in.rest = nil; in.err == nil {
		in.err = err
	}
}

func (in *input) long() int64 {
	if len(in.rest) >= 8 { // which spares a branch for each byte
		word := binary.LittleEndian.Uint64(in.rest)
		if width := bits.TrailingZeros64(^word&0x80808080)/8 + 1; width <= 4 {
			word &= 1<<(8*width) - 1
			n := int64(word&0x7f | word>>1&(0x7f<<7) | word>>2&(0x7f<<14) | word>>3&(0x7f<<21))
			in.rest = in.rest[width:]
			return n>>1 ^ -(n & 1)
		}
	} else if len(in.rest) > 0 && in.rest[0] < 0x80 {
		n := int64(in.rest[0])
		in.rest = in.rest[1:]
		return n>>1 ^ -(n & 1)
	}
	n, width := binary.Varint(in.rest)
	if width <= 0 {
		in.fail(errShort)
		return 0
	}
	in.rest = in.rest[width:]
	return n
}

func (in *input) take(n int64) []byte {
	if uint64(n) > uint64(len(in.rest)) {
		in.fail(errShort)
		return nil
	}
	b := in.rest[:n:n]
	in.rest = in.rest[n:]
	return b
}

// choice reads the position of a union's branch or an enum's symbol.
func (in *input) choice(count int) (int, bool) {
	i := in.long()
	if in.err == nil && uint64(i) >= uint64(count) {
		in.fail(fmt.Errorf("the Avro value selects choice %d of %d", i, count))
	}
	return int(i), in.err == nil
}

// scalar reads a value that is not a record, array, map or union into v.
func (in *input) scalar(s *Schema, v *Scalar) {
	switch v.Type = s.Type; s.Type {
	case String, Bytes:
		v.Bytes = in.take(in.long())
	case Int:
		if v.Int = in.long(); v.Int != int64(int32(v.Int)) {
			in.fail(fmt.Errorf("%d is too large for an Avro int", v.Int))
		}
	case Long:
		v.Int = in.long()
	case Float:
		if b := in.take(4); in.err == nil {
			v.Float = float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
		}
	case Double:
		if b := in.take(8); in.err == nil {
			v.Float = math.Float64frombits(binary.LittleEndian.Uint64(b))
		}
	case Boolean:
		if b := in.take(1); in.err == nil && b[0] == 1 {
			v.Int = 1
		}
	case Enum:
		i, _ := in.choice(len(s.Symbols))
		v.Int = int64(i)
	case Fixed:
		v.Bytes = in.take(int64(s.Size))
	default:
	}
}

// child reads one nested value through read, within the limits.
func (in *input) child(read func()) {
	before := len(in.rest)
	if in.depth++; in.depth > maxDepth {
		in.fail(errDeep)
	}
	if in.err == nil {
		read()
	}
	if in.depth--; len(in.rest) == before {
		if in.empty++; in.empty > maxEmptyItems {
			in.fail(errEmpty)
		}
	}
}

// block returns the number of items in the next block of an array or map.
func (in *input) block() int64 {
	n := in.long()
	if n < 0 {
		in.long() // the size in bytes
		if n = -n; n < 0 {
			in.fail(errShort)
		}
	}
	return n
}

// items calls read for each item of an array or map.
func (in *input) items(read func()) {
	for n := in.block(); n > 0; n = in.block() {
		for ; n > 0 && in.err == nil; n-- {
			in.child(read)
		}
	}
}

// skip moves past one value.
func (in *input) skip(s *Schema) {
	switch s.Type {
	case Null:
	case String, Bytes:
		in.take(in.long())
	case Double:
		in.take(8)
	case Union:
		if i, ok := in.choice(len(s.Branches)); ok {
			in.skip(s.Branches[i])
		}
	case Record:
		for i := range s.Fields {
			in.child(func() { in.skip(s.Fields[i].Schema) })
		}
	case Array, Map:
		in.items(func() {
			if s.Type == Map {
				in.take(in.long())
			}
			in.skip(s.Items)
		})
	default:
		in.scalar(s, new(Scalar))
	}
}

// AppendBinary appends the encoding of a value of a primitive, enum or fixed type.
func (v *Scalar) AppendBinary(dst []byte) []byte {
	switch v.Type {
	case String, Bytes:
		return appendBytes(dst, v.Bytes)
	case Int, Long, Enum:
		return binary.AppendVarint(dst, v.Int)
	case Float:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Float)))
	case Double:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Float))
	case Boolean:
		return append(dst, byte(v.Int))
	default:
		return append(dst, v.Bytes...)
	}
}

func appendBytes(dst, b []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(b))), b...)
}

// Cut splits src after the one binary value that it begins with.
func (s *Schema) Cut(src []byte) (value, rest []byte, err error) {
	in := input{rest: src}
	in.skip(s)
	return src[:len(src)-len(in.rest)], in.rest, in.err
}
