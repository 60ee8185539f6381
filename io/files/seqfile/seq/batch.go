package seq

import (
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/sheaf/sheaf/io/files/writable"
)

// Record is a key and a value, each a serialized Writable.
type Record struct{ Key, Value []byte }

// Batch is a run of records. The zero Batch is empty.
type Batch struct {
	// Data holds the records as an uncompressed SequenceFile does, so that
	// such files are read and written without a copy. Use the methods.
	Data  []byte
	Count int
}

const lengthsSize = 8 // the two lengths ahead of a record

// Append adds a copy of a record.
func (b *Batch) Append(key, value []byte) {
	b.Data = binary.BigEndian.AppendUint64(b.Data, uint64(len(key)+len(value))<<32|uint64(len(key)))
	b.Data = append(append(b.Data, key...), value...)
	b.Count++
}

// All yields each key and value, as parts of the batch.
func (b Batch) All() iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		for rest := b.Data; len(rest) > 0; {
			var key, value []byte
			if key, value, rest = cutRecord(rest); !yield(key, value) {
				return
			}
		}
	}
}

func cutRecord(b []byte) (key, value, rest []byte) {
	lengths := binary.BigEndian.Uint64(b)
	split, end := lengthsSize+int(uint32(lengths)), lengthsSize+int(lengths>>32)
	return b[lengthsSize:split:split], b[split:end:end], b[end:]
}

// Check returns an error if a key or value in b is not of the header's class.
// It passes over classes that package writable cannot measure.
func (h Header) Check(b Batch) error {
	key, value := measurable(h.KeyClass), measurable(h.ValueClass)
	for k, v := range b.All() {
		if key != nil {
			if err := key.Check(k); err != nil {
				return fmt.Errorf("a key is a %w: build it with package writable", err)
			}
		}
		if value != nil {
			if err := value.Check(v); err != nil {
				return fmt.Errorf("a value is a %w: build it with package writable", err)
			}
		}
	}
	return nil
}

func measurable(c writable.Class) *writable.Type {
	if t, err := writable.Lookup(c); err == nil && t.Size != nil {
		return t
	}
	return nil
}
