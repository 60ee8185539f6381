// Package codec turns Go values into the bytes that a join shuffles. It is
// several times quicker than Beam's row coder, and can give equal keys equal
// bytes. Its output lives only as long as a job.
package codec

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"time"
)

// Codec encodes and decodes one type. It is not safe for concurrent use.
type Codec struct {
	coder
	scratch reflect.Value
	in      input
}

// coder is the two halves of one type's encoding. decode is given a zero value.
type coder struct {
	encode func(dst []byte, v reflect.Value) ([]byte, error)
	decode func(in *input, v reflect.Value)
}

// Custom is an encoding that someone else defines.
type Custom struct {
	Encode func(v any) ([]byte, error)
	Decode func(data []byte) (any, error)
}

// ForValues returns a codec that keeps all of a value. custom gives the
// encoding of a type that has its own, or nil.
func ForValues(t reflect.Type, custom func(reflect.Type) *Custom) (*Codec, error) {
	return (&compiler{custom: custom}).codec(t)
}

// ForKeys returns a codec under which equal values have equal bytes: 0 equals
// -0, NaN equals NaN, times are instants, pointers are what they point to, and
// an empty slice equals nil. It fails for a type where that cannot be had.
func ForKeys(t reflect.Type) (*Codec, error) {
	return (&compiler{canonical: true, custom: func(reflect.Type) *Custom { return nil }}).codec(t)
}

// Append appends the encoding of v, which must have the codec's type.
func (c *Codec) Append(dst []byte, v any) ([]byte, error) {
	value := reflect.ValueOf(v)
	if c.scratch.Kind() == reflect.Interface {
		c.scratch.SetZero()
		if v != nil {
			c.scratch.Set(value)
		}
		value = c.scratch
	}
	return c.encode(dst, value)
}

// Decode returns a new value, which shares no memory with data.
func (c *Codec) Decode(data []byte) (any, error) {
	c.in = input{rest: data}
	c.scratch.SetZero()
	c.decode(&c.in, c.scratch)
	if c.in.err == nil && len(c.in.rest) > 0 {
		c.in.err = errCorrupt
	}
	if c.in.err != nil {
		return nil, fmt.Errorf("decoding a %v: %w", c.scratch.Type(), c.in.err)
	}
	return c.scratch.Interface(), nil
}

type compiler struct {
	canonical bool
	custom    func(reflect.Type) *Custom
	begun     map[reflect.Type]*coder // lets a type refer to itself
}

func (c *compiler) codec(t reflect.Type) (*Codec, error) {
	c.begun = map[reflect.Type]*coder{}
	top, err := c.compile(t)
	if err != nil {
		return nil, err
	}
	return &Codec{coder: *top, scratch: reflect.New(t).Elem()}, nil
}

func (c *compiler) compile(t reflect.Type) (*coder, error) {
	if known := c.begun[t]; known != nil {
		return known, nil
	}
	result := new(coder)
	c.begun[t] = result
	var err error
	*result, err = c.build(t)
	return result, err
}

func (c *compiler) build(t reflect.Type) (coder, error) {
	if t == reflect.TypeFor[time.Time]() && c.canonical {
		return instant, nil
	}
	if custom := c.custom(t); custom != nil {
		return opaque(custom), nil
	}
	if basic, ok := scalar(t, c.canonical); ok {
		return basic, nil
	}
	switch t.Kind() {
	case reflect.Struct:
		return c.structure(t)
	case reflect.Pointer:
		return c.pointer(t)
	case reflect.Slice, reflect.Array:
		return c.sequence(t)
	case reflect.Map:
		if c.canonical {
			return coder{}, fmt.Errorf("%v is a map, whose entries have no order", t)
		}
		return c.mapping(t)
	default:
		return coder{}, fmt.Errorf("%v is of kind %v, which has no encoding", t, t.Kind())
	}
}

func (c *compiler) structure(t reflect.Type) (coder, error) {
	type field struct {
		*coder
		index int
	}
	var fields []field
	for i := range t.NumField() {
		f := t.Field(i)
		if f.Name == "_" || f.Type.Size() == 0 {
			continue
		}
		if !f.IsExported() && (!f.Anonymous || f.Type.Kind() != reflect.Struct) {
			if self := marshaled(t); self != nil {
				return opaque(self), nil
			}
			return coder{}, fmt.Errorf("field %s of %v is unexported, so it would be lost; export it, or give the type MarshalBinary and UnmarshalBinary", f.Name, t)
		}
		inner, err := c.compile(f.Type)
		if err != nil {
			return coder{}, fmt.Errorf("field %s: %w", f.Name, err)
		}
		fields = append(fields, field{inner, i})
	}
	return coder{
		func(dst []byte, v reflect.Value) (_ []byte, err error) {
			for i := 0; i < len(fields) && err == nil; i++ {
				dst, err = fields[i].encode(dst, v.Field(fields[i].index))
			}
			return dst, err
		},
		func(in *input, v reflect.Value) {
			for _, f := range fields {
				f.decode(in, v.Field(f.index))
			}
		},
	}, nil
}

// marshaled returns the encoding that a type gives itself, as time.Time,
// netip.Addr and big.Int do, or nil.
func marshaled(t reflect.Type) *Custom {
	switch reflect.New(t).Interface().(type) {
	case binaryForm:
		return viaMethods(t, binaryForm.MarshalBinary, binaryForm.UnmarshalBinary)
	case textForm:
		return viaMethods(t, textForm.MarshalText, textForm.UnmarshalText)
	}
	return nil
}

type binaryForm interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

type textForm interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

func viaMethods[F any](t reflect.Type, marshal func(F) ([]byte, error), unmarshal func(F, []byte) error) *Custom {
	return &Custom{
		func(v any) ([]byte, error) {
			p := reflect.New(t)
			p.Elem().Set(reflect.ValueOf(v))
			form, _ := reflect.TypeAssert[F](p)
			return marshal(form)
		},
		func(data []byte) (any, error) {
			p := reflect.New(t)
			form, _ := reflect.TypeAssert[F](p)
			err := unmarshal(form, data)
			return p.Elem().Interface(), err
		},
	}
}

var errCorrupt = errors.New("the bytes are corrupt")
