package avro

import (
	"encoding"
	"reflect"
	"strings"
)

// filler resolves and decodes in one pass, straight into a Go value. It covers
// the shapes that most structs have, at a fraction of the library's cost per
// value; any other shape takes [Resolver.Convert] and [Schema.Decode].
type filler struct {
	op       fillOp
	resolver *Resolver
	parts    []*filler // a union's branches, a record's fields, or what a pointer or slice holds
	field    int       // the struct's field, for a part of a record
	fallback []byte    // read in place of the input, for a field that the writer lacks
	skipped  *Schema
}

type fillOp uint8

const (
	fillSkip fillOp = iota
	fillFail
	fillZero
	fillInt
	fillFloat
	fillBool
	fillString
	fillUnion
	fillPointer
	fillSlice
	fillRecord
)

// typedFiller is the filler for targets of one pointer type, or nil if there is none.
type typedFiller struct {
	target reflect.Type
	filler *filler
}

// Decode decodes src into the value that target points to, as [Schema.Decode] does.
// Nothing of an earlier value stays in it.
func (r *Resolver) Decode(src []byte, target any) error {
	v := reflect.ValueOf(target)
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		if f := r.fillerFor(v.Type()); f != nil {
			in := input{rest: src}
			f.fill(&in, v.Elem())
			return in.err
		}
	}
	src, err := r.Convert(src)
	if err != nil {
		return err
	}
	if v.Kind() == reflect.Pointer && !v.IsNil() {
		forget(v.Elem())
	}
	return r.reader.Decode(src, target)
}

// forget clears what the library would leave of an earlier value in a target
// that is used again: a map's entries, and the fields that this record lacks.
func forget(v reflect.Value) {
	if v.Kind() != reflect.Struct {
		v.SetZero()
		return
	}
	for field, value := range v.Fields() {
		if field.Tag.Get("avro") != "-" && (field.IsExported() || field.Anonymous && value.Kind() == reflect.Struct) {
			forget(value)
		}
	}
}

func (r *Resolver) fillerFor(target reflect.Type) *filler {
	var known []typedFiller
	if list := r.fillers.Load(); list != nil {
		known = *list
	}
	for _, f := range known {
		if f.target == target {
			return f.filler
		}
	}
	// Racers may drop each other's entry, which is then only made again.
	list := append([]typedFiller{{target, newFiller(r, target.Elem(), map[reflect.Type]bool{})}}, known...)
	r.fillers.Store(&list)
	return list[0].filler
}

// newFiller returns nil for a shape that it does not cover. open holds the
// structs around t, since recursive types are among those.
func newFiller(r *Resolver, t reflect.Type, open map[reflect.Type]bool) *filler {
	f, kind, reader := &filler{resolver: r}, t.Kind(), r.reader.Type
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return nil
	case r.err != nil:
		f.op = fillFail
	case r.writer.Type == Union:
		f.op = fillUnion
		for _, branch := range r.branches {
			f.parts = append(f.parts, newFiller(branch, t, open))
		}
	case reader == Union:
		return newFiller(r.inner, t, open)
	case reader == Null:
		f.op = fillZero
	case kind == reflect.Pointer && t.Elem().Kind() != reflect.Pointer:
		f.op, f.parts = fillPointer, []*filler{newFiller(r, t.Elem(), open)}
	case reader == Array && kind == reflect.Slice && t.Elem().Kind() != reflect.Slice:
		f.op, f.parts = fillSlice, []*filler{newFiller(r.inner, t.Elem(), open)}
	case reader == Record && kind == reflect.Struct && !open[t]:
		open[t] = true
		f.op, f.parts = fillRecord, fieldFillers(r, t, open)
		delete(open, t)
	case reader == Int && kind == reflect.Int32, (reader == Int || reader == Long) && (kind == reflect.Int || kind == reflect.Int64) && t.Size() == 8:
		f.op = fillInt
	case reader == Float && kind == reflect.Float32, (reader == Float || reader == Double) && kind == reflect.Float64:
		f.op = fillFloat
	case reader == Boolean && kind == reflect.Bool:
		f.op = fillBool
	case (reader == String || reader == Enum) && kind == reflect.String:
		f.op = fillString
	default:
		return nil
	}
	for _, part := range f.parts {
		if part == nil {
			return nil
		}
	}
	return f
}

// fieldFillers returns one filler for each written field, then those of the
// struct's other fields.
func fieldFillers(r *Resolver, t reflect.Type, open map[reflect.Type]bool) []*filler {
	parts := make([]*filler, len(r.writer.Fields))
	for i := range parts {
		parts[i] = &filler{op: fillSkip, skipped: r.writer.Fields[i].Schema}
	}
	for field := range t.Fields() {
		name, tagged := field.Tag.Lookup("avro")
		if !tagged {
			name = field.Name
		}
		i, found := r.reader.index[name]
		switch {
		case field.Anonymous || name == "" || strings.Contains(name, ",") || !found && !tagged && field.IsExported():
			return []*filler{nil}
		case !field.IsExported() || name == "-":
			continue
		case !found:
			parts = append(parts, &filler{op: fillZero, field: field.Index[0]})
			continue
		}
		plan, schema := r.fields[i], r.reader.Fields[i].Schema
		if plan.source < 0 {
			plan.resolver, plan.source, parts = Resolve(schema, schema), len(parts), append(parts, nil)
		} else if parts[plan.source].op != fillSkip { // two fields of the struct share it
			return []*filler{nil}
		}
		part := newFiller(plan.resolver, field.Type, open)
		if part == nil {
			return []*filler{nil}
		}
		part.field, part.fallback, parts[plan.source] = field.Index[0], plan.fallback, part
	}
	return parts
}

func (f *filler) fill(in *input, v reflect.Value) {
	var scalar Scalar
	switch f.op {
	case fillSkip:
	case fillFail:
		in.fail(f.resolver.err)
	case fillZero:
		v.SetZero()
	case fillInt:
		f.resolver.scalar(in, &scalar)
		v.SetInt(scalar.Int)
	case fillFloat:
		f.resolver.scalar(in, &scalar)
		v.SetFloat(scalar.Float)
	case fillBool:
		f.resolver.scalar(in, &scalar)
		v.SetBool(scalar.Int == 1)
	case fillString:
		f.resolver.scalar(in, &scalar)
		setString(v, scalar.Bytes)
	case fillUnion:
		if i, ok := in.choice(len(f.parts)); ok {
			f.parts[i].fill(in, v)
		}
	case fillPointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		f.parts[0].fill(in, v.Elem())
	case fillSlice:
		v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		in.items(func() {
			v.Grow(1)
			v.SetLen(v.Len() + 1)
			f.parts[0].fill(in, v.Index(v.Len()-1))
		})
	case fillRecord:
		for _, part := range f.parts {
			switch {
			case part.op == fillSkip:
				in.skip(part.skipped)
			case part.fallback != nil:
				rest := in.rest
				in.rest = part.fallback
				if part.fill(in, v.Field(part.field)); in.err == nil {
					in.rest = rest
				}
			case part.op == fillInt && part.resolver.writer.Type == Long:
				v.Field(part.field).SetInt(in.long())
			case part.op == fillString && part.resolver.writer.Type == String:
				setString(v.Field(part.field), in.take(in.long()))
			default:
				part.fill(in, v.Field(part.field))
			}
		}
	}
}

// setString does not allocate if v already holds the text.
func setString(v reflect.Value, text []byte) {
	if v.String() != string(text) {
		v.SetString(string(text))
	}
}
