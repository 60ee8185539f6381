package tabular

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/seqfile"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
)

// readSequence reads a SequenceFile as the two columns key and value.
func (f *rowFormat) readSequence(split *files.Split[rowBatch]) error {
	return seqfile.ReadSplit(split, func(h seq.Header) (seqfile.Decoder[rowBatch], error) {
		keys, keyErr := writable.Lookup(h.KeyClass)
		values, valueErr := writable.Lookup(h.ValueClass)
		return func(b seq.Batch, offset int64, out *files.Results[rowBatch]) error {
			e := f.encoder()
			var keyText, valueText []byte
			for key, value := range b.All() {
				var keyErr, valueErr error
				e.cells[0], keyErr = cellOfWritable(&keyText, keys, key)
				e.cells[1], valueErr = cellOfWritable(&valueText, values, value)
				fault := cmp.Or(keyErr, valueErr)
				if fault == nil {
					fault = e.encode()
				}
				if fault == nil {
					continue
				}
				reason := fmt.Sprintf("after byte %d: %v", offset, fault)
				if err := out.Reject(files.BadRecord{Source: split.File.Path, Reason: reason, Data: slices.Concat(key, value)}); err != nil {
					return err
				}
			}
			return f.done(e, out)
		}, cmp.Or(keyErr, valueErr)
	})
}

// cellOfWritable returns a cell whose data is kept in buf.
func cellOfWritable(buf *[]byte, t *writable.Type, value []byte) (_ cell, err error) {
	if t.Class == writable.Text {
		*buf, err = t.AppendString((*buf)[:0], value)
		return cell{kind: text, data: *buf}, err
	}
	if *buf, err = t.AppendJSON((*buf)[:0], value); err != nil {
		return cell{}, err
	}
	return cellOfJSON(*buf)
}
