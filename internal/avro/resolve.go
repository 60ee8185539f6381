package avro

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"
)

// Resolver reads values of a writer schema as values of a reader schema. A
// mismatch is an error only for the values that meet it. A Resolver is safe
// for concurrent use.
type Resolver struct {
	writer, reader *Schema
	same           bool  // both encode alike
	err            error // no value of the writer can be read

	branches []*Resolver // for a writer union
	branch   int         // for a reader union, the branch that inner reads
	inner    *Resolver   // also for the items of an array or map
	symbols  []int       // the reader's position of each writer symbol, or -1
	names    [][]byte    // the reader's symbols
	fields   []fieldPlan // in the reader's order
	inOrder  bool        // the fields that both have come in the same order

	fillers atomic.Pointer[[]typedFiller]
}

type fieldPlan struct {
	source   int // the writer's field, or -1
	resolver *Resolver
	fallback []byte // the encoded default
}

// Resolve plans how to read what writer wrote.
func Resolve(writer, reader *Schema) *Resolver {
	r := plans{}.resolve(writer, reader)
	r.same = writer == reader || writer.print(true) == reader.print(true)
	return r
}

// Reader returns the reader schema.
func (r *Resolver) Reader() *Schema { return r.reader }

// plans holds the resolvers under way, since schemas may be recursive.
type plans map[[2]*Schema]*Resolver

func promotes(writer, reader Type) bool { return Int <= writer && writer < reader && reader <= Double }

func (p plans) resolve(writer, reader *Schema) *Resolver {
	if r := p[[2]*Schema{writer, reader}]; r != nil {
		return r
	}
	r := &Resolver{writer: writer, reader: reader}
	p[[2]*Schema{writer, reader}] = r
	switch {
	case writer.Type == Union:
		for _, branch := range writer.Branches {
			r.branches = append(r.branches, p.resolve(branch, reader))
		}
	case reader.Type == Union:
		if r.branch = reader.branchReading(writer); r.branch < 0 {
			r.mismatch()
		} else {
			r.inner = p.resolve(writer, reader.Branches[r.branch])
		}
	case promotes(writer.Type, reader.Type):
	case writer.Type != reader.Type || writer.Size != reader.Size:
		r.mismatch()
	case writer.Type == Record:
		p.resolveFields(r)
	case writer.Type == Enum:
		for _, symbol := range writer.Symbols {
			i, known := reader.index[symbol]
			if !known {
				i = -1
			}
			r.symbols = append(r.symbols, i)
		}
		for _, symbol := range reader.Symbols {
			r.names = append(r.names, []byte(symbol))
		}
	case writer.Items != nil:
		r.inner = p.resolve(writer.Items, reader.Items)
	}
	return r
}

func (r *Resolver) mismatch() {
	r.err = fmt.Errorf("a value written as %s cannot be read as %s", r.writer.Label(), r.reader.Label())
}

// branchReading returns the branch of a union that reads writer, or -1.
func (s *Schema) branchReading(writer *Schema) int {
	if i := slices.IndexFunc(s.Branches, func(b *Schema) bool {
		return b.Type == writer.Type && (b.Name == writer.Name || slices.Contains(b.aliases, writer.Name))
	}); i >= 0 {
		return i
	}
	return slices.IndexFunc(s.Branches, func(b *Schema) bool { return promotes(writer.Type, b.Type) })
}

func (p plans) resolveFields(r *Resolver) {
	r.inOrder = true
	last := -1
	for i := range r.reader.Fields {
		f := &r.reader.Fields[i]
		plan := fieldPlan{source: -1}
		for _, name := range append([]string{f.Name}, f.aliases...) {
			if source, ok := r.writer.index[name]; ok {
				plan = fieldPlan{source: source, resolver: p.resolve(r.writer.Fields[source].Schema, f.Schema)}
				r.inOrder, last = r.inOrder && source > last, source
				break
			}
		}
		var err error
		if plan.source < 0 && !f.hasDefault {
			r.err = fmt.Errorf("the stored %s lacks the field %s, which has no default", r.writer.Name, f.Name)
		} else if plan.source < 0 {
			if plan.fallback, err = f.Schema.FromJSON(nil, f.defaultValue); err != nil {
				r.err = fmt.Errorf("the default of %s.%s: %w", r.reader.Name, f.Name, err)
			}
		}
		r.fields = append(r.fields, plan)
	}
}

