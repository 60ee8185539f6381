package table_test

import (
	"testing"

	"github.com/sheaf/sheaf/io/table"
)

func TestBuildingAndIteratingDoNotAllocate(t *testing.T) {
	key, m, b := []byte("key"), table.NewMutations("t", 1<<16), new(table.Batch)
	size := 0
	allocations := testing.AllocsPerRun(10, func() {
		m.Reset()
		b.Empty()
		for i := range int64(1000) {
			m.Put(key, "f", key, i, key)
		}
		for mu := range m.All() {
			b.AddRow(mu.Row)
			b.AddCell(mu.Family, mu.Qualifier, mu.Timestamp, mu.Value)
		}
		size = 0
		for row, c := range b.All() {
			size += len(row) + len(c.Qualifier) + len(c.Value)
		}
	})
	if allocations > 1 || size != b.Bytes() || size != 9000 {
		t.Errorf("%v allocations for %d bytes", allocations, size)
	}
}

func FuzzBatchEncoding(f *testing.F) {
	var b table.Batch
	b.AddRow([]byte("r"))
	b.AddCell("f", []byte("q"), table.MaxTimestamp, []byte("v"))
	b.AddCell("g", nil, 0, nil)
	seed, _ := b.AppendBinary(nil)
	f.Add(seed)
	f.Add(seed[:len(seed)-1])
	lines := func(b *table.Batch) (lines []string) {
		for row, c := range b.All() {
			lines = append(lines, line(row, c))
		}
		return lines
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second table.Batch
		if first.UnmarshalBinary(data) != nil {
			return
		}
		again, err := first.AppendBinary(nil)
		must(t, err, second.UnmarshalBinary(again))
		same(t, "cells", lines(&first), lines(&second))
	})
}
