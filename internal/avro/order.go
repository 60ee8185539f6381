package avro

import (
	"bytes"
	"cmp"
	"math"
)

// First returns the scalar that a well-formed value starts with: the value
// itself, or else a record's first field. Of a union it gives the branch's
// position as an int, and of an array or map only the type.
func (s *Schema) First(src []byte) (v Scalar) {
	for s.Type == Record && len(s.Fields) > 0 {
		s = s.Fields[0].Schema
	}
	if s.Type == Union {
		s = Primitive(Int)
	}
	in := input{rest: src}
	in.scalar(s, &v)
	return v
}

// Compare orders two well-formed values as the Avro specification does. It
// takes every field as ascending, and s must be [Schema.Ordered].
func (s *Schema) Compare(a, b []byte) int {
	return compare(s, &input{rest: a}, &input{rest: b})
}

func compare(s *Schema, a, b *input) int {
	switch s.Type {
	case String, Bytes:
		return bytes.Compare(a.take(a.long()), b.take(b.long()))
	case Record:
		for i := range s.Fields {
			if c := compare(s.Fields[i].Schema, a, b); c != 0 {
				return c
			}
		}
		return 0
	case Union:
		i, j := a.long(), b.long()
		if i != j {
			return cmp.Compare(i, j)
		}
		return compare(s.Branches[i], a, b)
	case Array:
		for m, n := int64(0), int64(0); ; m, n = m-1, n-1 {
			if m == 0 {
				m = a.block()
			}
			if n == 0 {
				n = b.block()
			}
			if m == 0 || n == 0 {
				return cmp.Compare(m, n)
			}
			if c := compare(s.Items, a, b); c != 0 {
				return c
			}
		}
	default:
		var x, y Scalar
		a.scalar(s, &x)
		b.scalar(s, &y)
		return cmp.Or(cmp.Compare(x.Int, y.Int), cmp.Compare(FloatRank(x.Float), FloatRank(y.Float)), bytes.Compare(x.Bytes, y.Bytes))
	}
}

// FloatRank returns a number that orders floats as Java does: -0 before 0, and
// NaN last.
func FloatRank(f float64) int64 {
	switch bits := int64(math.Float64bits(f)); {
	case math.IsNaN(f):
		return math.MaxInt64
	case bits < 0:
		return bits ^ math.MaxInt64
	default:
		return bits
	}
}

// Ordered reports whether values of s can be compared. Maps cannot.
func (s *Schema) Ordered() bool {
	for part := range s.parts(map[*Schema]bool{}) {
		if part.Type == Map {
			return false
		}
	}
	return true
}

// parts adds s and every schema within it to seen, and returns seen.
func (s *Schema) parts(seen map[*Schema]bool) map[*Schema]bool {
	if s != nil && !seen[s] {
		seen[s] = true
		s.Items.parts(seen)
		for _, branch := range s.Branches {
			branch.parts(seen)
		}
		for i := range s.Fields {
			s.Fields[i].Schema.parts(seen)
		}
	}
	return seen
}

// PairText prints two schemas for use as neighbouring fields of a record in the
// given namespace. The second only names the types that the first defines.
func PairText(first, second *Schema, space string) (string, string) {
	p := printer{seen: map[*Schema]bool{}}
	p.schema(first, space)
	cut := len(p.out)
	defined := map[string]string{}
	for s := range p.seen {
		defined[s.Name] = s.String()
	}
	for s := range second.parts(map[*Schema]bool{}) {
		p.seen[s] = defined[s.Name] == s.String()
	}
	p.schema(second, space)
	return string(p.out[:cut]), string(p.out[cut:])
}
