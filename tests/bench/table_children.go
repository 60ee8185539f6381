package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"strconv"
	"sync/atomic"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/cockroachdb/pebble/v2"

	"github.com/sheaf/sheaf/io/table"
	_ "github.com/sheaf/sheaf/io/table/local"
)

func init() {
	register.Function1x0(measureTableBatch)
	register.Function1x0(measureTableRow)
	children["table-fill-pebble"] = fillPebble
	for name, child := range map[string]func(context.Context, *table.Store, []string) error{
		"table-fill":      fillTable,
		"table-fill-wide": fillWideRow,
		"table-get":       getTableRow,
		"table-page":      pageWideRow,
		"table-scan":      scanTable,
		"table-read":      readTable,
		"table-copy-rows": copyTableRows,
	} {
		children[name] = func(args []string) error {
			ctx := context.Background()
			store, err := table.Open(ctx, args[0])
			if err != nil {
				return err
			}
			return errors.Join(child(ctx, store, args[1:]), store.Close())
		}
	}
}

var benchTable = table.Schema{Name: "t", Families: []table.Family{{Name: "f", MaxVersions: 1}}}

// tableKeys yields row keys in no order, with the long shared prefixes of IRIs.
func tableKeys(count string) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		n, _ := strconv.Atoi(count)
		random := rand.New(rand.NewPCG(1, 2))
		var key []byte
		for range n {
			key = strconv.AppendUint(append(key[:0], "https://data.example/id/"...), random.Uint64N(uint64(n)/6+1), 10)
			key = strconv.AppendUint(append(key, "\x00https://schema.example/property/"...), random.Uint64N(60), 36)
			if !yield(strconv.AppendUint(append(key, 0), random.Uint64(), 36)) {
				return
			}
		}
	}
}

// writeTable makes the table, and puts a cell for each key.
func writeTable(ctx context.Context, store *table.Store, keys iter.Seq[[]byte], put func(*table.Mutations, []byte)) error {
	if err := store.CreateTable(ctx, benchTable); err != nil {
		return err
	}
	w := store.NewWriter()
	defer w.Close()
	m := table.NewMutations("t", table.BatchSize)
	for key := range keys {
		if put(m, key); m.Size() > table.BatchSize-1024 {
			if err := w.Write(ctx, m); err != nil {
				return err
			}
			m = table.NewMutations("t", table.BatchSize)
		}
	}
	return cmp.Or(w.Write(ctx, m), w.Flush(ctx))
}

func fillTable(ctx context.Context, store *table.Store, args []string) error {
	return writeTable(ctx, store, tableKeys(args[0]), func(m *table.Mutations, key []byte) { m.Put(key, "f", nil, 1, nil) })
}

func fillWideRow(ctx context.Context, store *table.Store, args []string) error {
	row := []byte("wide")
	return writeTable(ctx, store, tableKeys(args[0]), func(m *table.Mutations, key []byte) { m.Put(row, "f", key, 1, row) })
}

func fillPebble(args []string) error {
	db, err := pebble.Open(args[0], &pebble.Options{MemTableSize: 64 << 20})
	if err != nil {
		return err
	}
	b := db.NewBatch()
	for key := range tableKeys(args[1]) {
		if err := b.Set(key, nil, nil); err != nil {
			return err
		}
		if b.Len() > table.BatchSize {
			if err := b.Commit(pebble.NoSync); err != nil {
				return err
			}
			b.Reset()
		}
	}
	return errors.Join(b.Commit(pebble.Sync), db.Close())
}

func getTableRow(ctx context.Context, store *table.Store, _ []string) error {
	for b, err := range store.Scan(ctx, "t", table.Query{Ranges: []table.Range{table.Prefix([]byte("https://data.example/id/5\x00"))}}) {
		if err != nil {
			return err
		}
		measureTableBatch(b)
	}
	return nil
}

// tableBytes sums what a child has read. Prism's workers are in its process.
var tableBytes atomic.Int64

func measureTableBatch(b *table.Batch) { tableBytes.Add(int64(b.Bytes())) }
func measureTableRow(row table.Row)    { tableBytes.Add(int64(len(row.Key))) }

func measureTableBatches(batches iter.Seq2[*table.Batch, error]) error {
	for b, err := range batches {
		if err != nil {
			return err
		}
		measureTableBatch(b)
		b.Release()
	}
	fmt.Println(tableBytes.Load())
	return nil
}

func pageWideRow(ctx context.Context, store *table.Store, _ []string) error {
	return measureTableBatches(store.Page(ctx, "t", []byte("wide"), table.Column{Family: "f"}, table.TimeRange{}, 1000))
}

func scanTable(ctx context.Context, store *table.Store, _ []string) error {
	return measureTableBatches(store.Scan(ctx, "t", table.Query{}))
}

func readTable(ctx context.Context, store *table.Store, args []string) error {
	p, s := beam.NewPipelineWithRoot()
	read, measure := table.ReadBatches, any(measureTableBatch)
	if args[0] == "rows" {
		read, measure = table.Read, measureTableRow
	}
	col, err := read(s, store.URL(), "t", table.ReadOptions{})
	if err != nil {
		return err
	}
	beam.ParDo0(s, measure, col)
	err = runPipeline("direct", p)
	fmt.Println(tableBytes.Load())
	return err
}

func copyTableRows(ctx context.Context, store *table.Store, args []string) error {
	dest, err := table.Open(ctx, args[0])
	if err != nil {
		return err
	}
	defer dest.Close()
	p, s := beam.NewPipelineWithRoot()
	rows, err := table.Read(s, store.URL(), "t", table.ReadOptions{})
	if err := errors.Join(err, dest.CreateTable(ctx, benchTable), table.Write(s, dest.URL(), "t", rows, table.WriteOptions{})); err != nil {
		return err
	}
	return runPipeline("direct", p)
}
