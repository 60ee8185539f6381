package writable

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/sheaf/sheaf/internal/jsondoc"
)

// MaxDepth is how deeply MapWritables may nest.
const MaxDepth = 100

// Entry is one entry of a MapWritable, with both sides as Type.Decode gives them.
type Entry struct{ Key, Value any }

// mapClasses are the classes that have the ids from -127 up in every map.
var mapClasses = []Class{
	"org.apache.hadoop.io.ArrayWritable", Boolean, Bytes, Float, Int, Long, Map, MD5, Null,
	"org.apache.hadoop.io.ObjectWritable", SortedMap, Text,
	"org.apache.hadoop.io.TwoDArrayWritable", VInt, VLong,
}

const firstMapID = -127

// member is a serialized part of a map or an array.
type member struct {
	*Type
	bytes []byte
}

func init() {
	for _, c := range []Class{Map, SortedMap} {
		Register(Type{
			Class:      c,
			AppendJSON: appendMapJSON,
			Decode:     decodeMap,
			Size: func(b []byte) (int, error) {
				_, n, err := splitMap(b, 1)
				return n, err
			},
		})
	}
}

// splitMap returns the entries of the map that b starts with, and its length.
func splitMap(b []byte, depth int) (entries [][2]member, size int, err error) {
	if depth > MaxDepth {
		return nil, 0, fmt.Errorf("%w: nested more than %d deep", malformed(Map), MaxDepth)
	}
	extra, rest, ok := cutClassTable(b)
	if !ok || len(rest) < 4 || int32At(rest) < 0 {
		return nil, 0, malformed(Map)
	}
	count, rest := int32At(rest), rest[4:]
	for range count {
		var entry [2]member
		for side := range entry {
			if len(rest) == 0 {
				return nil, 0, malformed(Map)
			}
			class, ok := extra[rest[0]]
			if i := int(int8(rest[0])) - firstMapID; !ok && i >= 0 && i < len(mapClasses) {
				class = mapClasses[i]
			} else if !ok {
				return nil, 0, malformed(Map)
			}
			if entry[side], rest, err = cutMember(class, rest[1:], depth); err != nil {
				return nil, 0, err
			}
		}
		entries = append(entries, entry)
	}
	return entries, len(b) - len(rest), nil
}

// cutClassTable reads the ids that a map gives to classes without a built-in one.
func cutClassTable(b []byte) (classes map[byte]Class, rest []byte, ok bool) {
	if len(b) == 0 {
		return nil, nil, false
	}
	classes, rest = map[byte]Class{}, b[1:]
	for range b[0] {
		if len(rest) < 3 {
			return nil, nil, false
		}
		end := 3 + int(binary.BigEndian.Uint16(rest[1:]))
		if len(rest) < end {
			return nil, nil, false
		}
		classes[rest[0]], rest = Class(rest[3:end]), rest[end:]
	}
	return classes, rest, true
}

func cutMember(c Class, b []byte, depth int) (m member, rest []byte, err error) {
	if m.Type, err = Lookup(c); err != nil {
		return m, nil, err
	}
	var n int
	switch {
	case c == Map || c == SortedMap:
		_, n, err = splitMap(b, depth+1)
	case m.Size == nil:
		err = fmt.Errorf("%s was registered without Size, so it cannot be read inside another value", c)
	default:
		n, err = m.Size(b)
	}
	if err != nil {
		return m, nil, err
	}
	m.bytes = b[:n]
	return m, b[n:], nil
}

func mapEntries(value []byte) ([][2]member, error) {
	entries, n, err := splitMap(value, 1)
	if err == nil && n != len(value) {
		err = malformed(Map)
	}
	return entries, err
}

func decodeMap(value []byte) (any, error) {
	members, err := mapEntries(value)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(members))
	for i, m := range members {
		if entries[i].Key, err = m[0].Decode(m[0].bytes); err != nil {
			return nil, err
		}
		if entries[i].Value, err = m[1].Decode(m[1].bytes); err != nil {
			return nil, err
		}
	}
	return entries, nil
}

// appendMapJSON sorts by key, since a map is stored in its hash table's order.
func appendMapJSON(dst, value []byte) ([]byte, error) {
	entries, err := mapEntries(value)
	if err != nil {
		return dst, err
	}
	for i := range entries {
		key := &entries[i][0]
		if key.Compare == nil {
			// Text quoted within text would double in size at every level.
			key.bytes = AppendBytesString(nil, key.bytes)
		} else if key.bytes, err = key.AppendString(nil, key.bytes); err != nil {
			return dst, err
		}
	}
	slices.SortStableFunc(entries, func(a, b [2]member) int { return bytes.Compare(a[0].bytes, b[0].bytes) })
	dst = append(dst, '{')
	for i, e := range entries {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(jsondoc.AppendString(dst, e[0].bytes), `:{"class":`...)
		dst = append(jsondoc.AppendString(dst, e[1].Class.SimpleName()), `,"value":`...)
		if dst, err = e[1].AppendJSON(dst, e[1].bytes); err != nil {
			return dst, err
		}
		dst = append(dst, '}')
	}
	return append(dst, '}'), nil
}

func appendMap(dst []byte, entries []Entry) ([]byte, error) {
	var extra []Class
	body := AppendInt(nil, int32(len(entries)))
	for _, e := range entries {
		for _, side := range []any{e.Key, e.Value} {
			idAt := len(body)
			var class Class
			var err error
			if body, class, err = Append(append(body, 0), side); err != nil {
				return dst, err
			}
			if i := slices.Index(mapClasses, class); i >= 0 {
				body[idAt] = byte(firstMapID + i)
				continue
			}
			if !slices.Contains(extra, class) {
				extra = append(extra, class)
			}
			body[idAt] = byte(1 + slices.Index(extra, class))
		}
	}
	dst = append(dst, byte(len(extra)))
	for i, class := range extra {
		dst = binary.BigEndian.AppendUint16(append(dst, byte(1+i)), uint16(len(class)))
		dst = append(dst, class...)
	}
	return append(dst, body...), nil
}

// ArrayOf describes a subclass of ArrayWritable, for Register: the bytes of an
// array do not name its elements' class. The Type decodes to a []any.
func ArrayOf(class, element Class) Type {
	// each calls visit on every element of the array that b starts with.
	each := func(b []byte, visit func(member) error) (int, error) {
		if len(b) < 4 || int32At(b) < 0 || int(int32At(b)) > max(len(b), math.MaxUint16) {
			return 0, malformed(class)
		}
		rest := b[4:]
		for range int32At(b) {
			m, after, err := cutMember(element, rest, 1)
			if err == nil {
				err = visit(m)
			}
			if err != nil {
				return 0, err
			}
			rest = after
		}
		return len(b) - len(rest), nil
	}
	whole := func(value []byte, visit func(member) error) error {
		n, err := each(value, visit)
		if err == nil && n != len(value) {
			return malformed(class)
		}
		return err
	}
	return Type{
		Class: class,
		Size:  func(b []byte) (int, error) { return each(b, func(member) error { return nil }) },
		Decode: func(value []byte) (any, error) {
			elements := []any{}
			err := whole(value, func(m member) error {
				v, err := m.Decode(m.bytes)
				elements = append(elements, v)
				return err
			})
			return elements, err
		},
		AppendJSON: func(dst, value []byte) ([]byte, error) {
			dst = append(dst, '[')
			err := whole(value, func(m member) (err error) {
				dst, err = m.AppendJSON(dst, m.bytes)
				dst = append(dst, ',')
				return err
			})
			return append(bytes.TrimSuffix(dst, []byte(",")), ']'), err
		},
	}
}
