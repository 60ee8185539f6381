package local

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/sheaf/sheaf/io/table"
)

var everything = table.Query{Ranges: []table.Range{{}}, Columns: []table.Column{{Family: "f"}}}

func schemaOf(name string) table.Schema {
	return table.Schema{Name: name, Families: []table.Family{{Name: "f", MaxVersions: 1}}}
}

func must(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// create opens a new store with the table "t".
func create(t *testing.T) *store {
	s, err := open(t.TempDir(), vfs.Default)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	must(t, s.CreateTable(t.Context(), schemaOf("t"), nil))
	return s
}

// contents returns the value of each row of a table with one cell a row.
func contents(t testing.TB, s *store, name string) map[string]string {
	t.Helper()
	values := map[string]string{}
	must(t, s.Scan(t.Context(), schemaOf(name), everything, func(b *table.Batch) bool {
		for row, c := range b.All() {
			values[string(row)] = string(c.Value)
		}
		return true
	}))
	return values
}

// noise returns puts, too many for the log, of values that do not compress.
func noise(name string, timestamp int64, want map[string]string) *table.Mutations {
	m, random, value := &table.Mutations{Table: name}, rand.NewChaCha8([32]byte{byte(timestamp)}), make([]byte, 200)
	for i := range 300 {
		_, _ = random.Read(value)
		m.Put(fmt.Append(nil, i), "f", nil, timestamp, value)
		want[fmt.Sprint(i)] = string(value)
	}
	return m
}

func TestRunSortsStably(t *testing.T) {
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 0))
		m, want := new(table.Mutations), map[string]string{}
		stem, alphabet := bytes.Repeat([]byte("k"), 1+random.IntN(40)), []int{2, 3, 256}[seed%3]
		for i := range 1 + random.IntN(3000) {
			row := slices.Clone(stem[random.IntN(2)*random.IntN(len(stem)):])
			for range random.IntN(12) {
				row = append(row, byte(random.IntN(alphabet)))
			}
			timestamp := int64(random.IntN(2))
			m.Put(row, "f", nil, timestamp, fmt.Append(nil, i))
			want[string(appendTime(tableID(1).appendColumn(nil, row, "f", nil), timestamp))] = fmt.Sprint(i)
		}
		var r run
		r.fill(1, &backlog{batches: []*table.Mutations{m}})
		keys := slices.Sorted(maps.Keys(want))
		must(t, r.drain(func(key, value []byte) error {
			if len(keys) == 0 || string(key) != keys[0] || string(value) != want[keys[0]] {
				return fmt.Errorf("seed %d: %q=%s is out of place", seed, key, value)
			}
			keys = keys[1:]
			return nil
		}))
		if len(keys) > 0 {
			t.Fatalf("seed %d: %d keys are missing", seed, len(keys))
		}
	}
}

func TestWriterKeepsOrderAcrossFilesAndLog(t *testing.T) {
	s, ctx, want := create(t), t.Context(), map[string]string{}
	w := s.NewWriter().(*writer)
	small := func(change func(*table.Mutations)) *table.Mutations {
		m := &table.Mutations{Table: "t"}
		change(m)
		return m
	}
	must(t, w.Write(ctx, noise("t", 1, want)), w.dispatch(ctx, "t"))
	must(t, w.Write(ctx, small(func(m *table.Mutations) { m.Put([]byte("1"), "f", nil, 1, []byte("later")) })))
	if got := contents(t, s, "t"); len(got) > 0 {
		t.Errorf("%d rows are visible before the commit", len(got))
	}
	must(t, w.Write(ctx, small(func(m *table.Mutations) { m.DeleteRow([]byte("2")); m.DeleteRow([]byte("3")) })))
	must(t, w.Write(ctx, small(func(m *table.Mutations) { m.Put([]byte("3"), "f", nil, 0, []byte("again")) })))
	must(t, w.Flush(ctx))
	want["1"], want["3"] = "later", "again"
	delete(want, "2")

	must(t, w.Write(ctx, noise("t", 2, map[string]string{})), w.dispatch(ctx, "t"), w.Close())
	if got := contents(t, s, "t"); !maps.Equal(want, got) {
		t.Errorf("got %d rows, with 1=%.9q and 3=%.9q", len(got), got["1"], got["3"])
	}
	if left, _ := os.ReadDir(filepath.Join(s.dir, stagingDir)); len(left) > 0 {
		t.Errorf("an abandoned write left %v", left)
	}
}

