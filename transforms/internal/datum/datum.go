// Package datum serializes the keys and values that gatherers and reducers emit.
//
// Every value is binary Avro from the moment it is emitted. So sorting,
// combining and the output formats work on bytes, whatever the Go types are.
package datum

import (
	"encoding"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"

	twmb "github.com/twmb/avro"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/files/writable"
)

// Null is the type of a key or value that holds nothing.
type Null struct{}

// A Type describes the serialized form of one Go type. It travels as JSON, and
// is safe for concurrent use.
type Type struct {
	// Name is the Go type, for messages.
	Name string
	// Go is the type itself. It does not travel.
	Go     reflect.Type
	Schema *avro.Schema
	// Class is the Writable for such values, or empty if they have none.
	Class writable.Class

	// binding heeds logical types, such as that of a time.Time. Schema's own does not.
	binding *twmb.Schema
}

var classes = map[reflect.Kind]writable.Class{
	reflect.String: writable.Text, reflect.Bool: writable.Boolean,
	reflect.Int8: writable.Byte, reflect.Int16: writable.Short,
	reflect.Float32: writable.Float, reflect.Float64: writable.Double,
}

var primitiveClasses = map[avro.Type]writable.Class{
	avro.Null: writable.Null, avro.Bytes: writable.Bytes, avro.Int: writable.Int, avro.Long: writable.Long,
}

var types sync.Map // from reflect.Type to *Type

