package local

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/sheaf/sheaf/io/table"
)

var rotations = []string{"spo", "pos", "osp"}

// triples returns n RDF-like rows for each of three tables, in three orders.
func triples(n int) (batches []*table.Mutations) {
	random := rand.New(rand.NewPCG(1, 1))
	filling := make([]*table.Mutations, len(rotations))
	var row []byte
	for i := range n {
		terms := map[rune]string{
			's': fmt.Sprintf("http://example.org/resource/Item_%x", uint32(i/8)*2654435761),
			'p': fmt.Sprintf("http://example.org/ontology/property%d", random.IntN(40)),
			'o': fmt.Sprintf("http://example.org/resource/Item_%x", random.Uint32()),
		}
		if i%2 == 0 {
			terms['o'] = fmt.Sprintf("text %d about %x", random.Uint32(), random.Uint64())
		}
		for t, order := range rotations {
			if filling[t] == nil || filling[t].Size() >= table.BatchSize {
				filling[t] = table.NewMutations(order, table.BatchSize+1024)
				batches = append(batches, filling[t])
			}
			row = row[:0]
			for _, term := range order {
				row = append(append(row, terms[term]...), 0)
			}
			filling[t].Put(row, "f", nil, 1_700_000_000_000, nil)
		}
	}
	return batches
}

func loadTriples(b *testing.B, batches []*table.Mutations) *store {
	s, err := open(b.TempDir(), vfs.Default)
	must(b, err)
	for _, name := range rotations {
		must(b, s.CreateTable(b.Context(), schemaOf(name), nil))
	}
	w := s.NewWriter()
	for _, m := range batches {
		must(b, w.Write(b.Context(), m))
	}
	must(b, w.Flush(b.Context()), w.Close())
	return s
}

const benchTriples = 1_000_000

func BenchmarkBulkWrite(b *testing.B) {
	batches := triples(benchTriples)
	for b.Loop() {
		s := loadTriples(b, batches)
		b.ReportMetric(float64(s.engine.Metrics().Total().TablesSize)/(3*benchTriples), "disk-B/cell")
		must(b, s.Close())
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*3*benchTriples), "ns/cell")
}

func BenchmarkScan(b *testing.B) {
	s := loadTriples(b, triples(benchTriples))
	for b.Loop() {
		must(b, s.Scan(b.Context(), schemaOf("spo"), everything, func(batch *table.Batch) bool {
			batch.Release()
			return true
		}))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*benchTriples), "ns/cell")
	must(b, s.Close())
}
