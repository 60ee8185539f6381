package transforms_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/io/kiji/layout"
	"github.com/sheaf/sheaf/io/table/tabletest"
	"github.com/sheaf/sheaf/runners"
	"github.com/sheaf/sheaf/transforms"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const householdsLayout = `{
  name: "households", version: "layout-1.3",
  keys_format: {encoding: "FORMATTED", components: [{name: "id", type: "STRING"}]},
  locality_groups: [{
    name: "default", in_memory: false, max_versions: 3, ttl_seconds: 2147483647, compression_type: "NONE",
    families: [
      {name: "info", columns: [{name: "zip_code", column_schema: {type: "INLINE", value: '["null","int"]'}}]},
      {name: "members", map_schema: {type: "INLINE", value: '"string"'}}]}]}`

const zipsLayout = `{
  name: "zips", version: "layout-1.3",
  keys_format: {encoding: "FORMATTED", components: [{name: "zip", type: "INTEGER"}]},
  locality_groups: [{
    name: "default", in_memory: false, max_versions: 3, ttl_seconds: 2147483647, compression_type: "NONE",
    families: [
      {name: "info", columns: [
        {name: "people", column_schema: {type: "INLINE", value: '"long"'}},
        {name: "town", column_schema: {type: "INLINE", value: '"string"'}}]}]}]}`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func createTable(t testing.TB, storeURL, layoutText string, puts ...kiji.Put) *kiji.Table {
	t.Helper()
	desc := must(layout.Parse("layout", []byte(layoutText)))
	table := must(kiji.Create(t.Context(), storeURL, "default/"+desc.Name, desc))
	t.Cleanup(func() { _ = table.Close() })
	if err := table.Put(t.Context(), puts...); err != nil {
		t.Fatal(err)
	}
	return table
}

// A census is a table of households, and what is known of it without sheaf.
type census struct {
	*kiji.Table
	rows, noZip int64
	people      map[int32]int64
}

func newCensus(t testing.TB, storeURL string, rows int) census {
	c, random := census{rows: int64(rows), people: map[int32]int64{}}, rand.New(rand.NewPCG(1, 2))
	var puts []kiji.Put
	for i := range rows {
		id, zip, size := []any{fmt.Sprint("h", i)}, random.Int32N(60)*2000-9000, 1+random.IntN(4)
		switch i % 20 {
		case 7:
			c.noZip++
		case 8:
			c.noZip++
			puts = append(puts, kiji.Put{ID: id, Column: "info:zip_code"})
		default:
			c.people[zip] += int64(size)
			puts = append(puts, kiji.Put{ID: id, Column: "info:zip_code", Value: zip})
		}
		for m := range size {
			puts = append(puts, kiji.Put{ID: id, Column: fmt.Sprint("members:m", m), Value: "adult"})
		}
	}
	c.Table = createTable(t, storeURL, householdsLayout, puts...)
	return c
}

// threeHouseholds has 3 people in 94110 and 1 in 2134.
func threeHouseholds(t testing.TB) *kiji.Table {
	put := func(id, column string, value any) kiji.Put {
		return kiji.Put{ID: []any{id}, Column: column, Value: value}
	}
	return createTable(t, tabletest.Local(t), householdsLayout,
		put("h1", "info:zip_code", 94110), put("h1", "members:ann", "adult"), put("h1", "members:bo", "child"),
		put("h2", "info:zip_code", 2134), put("h2", "members:cy", "adult"),
		put("h3", "info:zip_code", 94110), put("h3", "members:di", "adult"))
}

// gather runs a job and returns its pairs.
func gather[K, V any](t *testing.T, runner string, table *kiji.Table, g transforms.AnyGatherer, opts transforms.GatherOptions) ([]testkit.KV[K, V], runners.Result) {
	t.Helper()
	var pairs func() []testkit.KV[K, V]
	result := testkit.Run(t, runner, func(s beam.Scope) error {
		col, err := transforms.Gather(s, table, g, opts)
		if err == nil {
			pairs = testkit.CollectKV[K, V](s, col)
		}
		return err
	})
	return pairs(), result
}

func gatherTo(t *testing.T, runner string, table *kiji.Table, g transforms.AnyGatherer, to transforms.Output, opts transforms.GatherOptions) (runners.Result, error) {
	t.Helper()
	return testkit.Try(t, runner, func(s beam.Scope) error { return transforms.GatherTo(s, table, g, to, opts) })
}

func asMap[K comparable, V any](t *testing.T, pairs []testkit.KV[K, V]) map[K]V {
	t.Helper()
	m := map[K]V{}
	for _, pair := range pairs {
		if _, repeated := m[pair.Key]; repeated {
			t.Errorf("the key %v is repeated", pair.Key)
		}
		m[pair.Key] = pair.Value
	}
	return m
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}