// Check returns an error unless every value of the writer can be read.
func (r *Resolver) Check() error { return r.check(map[*Resolver]bool{}) }

func (r *Resolver) check(seen map[*Resolver]bool) error {
	if r == nil || seen[r] {
		return nil
	}
	if seen[r] = true; r.err != nil {
		return r.err
	}
	if i := slices.Index(r.symbols, -1); i >= 0 {
		return r.unknownSymbol(i)
	}
	children := append([]*Resolver{r.inner}, r.branches...)
	for _, f := range r.fields {
		children = append(children, f.resolver)
	}
	for _, child := range children {
		if err := child.check(seen); err != nil {
			return err
		}
	}
	return nil
}

func (r *Resolver) unknownSymbol(i int) error {
	return fmt.Errorf("the reader's %s lacks the symbol %s", r.reader.Name, r.writer.Symbols[i])
}

// Scalar decodes src into the zero Scalar v, looking through unions. It does
// not allocate.
func (r *Resolver) Scalar(src []byte, v *Scalar) error {
	in := input{rest: src}
	if r.writer.Type == Union {
		i, ok := in.choice(len(r.branches))
		if !ok {
			return in.err
		}
		r = r.branches[i]
	}
	if r.err == nil && r.reader.Type == Union {
		r = r.inner
	}
	if r.err != nil {
		return r.err
	}
	r.scalar(&in, v)
	return in.err
}

func (r *Resolver) scalar(in *input, v *Scalar) {
	in.scalar(r.writer, v)
	switch to := r.reader.Type; {
	case to == Enum && in.err == nil:
		if i := r.symbols[v.Int]; i >= 0 {
			v.Int, v.Bytes = int64(i), r.names[i]
		} else {
			in.fail(r.unknownSymbol(int(v.Int)))
		}
	case to == v.Type:
	case to == Float:
		v.Float = float64(float32(v.Int))
	case to == Double && v.Type != Float:
		v.Float = float64(v.Int)
	}
	v.Type = r.reader.Type
}

// Convert returns src in the reader's encoding: src itself if that is the same.
func (r *Resolver) Convert(src []byte) ([]byte, error) {
	if r.same {
		return src, nil
	}
	in := input{rest: src}
	dst := r.convert(make([]byte, 0, len(src)+16), &in)
	return dst, in.err
}

func (r *Resolver) convert(dst []byte, in *input) []byte {
	switch {
	case r.err != nil:
		in.fail(r.err)
	case r.writer.Type == Union:
		if i, ok := in.choice(len(r.branches)); ok {
			return r.branches[i].convert(dst, in)
		}
	case r.reader.Type == Union:
		return r.inner.convert(binary.AppendVarint(dst, int64(r.branch)), in)
	case r.writer.Type == Record:
		return r.convertRecord(dst, in)
	case r.inner != nil:
		for n := in.block(); n > 0; n = in.block() {
			for dst = binary.AppendVarint(dst, n); n > 0 && in.err == nil; n-- {
				in.child(func() {
					if r.writer.Type == Map {
						dst = appendBytes(dst, in.take(in.long()))
					}
					dst = r.inner.convert(dst, in)
				})
			}
		}
		return append(dst, 0)
	default:
		var v Scalar
		r.scalar(in, &v)
		return v.AppendBinary(dst)
	}
	return dst
}

func (r *Resolver) convertRecord(dst []byte, in *input) []byte {
	written := r.writer.Fields
	next := 0
	skipTo := func(end int) {
		for ; next < end; next++ {
			in.child(func() { in.skip(written[next].Schema) })
		}
	}
	starts := make([][]byte, 0, 16) // of each written field and of what follows, if out of order
	for i := 0; !r.inOrder && i <= len(written); i++ {
		skipTo(i)
		starts = append(starts, in.rest)
	}
	for _, f := range r.fields {
		switch {
		case in.err != nil:
			return dst
		case f.source < 0:
			dst = append(dst, f.fallback...)
			continue
		case r.inOrder:
			skipTo(f.source)
			next++
		default:
			in.rest = starts[f.source]
		}
		in.child(func() { dst = f.resolver.convert(dst, in) })
	}
	if skipTo(len(written)); !r.inOrder && in.err == nil {
		in.rest = starts[len(written)]
	}
	return dst
}
