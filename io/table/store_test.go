package table_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/tabletest"
)

// plain is a table with one family that keeps everything.
var plain = table.Schema{Name: "t", Families: []table.Family{{Name: "f"}}}

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func same[T any](t testing.TB, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%.3000s", what, diff)
	}
}

// fails checks an error's kind, if one is given, and its text.
func fails(t testing.TB, err, kind error, text string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one of kind %v with %q", err, kind, text)
	}
}

func create(t testing.TB, url string, schema table.Schema) *table.Store {
	t.Helper()
	store := tabletest.Open(t, url)
	must(t, store.CreateTable(t.Context(), schema))
	return store
}

func rowKey(i int) []byte { return fmt.Appendf(nil, "row%07d", i) }

// fill writes n rows to the plain table, out of order, and returns them in order.
func fill(t testing.TB, store *table.Store, n, valueSize int) []table.Row {
	t.Helper()
	rows, m := make([]table.Row, n), &table.Mutations{Table: "t"}
	for i := range n {
		i = i * 7919 % n
		value := bytes.Repeat([]byte{byte('a' + i%26)}, valueSize)
		rows[i] = table.Row{Key: rowKey(i), Cells: []table.Cell{{Family: "f", Qualifier: []byte("a"), Timestamp: 1, Value: value}, {Family: "f", Qualifier: []byte("b"), Timestamp: 2, Value: []byte("x")}}}
		for _, c := range rows[i].Cells {
			m.Put(rows[i].Key, c.Family, c.Qualifier, c.Timestamp, c.Value)
		}
	}
	w := store.NewWriter()
	must(t, w.Write(t.Context(), m), w.Flush(t.Context()), w.Close())
	return rows
}

func sameRows(t testing.TB, want, got []table.Row) {
	t.Helper()
	if w, g := linesOf(want), linesOf(got); !slices.Equal(w, g) {
		t.Fatalf("got %d cells, want %d (-want +got):\n%.2000s", len(g), len(w), cmp.Diff(w, g))
	}
}

func TestTablesAndFamilies(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		ctx := t.Context()
		kept, brief := table.Family{Name: "kept"}, table.Family{Name: "brief", MaxVersions: 3, TTL: 36 * time.Hour}
		store := create(t, url, table.Schema{Name: "t", Families: []table.Family{kept, brief}})
		must(t, store.CreateTable(ctx, table.Schema{Name: "a.b-c"}, []byte("m"), nil, []byte("m")))
		fails(t, store.CreateTable(ctx, plain), table.ErrExists, "table t already exists")
		fails(t, store.CreateTable(ctx, table.Schema{Name: strings.Repeat("x", 51)}), table.ErrLimit, "1 to 50")
		fails(t, store.SetFamily(ctx, "t", table.Family{Name: "a+b"}), table.ErrLimit, "family name")
		_, err := store.Schema(ctx, "nope")
		fails(t, err, table.ErrNotFound, "(tables: a.b-c, t)")
		_, err = store.Get(ctx, "t", []byte("r"), table.Column{Family: "nope"})
		fails(t, err, table.ErrNotFound, "(families: brief, kept)")

		must(t, store.EnsureTable(ctx, table.Schema{Name: "t", Families: []table.Family{{Name: "brief"}, {Name: "f"}}}))
		m := &table.Mutations{Table: "t"}
		m.Put([]byte("r"), "f", nil, 1, []byte("old"))
		m.Put([]byte("r"), "kept", nil, 1, []byte("one"))
		m.Put([]byte("r"), "kept", nil, 2, []byte("two"))
		kept.MaxVersions = 1
		must(t, store.Apply(ctx, m), store.SetFamily(ctx, "t", kept), store.DeleteFamily(ctx, "t", "f"), store.EnsureTable(ctx, plain))
		schema, err := store.Schema(ctx, "t")
		must(t, err)
		same(t, "families", []table.Family{brief, {Name: "f"}, kept}, schema.Families)
		same(t, "cells", []string{`"r" kept:""@2="two"`}, linesOf(tabletest.Rows(t, store, "t", table.Query{})))

		must(t, store.DeleteTable(ctx, "t"))
		fails(t, store.Apply(ctx, m), table.ErrNotFound, `table "t"`)
		must(t, store.CreateTable(ctx, schema))
		same(t, "rows of a table made again", nil, tabletest.Rows(t, store, "t", table.Query{}))
	})
}

func TestLimits(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		store := create(t, url, plain)
		put := func(row, qualifier int, timestamp int64) error {
			m := &table.Mutations{Table: "t"}
			m.Put(make([]byte, row), "f", make([]byte, qualifier), timestamp, make([]byte, 5<<20))
			return store.Apply(t.Context(), m)
		}
		fails(t, put(0, 0, 0), table.ErrLimit, "row key of 0 bytes")
		fails(t, put(table.MaxRowKey+1, 0, 0), table.ErrLimit, "row key of 4097 bytes")
		fails(t, put(1, table.MaxQualifier+1, 0), table.ErrLimit, "qualifier")
		fails(t, put(1, 0, -1), table.ErrLimit, "timestamp -1")
		fails(t, put(1, 0, table.MaxTimestamp+1), table.ErrLimit, "timestamp")
		must(t, put(table.MaxRowKey, table.MaxQualifier, table.MaxTimestamp))
		row, err := store.Get(t.Context(), "t", make([]byte, table.MaxRowKey))
		if must(t, err); len(row.Cells) != 1 || len(row.Cells[0].Value) != 5<<20 {
			t.Errorf("the largest cell read back as %d cells", len(row.Cells))
		}
	})
}

