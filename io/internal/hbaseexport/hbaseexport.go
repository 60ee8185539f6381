// Package hbaseexport decodes the rows that HBase's Export job writes. Its
// output is SequenceFiles whose values are Results in one of two encodings,
// and the header does not say which:
//
//	from 0.96   varint size, a protobuf Result whose field 1 holds the cells
//	up to 0.94  int32 size, then for each cell an int32 size and a KeyValue
//
// The leading size equals the bytes that follow it in only one of the two.
package hbaseexport

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sheaf/sheaf/io/files/writable"
)

// The classes of an export's keys, which are row keys, and of its values.
const (
	KeyClass                  = writable.ImmutableBytes
	ValueClass writable.Class = "org.apache.hadoop.hbase.client.Result"
)

// Kind tells a put from the delete markers.
type Kind uint8

// The kinds of cell, with HBase's codes.
const (
	Put                 Kind = 4
	DeleteVersion       Kind = 8  // one column at exactly this timestamp
	DeleteFamilyVersion Kind = 10 // every column of a family at exactly this timestamp
	DeleteColumn        Kind = 12 // one column at or before this timestamp
	DeleteFamily        Kind = 14 // every column of a family at or before this timestamp
)

var kindNames = map[Kind]string{
	Put: "Put", DeleteVersion: "Delete", DeleteFamilyVersion: "DeleteFamilyVersion",
	DeleteColumn: "DeleteColumn", DeleteFamily: "DeleteFamily",
}

// String returns HBase's name for the kind.
func (k Kind) String() string { return kindNames[k] }

// Cell is a put or a delete marker.
type Cell struct {
	Row, Family, Qualifier []byte
	// Timestamp is in milliseconds, unless the application chose its own.
	Timestamp int64
	Kind      Kind
	Value     []byte
	// Tags holds what HBase attached to the cell, such as visibility labels.
	Tags []byte
}

var errMalformed = fmt.Errorf("%w HBase Result", writable.ErrMalformed)

// AppendCells appends the cells of a serialized Result, which they point into.
func AppendCells(cells []Cell, result []byte) ([]Cell, error) {
	if size, n := binary.Uvarint(result); n > 0 && size == uint64(len(result)-n) {
		return appendMessages(cells, result[n:])
	}
	if body, rest, ok := cutSized(result); ok && len(rest) == 0 {
		return appendKeyValues(cells, body)
	}
	return cells, fmt.Errorf("%w: it is in neither of the two encodings", errMalformed)
}

func (c *Cell) setKind(code uint64) error {
	if c.Kind = Kind(code); code != uint64(Put) && (code > 0xff || c.Kind.String() == "") {
		return fmt.Errorf("%w: a cell has the unknown type %d", errMalformed, code)
	}
	return nil
}

// cutField reads one protobuf field. It has bytes or a number, by its type.
func cutField(b []byte) (tag uint64, bytes []byte, number uint64, rest []byte, err error) {
	tag, n := protowire.ConsumeVarint(b)
	if n < 0 {
		return 0, nil, 0, nil, errMalformed
	}
	b = b[n:]
	switch field, kind := protowire.DecodeTag(tag); kind {
	case protowire.BytesType:
		bytes, n = protowire.ConsumeBytes(b)
	case protowire.VarintType:
		number, n = protowire.ConsumeVarint(b)
	default:
		n = protowire.ConsumeFieldValue(field, kind, b)
	}
	if n < 0 {
		return 0, nil, 0, nil, errMalformed
	}
	return tag, bytes, number, b[n:], nil
}

func appendMessages(cells []Cell, result []byte) ([]Cell, error) {
	const sized, numeric = uint64(protowire.BytesType), uint64(protowire.VarintType)
	for len(result) > 0 {
		tag, message, _, rest, err := cutField(result)
		if err != nil {
			return cells, err
		}
		if result = rest; tag != 1<<3|sized {
			continue
		}
		var c Cell
		var kind uint64
		for len(message) > 0 {
			tag, bytes, number, rest, err := cutField(message)
			if err != nil {
				return cells, err
			}
			switch message = rest; tag {
			case 1<<3 | sized:
				c.Row = bytes
			case 2<<3 | sized:
				c.Family = bytes
			case 3<<3 | sized:
				c.Qualifier = bytes
			case 4<<3 | numeric:
				c.Timestamp = int64(number)
			case 5<<3 | numeric:
				kind = number
			case 6<<3 | sized:
				c.Value = bytes
			case 7<<3 | sized:
				c.Tags = bytes
			}
		}
		if err := c.setKind(kind); err != nil {
			return cells, err
		}
		cells = append(cells, c)
	}
	return cells, nil
}

// cutSized reads an int32 size and that many bytes.
func cutSized(b []byte) (body, rest []byte, ok bool) {
	if len(b) < 4 || int(binary.BigEndian.Uint32(b)) > len(b)-4 {
		return nil, nil, false
	}
	end := 4 + int(binary.BigEndian.Uint32(b))
	return b[4:end], b[end:], true
}

// appendKeyValues reads cells of this form:
//
//	int32 key size, int32 value size, key, value
//	key: int16 row size, row, int8 family size, family, qualifier, int64 timestamp, int8 type
func appendKeyValues(cells []Cell, result []byte) ([]Cell, error) {
	const sizes, trailer = 4 + 4, 8 + 1
	for len(result) > 0 {
		kv, rest, ok := cutSized(result)
		if !ok || len(kv) < sizes {
			return cells, errMalformed
		}
		keySize, valueSize := int(binary.BigEndian.Uint32(kv)), int(binary.BigEndian.Uint32(kv[4:]))
		if keySize < 2+1+trailer || sizes+keySize+valueSize != len(kv) {
			return cells, errMalformed
		}
		key, end := kv[sizes:sizes+keySize], keySize-trailer
		rowEnd := 2 + int(binary.BigEndian.Uint16(key))
		if rowEnd >= end || rowEnd+1+int(key[rowEnd]) > end {
			return cells, errMalformed
		}
		familyEnd := rowEnd + 1 + int(key[rowEnd])
		c := Cell{
			Row: key[2:rowEnd], Family: key[rowEnd+1 : familyEnd], Qualifier: key[familyEnd:end],
			Timestamp: int64(binary.BigEndian.Uint64(key[end:])), Value: kv[sizes+keySize:],
		}
		if err := c.setKind(uint64(key[keySize-1])); err != nil {
			return cells, err
		}
		cells, result = append(cells, c), rest
	}
	return cells, nil
}

func init() { writable.Register(writable.Type{Class: ValueClass, AppendJSON: appendJSON}) }

func appendJSON(dst, result []byte) ([]byte, error) {
	cells, err := AppendCells(nil, result)
	dst = append(dst, '[')
	for i, c := range cells {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = strconv.AppendQuote(append(dst, `{"family":`...), Printable(c.Family))
		dst = strconv.AppendQuote(append(dst, `,"qualifier":`...), Printable(c.Qualifier))
		dst = fmt.Appendf(dst, `,"timestamp":"%d","type":"%s","value":`, c.Timestamp, c.Kind)
		dst = append(strconv.AppendQuote(dst, Printable(c.Value)), '}')
	}
	return append(dst, ']'), err
}

// Printable returns b as HBase's shell shows it: \xNN for a backslash and for
// every byte outside printable ASCII.
func Printable(b []byte) string {
	out := make([]byte, 0, len(b))
	for _, c := range b {
		if c < ' ' || c > '~' || c == '\\' {
			out = fmt.Appendf(out, `\x%02X`, c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}
