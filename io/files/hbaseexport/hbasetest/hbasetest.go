// Package hbasetest builds HBase exports, for tests and benchmarks.
package hbasetest

import (
	"encoding/binary"
	"io"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sheaf/sheaf/io/files/hbaseexport"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
)

// Result returns cells in the encoding of HBase 0.96 and later.
func Result(cells ...hbaseexport.Cell) []byte {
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
func OldResult(cells ...hbaseexport.Cell) []byte {
	var result []byte
	for _, c := range cells {
		key := append(binary.BigEndian.AppendUint16(nil, uint16(len(c.Row))), c.Row...)
		key = append(append(append(key, byte(len(c.Family))), c.Family...), c.Qualifier...)
		key = append(writable.AppendLong(key, c.Timestamp), byte(c.Kind))
		sizes := writable.AppendInt(writable.AppendInt(nil, int32(len(key))), int32(len(c.Value)))
		result = writable.AppendBytes(result, append(append(sizes, key...), c.Value...))
	}
	return writable.AppendBytes(nil, result)
}

// Write writes a part file with one record for each list of cells, which are of
// one row.
func Write(out io.Writer, records iter.Seq[[]hbaseexport.Cell]) error {
	w, err := seq.NewWriter(out, seq.Header{KeyClass: hbaseexport.KeyClass, ValueClass: hbaseexport.ValueClass})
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
