package hbase_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/internal/testkit/hbasetest"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/io/table/hbase"
	"github.com/sheaf/sheaf/io/table/tabletest"
	"github.com/sheaf/sheaf/runners"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type record = []hbasetest.Cell

func cell(kind hbasetest.Kind, row, column string, timestamp int64) hbasetest.Cell {
	family, qualifier, _ := strings.Cut(column, ":")
	return hbasetest.Cell{Row: []byte(row), Family: []byte(family), Qualifier: []byte(qualifier), Timestamp: timestamp, Kind: kind, Value: []byte("v")}
}

func put(row, column string, timestamp int64) hbasetest.Cell {
	return cell(hbasetest.Put, row, column, timestamp)
}

func load(t *testing.T, runner, url string, rejects *files.Rejects, records ...record) (runners.Result, error) {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "part-m-00000"))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(hbasetest.Write(file, slices.Values(records)), file.Close()); err != nil {
		t.Fatal(err)
	}
	return testkit.Try(t, runner, func(s beam.Scope) error {
		inputs, err := files.Match(t.Context(), file.Name())
		if err == nil {
			_, err = hbase.Import(s, url, []hbase.Export{{Table: "t", Files: inputs}}, files.ReadOptions{Rejects: rejects})
		}
		return err
	})
}

func expect(t *testing.T, url string, want ...string) {
	t.Helper()
	var got []string
	for _, row := range tabletest.Rows(t, tabletest.Open(t, url), "t", table.Query{}) {
		for _, c := range row.Cells {
			got = append(got, fmt.Sprintf("%s %s:%s %d", row.Key, c.Family, c.Qualifier, c.Timestamp))
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestImport(t *testing.T) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		tabletest.Run(t, func(t *testing.T, url string) {
			if _, err := load(t, runner, url, nil, record{cell(hbasetest.DeleteFamily, "a", "h", 1)}); err != nil {
				t.Fatal(err)
			}
			expect(t, url)

			result, err := load(t, runner, url, nil,
				record{put("a", "f:x", 9), cell(hbasetest.DeleteColumn, "a", "f:x", 5), put("a", "f:x", 5), put("a", "g:", 0)},
				// One row in two records, as with hbase.export.scanner.batch.
				record{cell(hbasetest.DeleteFamily, "b", "f", 3), put("b", "f:x", 4)},
				record{put("b", "f:y", 3), put("b", "g:y", 3)})
			if err != nil {
				t.Fatal(err)
			}
			expect(t, url, "a f:x 9", "a g: 0", "b f:x 4", "b g:y 3")
			for name, want := range map[string]int64{hbase.CounterRecordsRead: 3, hbase.CounterCellsRead: 6, hbase.CounterDeleteMarkers: 2, hbase.CounterCellsDeleted: 2, "CELLS_WRITTEN": 4} {
				if got := result.Counter(name); got != want {
					t.Errorf("%s is %d, want %d", name, got, want)
				}
			}

			// A later, incremental export deletes what the first one loaded.
			if _, err := load(t, runner, url, nil, record{cell(hbasetest.DeleteFamilyVersion, "a", "f", 9)}, record{cell(hbasetest.DeleteFamily, "b", "g", math.MaxInt64)}); err != nil {
				t.Fatal(err)
			}
			expect(t, url, "a g: 0", "b f:x 4")
		})
	})
}

func TestCellsThatNoStoreHolds(t *testing.T) {
	tagged := put("r", "f:q", 1)
	tagged.Tags = []byte{1}
	bad := map[string]hbasetest.Cell{
		"column f:q: timestamp 9223372036854775807": put("r", "f:q", math.MaxInt64),
		"timestamp -1": put("r", "f:q", -1), `family name "a+b"`: put("r", "a+b:q", 1), "tags": tagged,
	}
	tabletest.Run(t, func(t *testing.T, url string) {
		all := record{put("r", "f:good", 1)}
		for want, c := range bad {
			if _, err := load(t, "direct", url, nil, record{c}); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "part-m-00000: row r,") {
				t.Errorf("got %v, want %q", err, want)
			}
			all = append(all, c)
		}
		if result, err := load(t, "direct", url, new(files.Rejects), all); err != nil || int(result.Counter("BAD_RECORDS")) != len(bad) {
			t.Errorf("skipping: %v, %v", result.Counters, err)
		}
		expect(t, url, "r f:good 1")
	})
}
