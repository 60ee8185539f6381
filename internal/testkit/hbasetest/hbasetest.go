// Package hbasetest builds HBase exports, for tests and benchmarks.
package hbasetest

import (
	"encoding/binary"
	"io"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
)

// Kind is HBase's code for a put or a delete marker.
type Kind = uint8

// The kinds of cell.
const (
	Put                 = 4
	DeleteVersion       = 8
	DeleteFamilyVersion = 10
	DeleteColumn        = 12
	DeleteFamily        = 14
)

// Cell is a put or a delete marker.
type Cell struct {
	Row, Family, Qualifier []byte
	Timestamp              int64
	Kind                   Kind
	Value, Tags            []byte
}

// Result returns cells in the encoding of HBase 0.96 and later.
func Result(cells ...Cell) []byte {
	sized := func(dst []byte, field protowire.Number, b []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(dst, field, protowire.BytesType), b)
	}
	var result, m []byte
	for _, c := range cells {
		m = sized(sized(sized(m[:0], 1, c.Row), 2, c.Family), 3, c.Qualifier)
		m = protowire.AppendVarint(protowire.AppendTag(m, 4, protowire.VarintType), uint64(c.Timestamp))
		m = protowire.AppendVarint(protowire.AppendTag(m, 5, protowire.VarintType), uint64(c.Kind))
		if m = sized(m, 6, c.Value); c.Tags != nil {
			m = sized(m, 7, c.Tags)
		}
		result = sized(result, 1, m)
	}
	return protowire.AppendBytes(nil, result)
}

// OldResult returns cells in the encoding of HBase 0.94.
func OldResult(cells ...Cell) []byte {
	var result []byte
	for _, c := range cells {
		key := append(binary.BigEndian.AppendUint16(nil, uint16(len(c.Row))), c.Row...)
		key = append(append(append(key, byte(len(c.Family))), c.Family...), c.Qualifier...)
		key = append(writable.AppendLong(key, c.Timestamp), c.Kind)
		sizes := writable.AppendInt(writable.AppendInt(nil, int32(len(key))), int32(len(c.Value)))
		result = writable.AppendBytes(result, append(append(sizes, key...), c.Value...))
	}
	return writable.AppendBytes(nil, result)
}

// Write writes a part file with one record for each list of cells, which are of
// one row.
func Write(out io.Writer, records iter.Seq[[]Cell]) error {
	w, err := seq.NewWriter(out, seq.Header{KeyClass: writable.ImmutableBytes, ValueClass: "org.apache.hadoop.hbase.client.Result"})
	if err != nil {
		return err
	}
	for cells := range records {
		if err := w.Append(writable.AppendBytes(nil, cells[0].Row), Result(cells...)); err != nil {
			return err
		}
	}
	return w.Close()
}