// Of returns the Type of T, always the same pointer. A T with a method
// AvroSchema() string has that schema; that of any other is inferred.
func Of[T any]() (*Type, error) {
	goType := reflect.TypeFor[T]()
	if t, ok := types.Load(goType); ok {
		return t.(*Type), nil
	}
	t := &Type{Name: goType.String(), Go: goType}
	text, err := schemaOf[T]()
	if err == nil {
		err = checkExported(goType, map[reflect.Type]bool{})
	}
	if err == nil {
		err = t.parse(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s has no Avro form: %w", goType, err)
	}
	if t.Class = primitiveClasses[t.Schema.Type]; t.Schema.Type < avro.Null && classes[goType.Kind()] != "" {
		t.Class = classes[goType.Kind()]
	}
	first, _ := types.LoadOrStore(goType, t)
	return first.(*Type), nil
}

func schemaOf[T any]() (string, error) {
	switch v := any(new(T)).(type) {
	case *Null:
		return `"null"`, nil
	case interface{ AvroSchema() string }:
		return v.AvroSchema(), nil
	}
	// The library infers only the schemas of structs.
	inferred, err := twmb.SchemaFor[struct{ Value T }](twmb.WithName("sheaf_datum"))
	if err != nil {
		return "", errors.New(strings.TrimPrefix(err.Error(), `avro: field "Value": `))
	}
	wrapper, err := avro.Parse(inferred.String())
	if err != nil {
		return "", err
	}
	return wrapper.Fields[0].Schema.String(), nil
}

// checkExported refuses a struct with a field that would be dropped.
func checkExported(t reflect.Type, seen map[reflect.Type]bool) error {
	if seen[t] || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return nil
	}
	switch seen[t] = true; t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		return checkExported(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag.Get("avro") == "-" {
				continue
			}
			if !field.IsExported() && !field.Anonymous {
				return fmt.Errorf("the field %s of %v would be lost; export it", field.Name, t)
			}
			if err := checkExported(field.Type, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Type) parse(text string) (err error) {
	if t.Schema, err = avro.Parse(text); err == nil {
		t.binding, err = twmb.Parse(text)
	}
	return err
}

// MarshalJSON implements json.Marshaler.
func (t *Type) MarshalJSON() ([]byte, error) {
	return json.Marshal([3]string{t.Name, string(t.Class), t.Schema.String()})
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Type) UnmarshalJSON(data []byte) error {
	var parts [3]string
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	t.Name, t.Class = parts[0], writable.Class(parts[1])
	return t.parse(parts[2])
}

// Append appends the Go value that v is or points to.
func (t *Type) Append(dst []byte, v any) ([]byte, error) {
	if t.Schema.Type == avro.Null {
		return dst, nil
	}
	return t.binding.AppendEncode(dst, v)
}

// Decode decodes src into the zero value that target points to.
func (t *Type) Decode(src []byte, target any) (err error) {
	if t.Schema.Type != avro.Null {
		_, err = t.binding.Decode(src, target)
	}
	return err
}

// Decoder returns a function that decodes values of goType, the Type's Go type.
func (t *Type) Decoder(goType reflect.Type) func(src []byte) (any, error) {
	switch goType {
	case reflect.TypeFor[string]():
		return func(src []byte) (any, error) { return string(Payload(src)), nil }
	case reflect.TypeFor[int32]():
		return func(src []byte) (any, error) { return int32(Long(src)), nil }
	case reflect.TypeFor[int64]():
		return func(src []byte) (any, error) { return Long(src), nil }
	}
	scratch := reflect.New(goType)
	return func(src []byte) (any, error) {
		scratch.Elem().SetZero()
		err := t.Decode(src, scratch.Interface())
		return scratch.Elem().Interface(), err
	}
}

// A Codec converts between a T and its bytes, without reflection for the usual
// types. It is not safe for concurrent use.
type Codec[T any] struct {
	Append func(dst []byte, v T) ([]byte, error)
	// Decode returns a value that shares no memory with src.
	Decode func(src []byte) (T, error)
}

// NewCodec returns a Codec for the Type that [Of] gave for T.
func NewCodec[T any](t *Type) Codec[T] {
	for _, c := range directCodecs {
		if c, ok := c.(Codec[T]); ok {
			return c
		}
	}
	scratch := new(T) // passing a pointer to this saves an allocation for each value
	return Codec[T]{
		Append: func(dst []byte, v T) ([]byte, error) {
			*scratch = v
			return t.Append(dst, scratch)
		},
		Decode: func(src []byte) (T, error) {
			*scratch = *new(T)
			err := t.Decode(src, scratch)
			return *scratch, err
		},
	}
}

var directCodecs = []any{
	integerCodec[int32](), integerCodec[int64](), integerCodec[int](),
	Codec[string]{
		Append: func(dst []byte, v string) ([]byte, error) {
			return append(binary.AppendVarint(dst, int64(len(v))), v...), nil
		},
		Decode: func(src []byte) (string, error) { return string(Payload(src)), nil },
	},
	Codec[float64]{
		Append: func(dst []byte, v float64) ([]byte, error) { return AppendDouble(dst, v), nil },
		Decode: func(src []byte) (float64, error) { return Double(src), nil },
	},
}

func integerCodec[T int | int32 | int64]() Codec[T] {
	return Codec[T]{
		Append: func(dst []byte, v T) ([]byte, error) { return binary.AppendVarint(dst, int64(v)), nil },
		Decode: func(src []byte) (T, error) { return T(Long(src)), nil },
	}
}

// Long returns the value of a serialized integer.
func Long(src []byte) int64 {
	n, _ := binary.Varint(src)
	return n
}

// Payload returns the contents of a serialized string or []byte.
func Payload(src []byte) []byte {
	_, width := binary.Uvarint(src)
	return src[width:]
}

// Double returns the value of a serialized float64.
func Double(src []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(src)) }

// AppendDouble appends a float64.
func AppendDouble(dst []byte, v float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v))
}

// PairType holds the types of a key and its value.
type PairType struct{ Key, Value *Type }

// PairOf returns the PairType of K and V.
func PairOf[K, V any]() (p PairType, err error) {
	if p.Key, err = Of[K](); err == nil {
		p.Value, err = Of[V]()
	}
	return p, err
}

// String names the two Go types.
func (p PairType) String() string { return "(" + p.Key.Name + ", " + p.Value.Name + ")" }
