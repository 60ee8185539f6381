package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"reflect"
	"time"
)

// input is what is left to decode. After a fault it yields zeros.
type input struct {
	rest []byte
	err  error
}

func (in *input) uint() uint64 {
	v, n := binary.Uvarint(in.rest)
	if n <= 0 {
		in.rest, in.err = nil, errCorrupt
		return 0
	}
	in.rest = in.rest[n:]
	return v
}

func (in *input) int() int64 {
	v := in.uint()
	return int64(v>>1) ^ -int64(v&1)
}

func (in *input) float() float64 {
	if b := in.take(8); b != nil {
		return math.Float64frombits(binary.LittleEndian.Uint64(b))
	}
	return 0
}

func (in *input) take(n uint64) []byte {
	if n > uint64(len(in.rest)) {
		in.rest, in.err = nil, errCorrupt
		return nil
	}
	taken := in.rest[:n]
	in.rest = in.rest[n:]
	return taken
}

func appendFloat(dst []byte, f float64, canonical bool) []byte {
	switch {
	case canonical && f == 0:
		f = 0
	case canonical && math.IsNaN(f):
		f = math.NaN()
	}
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f))
}

func scalar(t reflect.Type, canonical bool) (coder, bool) {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return coder{
			func(dst []byte, v reflect.Value) ([]byte, error) {
				s := v.String()
				return append(binary.AppendUvarint(dst, uint64(len(s))), s...), nil
			},
			func(in *input, v reflect.Value) { v.SetString(string(in.take(in.uint()))) },
		}, true
	case t.Kind() == reflect.Bool:
		return coder{
			func(dst []byte, v reflect.Value) ([]byte, error) { return appendBool(dst, v.Bool()), nil },
			func(in *input, v reflect.Value) { v.SetBool(in.uint() != 0) },
		}, true
	case zero.CanInt():
		return coder{
			func(dst []byte, v reflect.Value) ([]byte, error) { return binary.AppendVarint(dst, v.Int()), nil },
			func(in *input, v reflect.Value) { v.SetInt(in.int()) },
		}, true
	case zero.CanUint():
		return coder{
			func(dst []byte, v reflect.Value) ([]byte, error) { return binary.AppendUvarint(dst, v.Uint()), nil },
			func(in *input, v reflect.Value) { v.SetUint(in.uint()) },
		}, true
	case zero.CanFloat():
		return coder{
			func(dst []byte, v reflect.Value) ([]byte, error) { return appendFloat(dst, v.Float(), canonical), nil },
			func(in *input, v reflect.Value) { v.SetFloat(in.float()) },
		}, true
	case zero.CanComplex():
		return coder{
			func(dst []byte, v reflect.Value) ([]byte, error) {
				return appendFloat(appendFloat(dst, real(v.Complex()), canonical), imag(v.Complex()), canonical), nil
			},
			func(in *input, v reflect.Value) { v.SetComplex(complex(in.float(), in.float())) },
		}, true
	}
	return coder{}, false
}

func appendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// instant encodes a time without its zone.
var instant = coder{
	func(dst []byte, v reflect.Value) ([]byte, error) {
		t, _ := reflect.TypeAssert[time.Time](v)
		return binary.AppendVarint(binary.AppendVarint(dst, t.Unix()), int64(t.Nanosecond())), nil
	},
	func(in *input, v reflect.Value) { v.Set(reflect.ValueOf(time.Unix(in.int(), in.int()).UTC())) },
}

// opaque writes 0 for nil, else the length of the custom encoding plus one, and that encoding.
func opaque(custom *Custom) coder {
	return coder{
		func(dst []byte, v reflect.Value) ([]byte, error) {
			if (v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface) && v.IsNil() {
				return append(dst, 0), nil
			}
			data, err := custom.Encode(v.Interface())
			return append(binary.AppendUvarint(dst, uint64(len(data))+1), data...), err
		},
		func(in *input, v reflect.Value) {
			n := in.uint()
			if n == 0 {
				return
			}
			if decoded, err := custom.Decode(bytes.Clone(in.take(n - 1))); err != nil {
				in.rest, in.err = nil, err
			} else {
				v.Set(reflect.ValueOf(decoded))
			}
		},
	}
}

func (c *compiler) pointer(t reflect.Type) (coder, error) {
	elem, err := c.compile(t.Elem())
	return coder{
		func(dst []byte, v reflect.Value) ([]byte, error) {
			if v.IsNil() {
				return append(dst, 0), nil
			}
			return elem.encode(append(dst, 1), v.Elem())
		},
		func(in *input, v reflect.Value) {
			if in.uint() != 0 {
				v.Set(reflect.New(t.Elem()))
				elem.decode(in, v.Elem())
			}
		},
	}, err
}

// appendLen writes 0 for nil, else the length plus one.
func (c *compiler) appendLen(dst []byte, v reflect.Value) []byte {
	if v.IsNil() || c.canonical && v.Len() == 0 {
		return append(dst, 0)
	}
	return binary.AppendUvarint(dst, uint64(v.Len())+1)
}

func (c *compiler) sequence(t reflect.Type) (coder, error) {
	slice := t.Kind() == reflect.Slice
	if slice && t.Elem().Kind() == reflect.Uint8 {
		return coder{
			func(dst []byte, v reflect.Value) ([]byte, error) {
				return append(c.appendLen(dst, v), v.Bytes()...), nil
			},
			func(in *input, v reflect.Value) {
				if n := in.uint(); n > 0 {
					v.SetBytes(append([]byte{}, in.take(n-1)...))
				}
			},
		}, nil
	}
	elem, err := c.compile(t.Elem())
	return coder{
		func(dst []byte, v reflect.Value) (_ []byte, err error) {
			if slice {
				dst = c.appendLen(dst, v)
			}
			for i := 0; i < v.Len() && err == nil; i++ {
				dst, err = elem.encode(dst, v.Index(i))
			}
			return dst, err
		},
		func(in *input, v reflect.Value) {
			if slice {
				if n := int(in.uint()); n > 0 {
					v.Set(reflect.MakeSlice(t, n-1, n-1))
				}
			}
			for i := range v.Len() {
				elem.decode(in, v.Index(i))
			}
		},
	}, err
}

func (c *compiler) mapping(t reflect.Type) (coder, error) {
	key, err := c.compile(t.Key())
	if err != nil {
		return coder{}, err
	}
	elem, err := c.compile(t.Elem())
	return coder{
		func(dst []byte, v reflect.Value) (_ []byte, err error) {
			dst = c.appendLen(dst, v)
			for entry := v.MapRange(); err == nil && entry.Next(); {
				if dst, err = key.encode(dst, entry.Key()); err == nil {
					dst, err = elem.encode(dst, entry.Value())
				}
			}
			return dst, err
		},
		func(in *input, v reflect.Value) {
			n := int(in.uint())
			if n > 0 {
				v.Set(reflect.MakeMapWithSize(t, n-1))
			}
			for ; n > 1; n-- {
				k, e := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
				key.decode(in, k)
				elem.decode(in, e)
				v.SetMapIndex(k, e)
			}
		},
	}, err
}
