package avro

import (
	"bytes"
	"math"
	"strconv"

	"github.com/sheaf/sheaf/internal/java"
	"github.com/sheaf/sheaf/internal/jsondoc"
)

// printer writes a schema as Schema.toString does in Java. A cell's hash
// depends on every byte, the order of members included.
type printer struct {
	out  []byte
	seen map[*Schema]bool
	bare bool // leave out whatever does not shape the bytes of a value
}

func (s *Schema) print(bare bool) string {
	p := printer{seen: map[*Schema]bool{}, bare: bare}
	p.schema(s, "")
	return string(p.out)
}

func (p *printer) raw(text string) { p.out = append(p.out, text...) }

func (p *printer) quoted(before, text string) {
	p.out = jsondoc.AppendString(append(p.out, before...), text)
}

func (p *printer) optional(before string, json []byte) {
	if json != nil && !p.bare {
		p.out = append(append(p.out, before...), json...)
	}
}

func (p *printer) list(n int, item func(i int)) {
	p.raw("[")
	for i := range n {
		if i > 0 {
			p.raw(",")
		}
		item(i)
	}
	p.raw("]")
}

func (p *printer) aliases(aliases []string, space string) {
	if len(aliases) > 0 && !p.bare {
		p.raw(`,"aliases":`)
		p.list(len(aliases), func(i int) { p.quoted("", relative(aliases[i], space)) })
	}
}

// relative shortens a name that lies in the given namespace.
func relative(full, space string) string {
	if own, short := splitName(full); own == space {
		return short
	}
	return full
}

func (p *printer) schema(s *Schema, space string) {
	switch {
	case s.Type == Union:
		p.list(len(s.Branches), func(i int) { p.schema(s.Branches[i], space) })
	case s.Type <= Null && (s.props == nil || p.bare):
		p.quoted("", s.Type.String())
	case p.seen[s]:
		p.quoted("", relative(s.Name, space))
	case s.Name != "":
		p.named(s, space)
	default:
		p.quoted(`{"type":`, s.Type.String())
		if s.Items != nil {
			p.raw(map[Type]string{Array: `,"items":`, Map: `,"values":`}[s.Type])
			p.schema(s.Items, space)
		}
		p.optional("", s.props)
		p.raw("}")
	}
}

func (p *printer) named(s *Schema, outer string) {
	p.seen[s] = true
	space, short := splitName(s.Name)
	if s.isError && !p.bare {
		p.raw(`{"type":"error"`)
	} else {
		p.quoted(`{"type":`, s.Type.String())
	}
	p.quoted(`,"name":`, short)
	if space != outer {
		p.quoted(`,"namespace":`, space)
	}
	p.optional(`,"doc":`, s.doc)
	switch s.Type {
	case Record:
		p.raw(`,"fields":`)
		p.list(len(s.Fields), func(i int) { p.field(&s.Fields[i], space) })
	case Enum:
		p.raw(`,"symbols":`)
		p.list(len(s.Symbols), func(i int) { p.quoted("", s.Symbols[i]) })
	default:
		p.raw(`,"size":` + strconv.Itoa(s.Size))
	}
	p.optional("", s.props)
	p.aliases(s.aliases, space)
	p.raw("}")
}

func (p *printer) field(f *Field, space string) {
	p.quoted(`{"name":`, f.Name)
	p.raw(`,"type":`)
	p.schema(f.Schema, space)
	p.optional(`,"doc":`, f.doc)
	if f.hasDefault {
		value := appendValue(nil, f.defaultValue)
		if t := f.Schema.Type; (t == Float || t == Double) && f.defaultValue.Kind() == jsondoc.String {
			// Java turns such a default into a number when it parses.
			if n, err := strconv.ParseFloat(f.defaultValue.Text(), 64); err == nil {
				value = appendJavaDouble(nil, n)
			}
		}
		p.optional(`,"default":`, value)
	}
	if f.order != "" {
		p.optional(`,"order":`, jsondoc.AppendString(nil, f.order))
	}
	p.aliases(f.aliases, "")
	p.optional("", f.props)
	p.raw("}")
}

// appendValue prints any JSON value as Jackson does.
func appendValue(dst []byte, v jsondoc.Value) []byte {
	return v.AppendCompact(dst, func(dst, number []byte) []byte {
		if !bytes.ContainsAny(number, ".eE") {
			return append(dst, number...)
		}
		n, _ := strconv.ParseFloat(string(number), 64) // out of range is infinite, as in Java
		return appendJavaDouble(dst, n)
	})
}

// closeList ends a list whose items were each followed by a comma.
func closeList(dst []byte, closer byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, closer)
}

// appendJavaDouble follows Jackson, which quotes the numbers that JSON lacks.
func appendJavaDouble(dst []byte, n float64) []byte {
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return jsondoc.AppendFloat(dst, n, 64)
	}
	return java.AppendFloat(dst, n, 64)
}