func TestReloadingDoesNotGrowATable(t *testing.T) {
	s, ctx, want := create(t), t.Context(), map[string]string{}
	for timestamp := range int64(10) {
		w := s.NewWriter()
		must(t, w.Write(ctx, noise("t", timestamp, want)), w.Flush(ctx), w.Close())
		info, _ := s.table("t")
		if size, err := s.footprint(info); err != nil || size.Bytes > 3*300*230 {
			t.Fatalf("after load %d the table takes %+v (%v)", timestamp, size, err)
		}
		if !maps.Equal(want, contents(t, s, "t")) {
			t.Fatalf("load %d did not replace the one before", timestamp)
		}
	}
}

func TestManySmallCommandsLeaveFewFiles(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	for i := range 80 {
		s, err := open(dir, vfs.Default)
		must(t, err)
		for _, name := range []string{"a", "b"} {
			if i == 0 {
				must(t, s.CreateTable(ctx, schemaOf(name), nil))
			}
			m := &table.Mutations{Table: name}
			m.Put(fmt.Append(nil, i), "f", nil, 0, nil)
			must(t, s.Apply(ctx, m))
			if rows := len(contents(t, s, name)); rows != i+1 {
				t.Fatalf("%d rows after %d commands", rows, i+1)
			}
		}
		must(t, s.Close())
	}
	if files, _ := filepath.Glob(filepath.Join(dir, cellsDir, "*")); len(files) > 80 {
		t.Errorf("%d files", len(files))
	}
}

func TestRefusedFolders(t *testing.T) {
	for text, files := range map[string]map[string]string{
		"format version 2, and this release reads up to 1": {catalogFile: `{"format": 2, "tables": []}`},
		"is damaged":           {catalogFile: `{"format": 1`},
		"is not a local store": {"staging/mine.txt": "precious"},
		"has cells but no":     {"cells/000004.sst": "orphan"},
		"has lost its cells":   {catalogFile: `{"format": 1, "last_id": 1, "tables": {"t": {"id": 1}}}`},
	} {
		dir := t.TempDir()
		for name, content := range files {
			path := filepath.Join(dir, name)
			must(t, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666))
		}
		if _, err := open(dir, vfs.Default); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want %q", err, text)
		}
	}
}

// testdata/v1 was written by the first release, and must stay as it is.
func TestFormatVersion1Opens(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	s, err := open(dir, vfs.Default)
	must(t, err)
	want := map[string]string{"in a file\x00\xff": "one", "in the log": "two"}
	if got := contents(t, s, "t"); !maps.Equal(want, got) {
		t.Errorf("got %q", got)
	}
	if schema, err := s.Schema(t.Context(), "t"); err != nil || !slices.Equal(schema.Families, schemaOf("t").Families) {
		t.Errorf("got %v (%v)", schema, err)
	}
	must(t, s.Close())
}

func TestDamagedFileIsAnError(t *testing.T) {
	s, ctx := create(t), t.Context()
	w, m := s.NewWriter(), noise("t", 1, map[string]string{})
	m.Put([]byte("5"), "f", nil, 1, bytes.Repeat([]byte("large"), 1<<20))
	m.Put([]byte("0"), "f", nil, 1, bytes.Repeat([]byte("large"), 1<<20))
	must(t, w.Write(ctx, m), w.Flush(ctx), w.Close())
	files, _ := filepath.Glob(filepath.Join(s.dir, cellsDir, "*.sst"))
	f, err := os.OpenFile(files[0], os.O_WRONLY, 0)
	must(t, err)
	info, err := f.Stat()
	must(t, err)
	_, err = f.WriteAt([]byte("damage"), info.Size()/3) // in a block that ingesting did not cache
	must(t, err, f.Close())
	if err := s.Scan(ctx, schemaOf("t"), everything, func(*table.Batch) bool { return true }); err == nil || !strings.Contains(err.Error(), "checksum") {
		t.Errorf("got %v", err)
	}
}
