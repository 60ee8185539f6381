package local

import (
	"bytes"
	"encoding/binary"
)

const (
	idSize   = 4
	timeSize = 8
)

// tableID is the prefix of all of a table's keys. Ids are never reused.
type tableID uint32

func (id tableID) start() []byte { return binary.BigEndian.AppendUint32(nil, uint32(id)) }
func (id tableID) end() []byte   { return (id + 1).start() }

// appendRow appends the prefix of the keys of a row's cells.
func (id tableID) appendRow(dst, row []byte) []byte {
	return appendEscaped(binary.BigEndian.AppendUint32(dst, uint32(id)), row)
}

// appendFamily extends a row's prefix to that of one of its families.
func appendFamily(dst []byte, family string) []byte { return append(append(dst, family...), 0) }

// appendColumn appends the prefix of the keys of a column's versions.
func (id tableID) appendColumn(dst, row []byte, family string, qualifier []byte) []byte {
	return appendEscaped(appendFamily(id.appendRow(dst, row), family), qualifier)
}

// appendTime completes a column's prefix to a cell's key.
func appendTime(dst []byte, timestamp int64) []byte {
	return binary.BigEndian.AppendUint64(dst, ^uint64(timestamp))
}

// cutTime splits a cell's key into its column's prefix and its timestamp.
func cutTime(key []byte) (column []byte, timestamp int64) {
	n := len(key) - timeSize
	return key[:n], int64(^binary.BigEndian.Uint64(key[n:]))
}

// past returns, in new memory, the first key after all that start with the
// prefix of a row, family or column.
func past(prefix []byte) []byte {
	end := bytes.Clone(prefix)
	end[len(end)-1]++
	return end
}

func appendEscaped(dst, s []byte) []byte {
	for len(s) > 0 {
		i := bytes.IndexByte(s, 0)
		if i < 0 {
			break
		}
		dst, s = append(append(dst, s[:i]...), 0, 0xff), s[i+1:]
	}
	return append(append(dst, s...), 0, 1)
}

// cutEscaped appends to dst the string that appendEscaped put at the front of
// key, and returns the rest of key.
func cutEscaped(dst, key []byte) (s, rest []byte) {
	for key[0] != 0 || key[1] != 1 {
		i := bytes.IndexByte(key, 0)
		if key[i+1] == 1 {
			return append(dst, key[:i]...), key[i+2:]
		}
		dst, key = append(dst, key[:i+1]...), key[i+2:]
	}
	return dst, key[2:]
}
