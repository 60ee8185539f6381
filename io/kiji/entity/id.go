package entity

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sheaf/sheaf/internal/jsondoc"
)

// ID is the id of a row: a stored key, and the format that explains it.
type ID struct {
	format *Format
	key    []byte
}

// New returns the id with these components: strings, integers and nils for a
// FORMATTED key, and otherwise one string or []byte.
func (f *Format) New(components ...any) (ID, error) {
	values := make([]Value, 0, 8)
	for _, c := range components {
		v, err := ValueOf(c)
		if err != nil {
			return ID{}, err
		}
		values = append(values, v)
	}
	key, err := f.AppendKey(nil, values)
	return ID{f, key}, err
}

// FromKey returns the id of a stored key, which it does not copy.
func (f *Format) FromKey(key []byte) ID { return ID{f, key} }

// Parse reads an id as Kiji's command line spells it:
//
//	hbase=BYTES   the stored key itself
//	['a', 2]      a FORMATTED key, or "a" or 2 if one component is enough
//	BYTES         a second-generation RAW key
//	text          any first-generation key
//
// BYTES is hex:00ff, url:a%20b, utf8:text or bare text. The last three forms
// may follow "kiji=".
func (f *Format) Parse(spelling string) (ID, error) {
	id, err := f.parse(spelling)
	if err != nil {
		return ID{}, fmt.Errorf("entity id %s: %w", spelling, err)
	}
	return id, nil
}

func (f *Format) parse(spelling string) (ID, error) {
	spelling, stored := strings.CutPrefix(spelling, "hbase=")
	if !stored {
		spelling = strings.TrimPrefix(spelling, "kiji=")
	}
	switch {
	case stored || f.Encoding == Raw && f.RowKeyFormat2 != nil:
		key, err := parseBytes(spelling)
		return ID{f, key}, err
	case f.Encoding != Formatted:
		return f.New(spelling)
	}
	root, err := new(jsondoc.Doc).Parse([]byte(spelling), jsondoc.Lenient)
	if err != nil {
		return ID{}, fmt.Errorf(`%w; write the components as in "['text', 7]"`, err)
	}
	items := []jsondoc.Value{root}
	if root.Kind() == jsondoc.Array {
		items = nil
		for _, item := range root.Items() {
			items = append(items, item)
		}
	}
	components := make([]any, len(items))
	for i, item := range items {
		if n, ok := item.Int(); ok {
			components[i] = n
		} else if item.Kind() == jsondoc.String {
			components[i] = item.Text()
		} else if item.Kind() != jsondoc.Null {
			return ID{}, fmt.Errorf("%s is not a string, a whole number or null", item.Describe())
		}
	}
	return f.New(components...)
}

func parseBytes(spelling string) ([]byte, error) {
	if digits, ok := strings.CutPrefix(spelling, "hex:"); ok {
		key, err := hex.DecodeString(digits)
		if err != nil {
			return nil, errors.New("hex: takes pairs of hexadecimal digits")
		}
		return key, nil
	}
	if escaped, ok := strings.CutPrefix(spelling, "url:"); ok {
		key, err := url.QueryUnescape(escaped)
		return []byte(key), err
	}
	return []byte(strings.TrimPrefix(spelling, "utf8:")), nil
}

// Key returns the stored key, which must not be changed.
func (id ID) Key() []byte { return id.key }

// Components returns the components of a FORMATTED id as string, int32, int64
// or nil, and those of any other as one []byte.
func (id ID) Components() ([]any, error) {
	values, err := id.format.appendValues(nil, id.key)
	if err != nil {
		return nil, err
	}
	components := make([]any, len(values))
	for i, v := range values {
		switch {
		case id.format.Encoding != Formatted:
			components[i] = bytes.Clone(v.bytes)
		case v.kind == text:
			components[i] = string(v.bytes)
		case v.kind == null:
		case id.format.Components[i].Type == Integer:
			components[i] = int32(v.n)
		default:
			components[i] = v.n
		}
	}
	return components, nil
}

// Text returns component i, which must be a string.
func (id ID) Text(i int) (string, error) {
	v, err := id.component(i, text, "a string")
	return string(v.bytes), err
}

// Int returns component i, which must be a number.
func (id ID) Int(i int) (int64, error) {
	v, err := id.component(i, number, "a number")
	return v.n, err
}

func (id ID) component(i int, want kind, name string) (Value, error) {
	values, err := id.format.appendValues(make([]Value, 0, 8), id.key)
	if err != nil {
		return Value{}, fmt.Errorf("row %s: %w", id, err)
	}
	if i < 0 || i >= len(values) || values[i].kind != want {
		return Value{}, fmt.Errorf("row %s: key component %d is not %s", id, i, name)
	}
	return values[i], nil
}

// readable returns the components, or nil unless they are text and numbers.
func (id ID) readable(dst []Value) []Value {
	values, err := id.format.appendValues(dst, id.key)
	if err != nil {
		return nil
	}
	for _, v := range values {
		if !utf8.Valid(v.bytes) {
			return nil
		}
	}
	return values
}

func (id ID) appendHex(dst []byte) []byte {
	return hex.AppendEncode(append(dst, "hbase=hex:"...), id.key)
}

// String returns the id in a spelling that [Format.Parse] reads.
func (id ID) String() string {
	if id.format == nil {
		return string(id.appendHex(nil))
	}
	values := id.readable(nil)
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	switch {
	case values == nil:
	case id.format.Encoding == Formatted:
		return string(appendList(nil, values, ", ", appendSingleQuoted))
	case bytes.ContainsFunc(values[0].bytes, unprintable):
	case id.format.Encoding == HashPrefix:
		return "kiji=" + string(values[0].bytes)
	default:
		if key, err := parseBytes(string(id.key)); err == nil && bytes.Equal(key, id.key) {
			return "hbase=" + string(id.key)
		}
	}
	return string(id.appendHex(nil))
}

// AppendJSON appends the components as a JSON array or, where they are hashed
// away or are not text, the stored key as the string "hbase=hex:...".
func (id ID) AppendJSON(dst []byte) []byte {
	if values := id.readable(make([]Value, 0, 8)); values != nil {
		return appendList(dst, values, ",", jsondoc.AppendString[[]byte])
	}
	return append(id.appendHex(append(dst, '"')), '"')
}

func appendList(dst []byte, values []Value, separator string, quote func(dst, text []byte) []byte) []byte {
	dst = append(dst, '[')
	for i, v := range values {
		if i > 0 {
			dst = append(dst, separator...)
		}
		switch v.kind {
		case text:
			dst = quote(dst, v.bytes)
		case number:
			dst = strconv.AppendInt(dst, v.n, 10)
		case null:
			dst = append(dst, "null"...)
		}
	}
	return append(dst, ']')
}

func appendSingleQuoted(dst, text []byte) []byte {
	quoted := jsondoc.AppendString(nil, text)
	inner := bytes.ReplaceAll(quoted[1:len(quoted)-1], []byte(`'`), []byte(`\'`))
	return append(append(append(dst, '\''), inner...), '\'')
}
