package sorted

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
)

type collector []seq.Record

func (c *collector) Append(key, value []byte) error {
	*c = append(*c, seq.Record{Key: bytes.Clone(key), Value: bytes.Clone(value)})
	return nil
}

func (*collector) Close() error { return nil }

func TestMergeSpills(t *testing.T) {
	key, err := writable.LookupKey(writable.Int)
	if err != nil {
		t.Fatal(err)
	}
	m := merger{compare: order(key), limit: 2000}
	defer m.discard()
	random := rand.New(rand.NewPCG(7, 8))
	var want, got collector
	for range 40 {
		run := make([]seq.Record, random.IntN(100))
		for i := range run {
			run[i] = seq.Record{Key: writable.AppendInt(nil, random.Int32N(500)-250), Value: []byte{byte(random.Int())}}
		}
		slices.SortFunc(run, m.compare)
		want = append(want, run...)
		if err := m.add(t.Context(), seq.BatchOf(run...)); err != nil {
			t.Fatal(err)
		}
	}
	slices.SortFunc(want, m.compare)
	if err := m.finish(t.Context(), &got); err != nil || len(m.spills) < 2 || !cmp.Equal(got, want) {
		t.Errorf("merged %d of %d records from %d files, %v", len(got), len(want), len(m.spills), err)
	}
}