func TestBadQueries(t *testing.T) {
	store := create(t, tabletest.Local(t), plain)
	for text, q := range map[string]table.Query{
		"missing closing )": {RowRegex: `\Qa`},
		"unexpected )":      {Columns: []table.Column{{Regexes: []string{"a)|(b"}}}},
		"negative":          {Columns: []table.Column{{Versions: -1}}},
		"between 0 and 1":   {Sample: 2},
		`family "g"`:        {Where: []table.Condition{{Family: "g"}}},
	} {
		var got error
		for _, err := range store.Scan(t.Context(), "t", q) {
			got = err
		}
		fails(t, got, nil, text)
	}
}

// More ranges and columns than Bigtable takes in one request and one filter.
func TestLargeQueries(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		store := create(t, url, plain)
		var q table.Query
		var want []table.Row
		for i, row := range fill(t, store, 200, 1) {
			if i%2 == 0 {
				q.Ranges = append(q.Ranges, table.Only(row.Key), table.Only(append(row.Key, make([]byte, 4000)...)))
				want = append(want, table.Row{Key: row.Key, Cells: row.Cells[:1]})
			}
		}
		q.Columns = []table.Column{{Family: "f", Qualifiers: table.Only([]byte("a"))}}
		for i := range 2000 {
			q.Columns = append(q.Columns, table.Column{Family: "f", Qualifiers: table.Only(rowKey(i)), Versions: 1})
		}
		sameRows(t, want, tabletest.Rows(t, store, "t", q))
	})
}

func TestSample(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		store := create(t, url, plain)
		fill(t, store, 2000, 1)
		rows := tabletest.Rows(t, store, "t", table.Query{Sample: 0.25})
		if n := len(rows); n < 300 || n > 700 || len(linesOf(rows)) != 2*n {
			t.Errorf("a quarter of 2000 rows is %d rows with %d cells", n, len(linesOf(rows)))
		}
	})
}

func TestWideRow(t *testing.T) {
	const cells = 30_000
	tabletest.Run(t, func(t *testing.T, url string) {
		store, m := create(t, url, plain), &table.Mutations{Table: "t"}
		row := []byte("wide")
		for i := range cells / 1000 {
			for version := range int64(1000) {
				m.Put(row, "f", rowKey(i), 1000-version, nil)
			}
		}
		must(t, store.Apply(t.Context(), m))
		whole, err := store.Get(t.Context(), "t", row)
		must(t, err)
		same(t, "cells in the row", cells, len(whole.Cells))
		var pages []table.Row
		for b, err := range store.Page(t.Context(), "t", row, table.Column{Family: "f"}, table.TimeRange{}, 4321) {
			must(t, err)
			pages = append(pages, b.Row(0))
		}
		sameRows(t, []table.Row{whole}, pages)
	})
}

func TestRacingIncrementsAndConditions(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		store, ctx := create(t, url, plain), t.Context()
		const racers = 16
		sums, winners := make([]int64, racers), make([]bool, racers)
		claim := func(c table.Condition, value string) bool {
			m := &table.Mutations{Table: "t"}
			m.Put([]byte("lock"), "f", nil, 1, []byte(value))
			c.Family = "f"
			won, err := store.ApplyIf(ctx, []byte("lock"), c, m)
			if err != nil {
				t.Error(err)
			}
			return won
		}
		var wg sync.WaitGroup
		for i := range racers {
			wg.Go(func() {
				var err error
				if sums[i], err = store.Increment(ctx, "t", []byte("n"), "f", nil, -2); err != nil {
					t.Error(err)
				}
				winners[i] = claim(table.Condition{Test: table.Absent}, fmt.Sprint(i))
			})
		}
		wg.Wait()
		slices.Sort(sums)
		for i, sum := range sums {
			same(t, "sum", int64(-2*(racers-i)), sum)
		}
		winner := slices.Index(winners, true)
		if winner < 0 || slices.Contains(winners[winner+1:], true) {
			t.Fatalf("winners: %v", winners)
		}
		same(t, "swaps", []bool{false, true, false, true}, []bool{
			claim(table.Condition{Test: table.Equals, Value: []byte("other")}, "x"),
			claim(table.Condition{Test: table.Equals, Value: fmt.Append(nil, winner)}, ""),
			claim(table.Condition{Test: table.NotEmpty}, "x"),
			claim(table.Condition{Test: table.Present}, "text"),
		})
		_, err := store.Increment(ctx, "t", []byte("lock"), "f", nil, 1)
		fails(t, err, nil, "incrementing in table t")
	})
}

func TestCancelledScan(t *testing.T) {
	tabletest.Run(t, func(t *testing.T, url string) {
		store := create(t, url, plain)
		fill(t, store, 10, 1)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		_, err := store.Get(ctx, "t", rowKey(1))
		fails(t, err, context.Canceled, "reading table t")
	})
}

func TestURLs(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err, os.Symlink(dir, dir+"/link"))
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	for url, want := range map[string]string{"": dir + "/.sheaf", "local:link/new": dir + "/new", "local:~/s": dir + "/s", "local:a/../b/": dir + "/b", "LOCAL://" + dir: dir} {
		got, err := table.Resolve(url)
		must(t, err)
		same(t, url, "local:"+want, got)
	}
	for url, text := range map[string]string{
		"mydir":                         "bigtable://PROJECT/INSTANCE or local:DIR",
		"local:":                        "local:DIR",
		"hbase://host":                  "is not of the form",
		"bigtable://project":            "the form is bigtable://PROJECT/INSTANCE",
		"bigtable://p/i/table":          "the form is",
		"bigtable://p/i?profile=x":      `unknown setting "profile"`,
		"bigtable://p/i?timeout=30":     "not a duration",
		"bigtable://p/i?write_rate=0.5": "not a positive number",
	} {
		_, err := table.Open(t.Context(), url)
		fails(t, err, nil, text)
	}
}
