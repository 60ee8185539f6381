package table_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

func init() { travel.Register[twiceFn]() }

func onAll(t *testing.T, test func(t *testing.T, url, runner string)) {
	tabletest.Run(t, func(t *testing.T, url string) {
		testkit.OnRunners(t, func(t *testing.T, runner string) { test(t, url, runner) })
	})
}

func TestRead(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		rows := fill(t, create(t, url, plain), 3000, 2000)
		some := table.Query{Ranges: []table.Range{{Start: rowKey(2500)}, {Start: rowKey(10), End: rowKey(700)}}}
		testkit.OnRunners(t, func(t *testing.T, runner string) {
			for _, c := range []struct {
				opts table.ReadOptions
				want []table.Row
			}{
				{table.ReadOptions{}, rows},
				{table.ReadOptions{Query: some, SplitSize: 1}, slices.Concat(rows[10:700], rows[2500:])},
				{table.ReadOptions{Query: table.Query{Ranges: []table.Range{{Start: rowKey(2), End: rowKey(1)}}}}, nil},
			} {
				var collected func() []table.Row
				result := testkit.Run(t, runner, func(s beam.Scope) error {
					col, err := table.Read(s, url, "t", c.opts)
					collected = testkit.Collect[table.Row](s, col)
					return err
				})
				got := collected()
				if runner != "direct" {
					slices.SortFunc(got, func(a, b table.Row) int { return bytes.Compare(a.Key, b.Key) })
				}
				sameRows(t, c.want, got)
				same(t, "ROWS_READ", int64(len(c.want)), result.Counter("ROWS_READ"))
			}
		})
	})
}

func TestWrite(t *testing.T) {
	rows := []table.Row{
		{Key: []byte("\x00\xff"), Cells: []table.Cell{{Family: "f", Qualifier: nil, Timestamp: 2, Value: []byte("new")}, {Family: "f", Qualifier: nil, Timestamp: 1, Value: nil}}},
		{Key: []byte("b"), Cells: []table.Cell{{Family: "f", Qualifier: []byte("\xfe"), Timestamp: 0, Value: []byte("v")}}},
	}
	onAll(t, func(t *testing.T, url, runner string) {
		store := create(t, url, table.Schema{Name: runner, Families: plain.Families})
		write := func(rows ...table.Row) func(beam.Scope) error {
			return func(s beam.Scope) error {
				return table.Write(s, url, runner, beam.CreateList(s, rows), table.WriteOptions{})
			}
		}
		same(t, "CELLS_WRITTEN", 3, testkit.Run(t, runner, write(rows...)).Counter("CELLS_WRITTEN"))
		sameRows(t, rows, tabletest.Rows(t, store, runner, table.Query{}))

		_, err := testkit.Try(t, runner, write(table.Row{Key: []byte("r"), Cells: []table.Cell{{Family: "g"}}}))
		fails(t, err, table.ErrNotFound, `family "g"`)
		_, err = testkit.Try(t, runner, write(table.Row{Key: []byte("r"), Cells: []table.Cell{{Family: "f", Timestamp: -5}}}))
		fails(t, err, table.ErrLimit, `row "r": timestamp -5`)
	})
}

// twiceFn replaces each row of another table, twice, as a retried bundle would.
type twiceFn struct{ Table string }

func (fn *twiceFn) ProcessElement(b *table.Batch, emit func(*table.Mutations)) {
	m := &table.Mutations{Table: fn.Table}
	for r := range b.Len() {
		m.DeleteRow(b.Key(r))
		for _, c := range b.Row(r).Cells {
			m.Put(b.Key(r), c.Family, c.Qualifier, c.Timestamp, c.Value)
		}
	}
	emit(m)
	emit(m)
}

func TestWriteIsSafeToRetry(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		store := create(t, url, plain)
		rows := fill(t, store, 2000, 1000)
		testkit.OnRunners(t, func(t *testing.T, runner string) {
			must(t, store.CreateTable(t.Context(), table.Schema{Name: runner, Families: plain.Families}))
			for want, q := range map[int64]table.Query{2 * 3 * 2000: {}, 0: {RowRegex: "none"}} {
				var count func() []int64
				testkit.Run(t, runner, func(s beam.Scope) error {
					batches, readErr := table.ReadBatches(s, url, "t", table.ReadOptions{Query: q})
					col, err := table.WriteAndCount(s, url, beam.ParDo(s, &twiceFn{runner}, batches), table.WriteOptions{})
					count = testkit.Collect[int64](s, col)
					return errors.Join(readErr, err)
				})
				same(t, "count", []int64{want}, count())
			}
			sameRows(t, rows, tabletest.Rows(t, store, runner, table.Query{}))
		})
	})
}

func TestMistakesFailTheBuild(t *testing.T) {
	url := tabletest.Local(t)
	create(t, url, plain)
	_, s := beam.NewPipelineWithRoot()
	_, err := table.Read(s, url, "u", table.ReadOptions{})
	fails(t, err, table.ErrNotFound, "(tables: t)")
	_, err = table.Read(s, url, "t", table.ReadOptions{Query: table.Query{Columns: []table.Column{{Family: "g"}}}})
	fails(t, err, table.ErrNotFound, "(families: f)")
	fails(t, table.Write(s, url, "u", beam.CreateList(s, []table.Row{}), table.WriteOptions{}), table.ErrNotFound, "(tables: t)")
	fails(t, table.WriteBatches(s, url, beam.Create(s, "text"), table.WriteOptions{}), nil, "PCollection of string")
}
