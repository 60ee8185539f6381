package kiji

import (
	"encoding"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/sheaf/sheaf/internal/jsondoc"
)

// A Put travels between workers before its table is known, so its value goes as
// a tree of tagged nodes: a struct arrives as the map that encodes like it. The
// form is never stored.
const (
	tagNull byte = iota
	tagBool
	tagInt32
	tagInt64
	tagFloat32
	tagFloat64
	tagString
	tagBytes
	tagList
	tagMap
)

func encodePut(p Put) ([]byte, error) { return appendPut(nil, &p) }

func decodePut(data []byte) (Put, error) {
	r := treeReader{rest: data}
	p := r.put()
	return p, r.err
}

func encodePutBatch(b *PutBatch) (dst []byte, err error) {
	for i := 0; i < len(b.Puts) && err == nil; i++ {
		dst, err = appendPut(dst, &b.Puts[i])
	}
	return dst, err
}

func decodePutBatch(data []byte) (*PutBatch, error) {
	r, b := treeReader{rest: data}, new(PutBatch)
	for len(r.rest) > 0 {
		b.Puts = append(b.Puts, r.put())
	}
	return b, r.err
}

func appendSized[T string | []byte](dst []byte, b T) []byte {
	return append(binary.AppendVarint(dst, int64(len(b))), b...)
}

func appendPut(dst []byte, p *Put) ([]byte, error) {
	dst = appendSized(appendSized(appendSized(dst, p.Key), p.Column), p.Schema)
	dst, err := appendTree(binary.AppendVarint(dst, p.Time.UnixMilli()), reflect.ValueOf(p.ID), 0)
	if err == nil {
		dst, err = appendTree(dst, reflect.ValueOf(p.Value), 0)
	}
	if err != nil {
		return nil, fmt.Errorf("the put to row %v, column %s: %w", p.ID, p.Column, err)
	}
	return dst, nil
}

func appendTree(dst []byte, v reflect.Value, depth int) (_ []byte, err error) {
	kind := v.Kind()
	switch {
	case depth > jsondoc.MaxDepth:
		return nil, fmt.Errorf("the value is nested more than %d deep", jsondoc.MaxDepth)
	case !v.IsValid(), (kind == reflect.Pointer || kind == reflect.Interface) && v.IsNil():
		return append(dst, tagNull), nil
	case kind == reflect.Pointer || kind == reflect.Struct:
		switch self := v.Interface().(type) {
		case proto.Message:
			b, err := proto.MarshalOptions{Deterministic: true}.Marshal(self)
			return appendSized(append(dst, tagBytes), b), err
		case encoding.TextMarshaler:
			b, err := self.MarshalText()
			return appendSized(append(dst, tagString), b), err
		}
	}
	switch {
	case kind == reflect.Pointer || kind == reflect.Interface:
		return appendTree(dst, v.Elem(), depth+1)
	case kind == reflect.Bool && v.Bool():
		return append(dst, tagBool, 1), nil
	case kind == reflect.Bool:
		return append(dst, tagBool, 0), nil
	case v.CanInt() && v.Type().Size() <= 4:
		return binary.AppendVarint(append(dst, tagInt32), v.Int()), nil
	case v.CanInt():
		return binary.AppendVarint(append(dst, tagInt64), v.Int()), nil
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return binary.AppendVarint(append(dst, tagInt64), int64(v.Uint())), nil
	case kind == reflect.Float32:
		return binary.AppendVarint(append(dst, tagFloat32), int64(math.Float32bits(float32(v.Float())))), nil
	case kind == reflect.Float64:
		return binary.AppendVarint(append(dst, tagFloat64), int64(math.Float64bits(v.Float()))), nil
	case kind == reflect.String:
		return appendSized(append(dst, tagString), v.String()), nil
	case kind == reflect.Slice || kind == reflect.Array:
		return appendList(dst, v, depth+1)
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		dst = append(dst, tagMap)
		for key, item := range v.Seq2() {
			if dst, err = appendTree(appendSized(append(dst, 1), key.String()), item, depth+1); err != nil {
				return nil, err
			}
		}
		return append(dst, 0), nil
	case kind == reflect.Struct:
		dst, err = appendFields(append(dst, tagMap), v, depth+1)
		return append(dst, 0), err
	}
	return nil, fmt.Errorf("%v (%s) is not an Avro value", v, v.Type())
}

func appendList(dst []byte, v reflect.Value, depth int) (_ []byte, err error) {
	if v.Type().Elem() == reflect.TypeFor[byte]() {
		b := make([]byte, v.Len())
		reflect.Copy(reflect.ValueOf(b), v)
		return appendSized(append(dst, tagBytes), b), nil
	}
	dst = append(dst, tagList)
	for i := 0; i < v.Len() && err == nil; i++ {
		dst, err = appendTree(append(dst, 1), v.Index(i), depth)
	}
	return append(dst, 0), err
}

func appendFields(dst []byte, v reflect.Value, depth int) (_ []byte, err error) {
	for field, value := range v.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("avro"), ",")
		inline := field.Anonymous && name == "" || strings.Contains(options, "inline")
		switch {
		case inline && reflect.Indirect(value).Kind() == reflect.Struct:
			dst, err = appendFields(dst, reflect.Indirect(value), depth+1)
		case name == "-" || !field.IsExported():
		case name == "":
			name = field.Name
			fallthrough
		default:
			dst, err = appendTree(appendSized(append(dst, 1), name), value, depth)
		}
		if err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// treeReader reads what appendPut wrote. After an error it yields zeros.
type treeReader struct {
	rest []byte
	err  error
}

func (r *treeReader) take(n int64) []byte {
	if n < 0 || n > int64(len(r.rest)) {
		*r = treeReader{err: errors.New("kiji: damaged put")}
		return []byte{0}
	}
	b := r.rest[:n:n]
	r.rest = r.rest[n:]
	return b
}

func (r *treeReader) byte() byte { return r.take(1)[0] }

func (r *treeReader) number() int64 {
	n, width := binary.Varint(r.rest)
	if width <= 0 {
		width = -1
	}
	r.take(int64(width))
	return n
}

func (r *treeReader) sized() []byte { return r.take(r.number()) }

func (r *treeReader) put() Put {
	p := Put{Key: r.sized(), Column: string(r.sized()), Schema: string(r.sized()), Time: time.UnixMilli(r.number())}
	p.ID, _ = r.tree().([]any)
	p.Value = r.tree()
	return p
}

func (r *treeReader) tree() any {
	switch r.byte() {
	case tagBool:
		return r.byte() == 1
	case tagInt32:
		return int32(r.number())
	case tagInt64:
		return r.number()
	case tagFloat32:
		return math.Float32frombits(uint32(r.number()))
	case tagFloat64:
		return math.Float64frombits(uint64(r.number()))
	case tagString:
		return string(r.sized())
	case tagBytes:
		return r.sized()
	case tagList:
		items := []any{}
		for r.byte() == 1 {
			items = append(items, r.tree())
		}
		return items
	case tagMap:
		items := map[string]any{}
		for r.byte() == 1 {
			key := string(r.sized())
			items[key] = r.tree()
		}
		return items
	}
	return nil
}
