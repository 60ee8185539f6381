package avro

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/sheaf/sheaf/internal/jsondoc"
)

// AppendJSON appends the binary value src as plain JSON: a union is its bare
// branch, and bytes are a string of the code points 0 to 255.
func (s *Schema) AppendJSON(dst, src []byte) ([]byte, error) {
	in := input{rest: src}
	dst = in.json(dst, s)
	return dst, in.err
}

// CutJSON is AppendJSON for the first of several values in src, as a container
// file's block holds them. It also returns the bytes after that value.
func (s *Schema) CutJSON(dst, src []byte) (json, rest []byte, err error) {
	in := input{rest: src}
	dst = in.json(dst, s)
	return dst, in.rest, in.err
}

// AppendExactJSON is AppendJSON for text that [Schema.FromJSON] will read: a
// union's value is {"branch": value} if it would otherwise take an earlier branch.
func (s *Schema) AppendExactJSON(dst, src []byte) ([]byte, error) {
	in := input{rest: src, exact: true}
	dst = in.json(dst, s)
	return dst, in.err
}

// needsName reports whether a union's branch i, printed as bare, must be named to
// be read back. Beside a map no branch can be, since the name would read as a key.
func (s *Schema) needsName(i int, bare []byte) bool {
	branch, earlier := s.Branches[i], s.Branches[:i]
	switch {
	case i == 0, i == 1 && earlier[0].Type == Null, branch.Type == Null, branch.Type == Array:
		return false
	case slices.ContainsFunc(s.Branches, func(b *Schema) bool { return b.Type == Map }):
		return false
	case branch.Type == Record:
		return slices.ContainsFunc(earlier, func(b *Schema) bool { return b.Type == Record && b.takesFieldsOf(branch) })
	}
	v, err := new(jsondoc.Doc).Parse(bare, jsondoc.Strict)
	return err == nil && slices.ContainsFunc(earlier, func(b *Schema) bool { return b.faults(v) == 0 })
}

// takesFieldsOf reports whether a record has every field of another, and needs no more.
func (s *Schema) takesFieldsOf(other *Schema) bool {
	shared := 0
	for i := range s.Fields {
		if _, ok := other.index[s.Fields[i].Name]; ok {
			shared++
		} else if !s.Fields[i].optional() {
			return false
		}
	}
	return shared == len(other.Fields)
}

func (in *input) json(dst []byte, s *Schema) []byte {
	switch s.Type {
	case Union:
		if i, ok := in.choice(len(s.Branches)); ok {
			start := len(dst)
			if dst = in.json(dst, s.Branches[i]); in.exact && in.err == nil && s.needsName(i, dst[start:]) {
				dst = append(slices.Insert(dst, start, []byte(`{"`+s.Branches[i].Label()+`":`)...), '}')
			}
		}
		return dst
	case Record:
		dst = append(dst, '{')
		for i := range s.Fields {
			dst = append(append(append(dst, '"'), s.Fields[i].Name...), '"', ':')
			in.child(func() { dst = append(in.json(dst, s.Fields[i].Schema), ',') })
		}
		return closeList(dst, '}')
	case Array:
		dst = append(dst, '[')
		in.items(func() { dst = append(in.json(dst, s.Items), ',') })
		return closeList(dst, ']')
	case Map:
		dst = append(dst, '{')
		in.items(func() {
			dst = append(jsondoc.AppendString(dst, in.take(in.long())), ':')
			dst = append(in.json(dst, s.Items), ',')
		})
		return closeList(dst, '}')
	default:
	}
	var v Scalar
	if in.scalar(s, &v); in.err != nil {
		return dst
	}
	switch s.Type {
	case String:
		return jsondoc.AppendString(dst, v.Bytes)
	case Bytes, Fixed:
		return AppendBytesJSON(dst, v.Bytes)
	case Int, Long:
		return strconv.AppendInt(dst, v.Int, 10)
	case Float:
		return jsondoc.AppendFloat(dst, v.Float, 32)
	case Double:
		return jsondoc.AppendFloat(dst, v.Float, 64)
	case Boolean:
		return strconv.AppendBool(dst, v.Int == 1)
	case Enum:
		return jsondoc.AppendString(dst, s.Symbols[v.Int])
	default:
		return append(dst, "null"...)
	}
}

// AppendBytesJSON appends bytes as Avro spells them in JSON.
func AppendBytesJSON(dst, b []byte) []byte {
	text := make([]byte, 0, 64)
	for _, c := range b {
		text = utf8.AppendRune(text, rune(c))
	}
	return jsondoc.AppendString(dst, text)
}
