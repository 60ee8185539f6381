// Package rfiletest builds small RFiles and Accumulo exports in memory, for tests.
package rfiletest

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/io/files/writable"
)

// Entry is a cell or a delete marker.
type Entry struct {
	Row, Family, Qualifier, Visibility []byte
	Timestamp                          int64
	Value                              []byte
	Deleted                            bool
}

// MetadataName is the name of the file that [Metadata] makes.
const MetadataName = "exportMetadata.zip"

// Tablet is the rows after After and up to Through; nil leaves an end open.
type Tablet struct {
	After, Through []byte
	Files          []string
	// Times has the time of each file that was bulk-imported with one.
	Times map[string]int64
}

// Compare is Accumulo's key order.
func Compare(a, b Entry) int {
	return cmp.Or(bytes.Compare(a.Row, b.Row), bytes.Compare(a.Family, b.Family), bytes.Compare(a.Qualifier, b.Qualifier),
		bytes.Compare(a.Visibility, b.Visibility), cmp.Compare(b.Timestamp, a.Timestamp),
		bytes.Compare(writable.AppendBoolean(nil, b.Deleted), writable.AppendBoolean(nil, a.Deleted)))
}

// File returns an uncompressed RFile of version 8 with the entries, given in any
// order, in blocks of four.
func File(entries ...Entry) []byte {
	entries = slices.SortedStableFunc(slices.Values(entries), Compare)
	file := []byte(magic)
	region := func(dst, block []byte) []byte {
		dst = number(number(number(dst, len(file)), len(block)), len(block))
		file = append(file, block...)
		return dst
	}
	var offsets, index []byte
	for block := range slices.Chunk(entries, 4) {
		var data []byte
		for _, e := range block {
			data = append(data, writable.AppendBoolean(nil, e.Deleted)[0]<<5)
			for _, field := range [][]byte{e.Row, e.Family, e.Qualifier, e.Visibility} {
				data = writable.AppendText(data, field)
			}
			data = writable.AppendBytes(writable.AppendVLong(data, e.Timestamp), e.Value)
		}
		offsets = ints(offsets, len(index))
		index = region(ints(key(index, block[len(block)-1]), len(block)), data)
	}
	// One default locality group, with its families unlisted and an index of one level.
	meta := ints(append(ints(nil, 0x20637474, 8, 1), 1), -1)
	if meta = writable.AppendBoolean(meta, len(entries) > 0); len(entries) > 0 {
		meta = key(meta, entries[0])
	}
	meta = ints(append(ints(meta, len(offsets)/4, 0, 0), 0), len(offsets)/4)
	meta = append(writable.AppendBytes(append(meta, offsets...), index), 0)

	tail := region([]byte("\x02\x11data:BCFile.index\x04none"), []byte("\x04none\x00"))
	tail = region(append(tail, "\x10data:RFile.index\x04none"...), meta)
	tail = append(writable.AppendLong(tail, int64(len(file))), "\x00\x01\x00\x00"+magic...)
	return append(file, tail...)
}

const magic = "\xd1\x11\xd3\x68\x91\xb5\xd7\xb6\x39\xdf\x41\x40\x92\xba\xe1\x50"

// number appends a BCFile number in its five-byte form.
func number(dst []byte, n int) []byte { return ints(append(dst, 0x83), n) }

func ints(dst []byte, values ...int) []byte {
	for _, v := range values {
		dst = writable.AppendInt(dst, int32(v))
	}
	return dst
}

func key(dst []byte, e Entry) []byte {
	var joined []byte
	for _, field := range [][]byte{e.Row, e.Family, e.Qualifier, e.Visibility} {
		joined = append(joined, field...)
		dst = writable.AppendVLong(dst, int64(len(joined)))
	}
	return writable.AppendBoolean(writable.AppendVLong(append(dst, joined...), e.Timestamp), e.Deleted)
}

// Metadata returns the exportMetadata.zip of a table with these tablets and these
// NAME=VALUE properties.
func Metadata(table string, tablets []Tablet, properties ...string) []byte {
	var cells, config []byte
	for _, t := range tablets {
		row := []byte("1<")
		if t.Through != nil {
			row = append([]byte("1;"), t.Through...)
		}
		put := func(family, qualifier string, value []byte) {
			cells = writable.AppendBytes(key(cells, Entry{Row: row, Family: []byte(family), Qualifier: []byte(qualifier)}), value)
		}
		for _, file := range t.Files {
			value := []byte("0,0")
			if time, ok := t.Times[file]; ok {
				value = fmt.Appendf(value, ",%d", time)
			}
			put("file", "/default_tablet/"+file, value)
		}
		put("~tab", "~pr", append(writable.AppendBoolean(nil, t.After != nil), t.After...))
	}
	for _, p := range properties {
		config = append(config, p+"\n"...)
	}
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, data := range map[string][]byte{
		"accumulo_export_info.txt": []byte("exportVersion:1\nsrcTableName:" + table + "\n"), "table_config.txt": config, "metadata.bin": cells,
	} {
		// Writing to memory cannot fail.
		w, _ := archive.Create(name)
		_, _ = w.Write(data)
	}
	_ = archive.Close()
	return out.Bytes()
}
