package entity

import (
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
)

// ErrIrreversible is returned for the components of a key that is only a hash.
var ErrIrreversible = errors.New("the key is a hash, so its components cannot be read")

type kind uint8

const (
	null kind = iota
	text
	number
)

// Value is the value of one component, for code that must not allocate. The
// zero Value is null.
type Value struct {
	kind  kind
	n     int64
	bytes []byte
}

// Bytes returns the Value of a STRING component, or of a key that is not FORMATTED.
func Bytes(b []byte) Value { return Value{kind: text, bytes: b} }

// Int returns the Value of an INTEGER or LONG component.
func Int(n int64) Value { return Value{kind: number, n: n} }

// ValueOf converts nil, a string, a []byte or an integer of any type.
func ValueOf(component any) (Value, error) {
	switch v := reflect.ValueOf(component); {
	case component == nil:
		return Value{}, nil
	case v.Kind() == reflect.String:
		return Bytes([]byte(v.String())), nil
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return Bytes(v.Bytes()), nil
	case v.CanInt():
		return Int(v.Int()), nil
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return Int(int64(v.Uint())), nil
	}
	return Value{}, fmt.Errorf("%v (%[1]T) cannot be part of an entity id: use a string, []byte, integer or nil", component)
}

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.kind == null }

func (v Value) describe() string {
	if v.kind == number {
		return strconv.FormatInt(v.n, 10)
	}
	return fmt.Sprintf("the string %.40q", string(v.bytes))
}

// Append appends the bytes that v, which is not null, takes in a key.
func (c Component) Append(dst []byte, v Value) ([]byte, error) {
	switch {
	case (c.Type == String) != (v.kind == text), c.Type == Integer && v.n != int64(int32(v.n)):
		return dst, fmt.Errorf("key component %s is of type %s, which cannot hold %s", c.Name, c.Type, v.describe())
	case c.Type == Integer:
		return binary.BigEndian.AppendUint32(dst, uint32(v.n)^1<<31), nil
	case c.Type == Long:
		return binary.BigEndian.AppendUint64(dst, uint64(v.n)^1<<63), nil
	case bytes.IndexByte(v.bytes, 0) >= 0:
		return dst, fmt.Errorf("key component %s holds a NUL character", c.Name)
	}
	return append(append(dst, v.bytes...), 0), nil
}

// AppendKey appends the stored key of an id. Omitted components are null.
func (f *Format) AppendKey(dst []byte, values []Value) ([]byte, error) {
	if f.Encoding == Formatted {
		return f.appendFormatted(dst, values, f.NullableStart)
	}
	if len(values) != 1 || values[0].kind != text {
		return dst, fmt.Errorf("a %s key has one component, a string", f.Encoding)
	}
	if f.Encoding != Raw {
		sum := md5.Sum(values[0].bytes)
		dst = append(dst, sum[:f.HashLen()]...)
	}
	if f.Encoding != Hash {
		dst = append(dst, values[0].bytes...)
	}
	return dst, nil
}

// Prefix returns the bytes that start every FORMATTED key with these leading
// components, or nil if they are too few to fix the salt.
func (f *Format) Prefix(leading []Value) ([]byte, error) {
	if len(leading) < f.RangeScanStart {
		return nil, nil
	}
	return f.appendFormatted(nil, leading, 0)
}

func (f *Format) appendFormatted(dst []byte, values []Value, required int) ([]byte, error) {
	if len(values) > len(f.Components) {
		return dst, fmt.Errorf("the id has %d components, but the table's keys have %d", len(values), len(f.Components))
	}
	for len(values) > 0 && values[len(values)-1].kind == null {
		values = values[:len(values)-1]
	}
	if len(values) < required {
		return dst, f.missing(len(values))
	}
	start, size := len(dst), f.Salt.HashSize
	dst = append(dst, make([]byte, size)...)
	hashed := make([]byte, 0, 128)
	for i, v := range values {
		c, from := f.Components[i], len(dst)
		if v.kind == null {
			return dst[:start], fmt.Errorf("key component %s is null, so those after it must be too", c.Name)
		}
		var err error
		if dst, err = c.Append(dst, v); err != nil {
			return dst[:start], err
		}
		if i < f.RangeScanStart && c.Type == String {
			hashed = append(hashed, v.bytes...)
		} else if i < f.RangeScanStart {
			hashed = append(hashed, dst[from:]...)
		}
	}
	sum := md5.Sum(hashed)
	if copy(dst[start:], sum[:size]); f.Salt.SuppressKey {
		dst = dst[:start+size]
	}
	return dst, nil
}

func (f *Format) missing(i int) error {
	return fmt.Errorf("key component %s is missing, and may not be null", f.Components[i].Name)
}

// appendValues appends every component of a stored key. The Values alias it.
// As in Kiji, the salt is not checked and a last string may lack its zero byte.
func (f *Format) appendValues(dst []Value, key []byte) ([]Value, error) {
	size := f.HashLen()
	switch {
	case len(key) < size || !f.Reversible() && len(key) > size:
		return dst, fmt.Errorf("a key of %d bytes does not fit the table's hash of %d", len(key), size)
	case !f.Reversible():
		return dst, ErrIrreversible
	case f.Encoding != Formatted:
		return append(dst, Bytes(key[size:])), nil
	}
	rest := key[size:]
	for i, c := range f.Components {
		var v Value
		switch {
		case len(rest) == 0 && i < f.NullableStart:
			return dst, f.missing(i)
		case len(rest) == 0:
		case c.Type == String:
			v.kind = text
			v.bytes, rest, _ = bytes.Cut(rest, []byte{0})
		case c.Type == Integer && len(rest) >= 4:
			v, rest = Int(int64(int32(binary.BigEndian.Uint32(rest)^1<<31))), rest[4:]
		case c.Type == Long && len(rest) >= 8:
			v, rest = Int(int64(binary.BigEndian.Uint64(rest)^1<<63)), rest[8:]
		default:
			return dst, fmt.Errorf("key component %s is cut short", c.Name)
		}
		dst = append(dst, v)
	}
	if len(rest) > 0 {
		return dst, fmt.Errorf("the key has %d bytes after its last component", len(rest))
	}
	return dst, nil
}
