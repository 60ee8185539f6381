package accumulo_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/internal/testkit/outside"
	"github.com/sheaf/sheaf/io/files/accumulo"
	"github.com/sheaf/sheaf/runners"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func read(t *testing.T, runner string, opts accumulo.ReadOptions, patterns ...string) ([]accumulo.Cell, runners.Result) {
	t.Helper()
	table, err := accumulo.Open(t.Context(), patterns...)
	if err != nil {
		t.Fatal(err)
	}
	var got func() []accumulo.Cell
	result := testkit.Run(t, runner, func(s beam.Scope) error {
		cells, err := accumulo.Read(s, table, opts)
		if err == nil {
			got = testkit.Collect[accumulo.Cell](s, cells)
		}
		return err
	})
	return slices.SortedFunc(slices.Values(got()), func(a, b accumulo.Cell) int {
		return bytes.Compare(slices.Concat(a.Row, a.Family), slices.Concat(b.Row, b.Family))
	}), result
}

func TestEveryIndexVersion(t *testing.T) {
	dir := outside.Shared(t, "samples/rfile")
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for pattern, superseded := range map[string]int64{"ver_3.rf": 0, "ver_4.rf": 0, "ver_6.rf": 0, "ver_7.rf": 0, "ver_*.rf": 12_000} {
			cells, result := read(t, runner, accumulo.ReadOptions{SplitSize: 5000}, filepath.Join(dir, pattern))
			if len(cells) != 4000 || result.Counter(accumulo.CounterCellsRead) != 4000 || result.Counter(accumulo.CounterCellsSuperseded) != superseded {
				t.Fatalf("%s: %d cells, counters %v", pattern, len(cells), result.Counters)
			}
			for i, c := range cells {
				got := fmt.Sprintf("%s %s %d %s", c.Row, c.Family, c.Timestamp, c.Value)
				if want := fmt.Sprintf("r_%06d cf_%06d %d %[1]d", i/4, i%4+1, 1000-i/4); got != want {
					t.Fatalf("%s: got %q, want %q", pattern, got, want)
				}
			}
		}
	})
}

func TestExport(t *testing.T) {
	dir := outside.Shared(t, "samples/rfile/export")
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		cells, result := read(t, runner, accumulo.ReadOptions{NoCounters: true}, dir)
		var got, want []string
		for i, c := range cells {
			got, want = append(got, fmt.Sprintf("%s %s:%s %s", c.Row, c.Family, c.Qualifier, c.Value)), append(want, fmt.Sprintf("%d cf:cq %[1]d", i+1))
		}
		if diff := cmp.Diff(want, got); diff != "" || len(got) != 7 || len(result.Counters) > 0 {
			t.Errorf("%d cells, counters %v: %s", len(got), result.Counters, diff)
		}
	})
}

func TestExportWithAFileMissing(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(outside.Shared(t, "samples/rfile/export"))); err != nil {
		t.Fatal(err)
	}
	if table, err := accumulo.Open(t.Context(), dir); table.Name != "tableA" {
		t.Errorf("the table is %q, %v", table.Name, err)
	}
	if err := os.Remove(filepath.Join(dir, "A0000009.rf")); err != nil {
		t.Fatal(err)
	}
	if _, err := accumulo.Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), `"A0000009.rf" is not in this folder`) {
		t.Error(err)
	}
}
