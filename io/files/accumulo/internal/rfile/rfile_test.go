package rfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testkit/outside"
	"github.com/sheaf/sheaf/internal/testkit/rfiletest"
	"github.com/sheaf/sheaf/io/files/accumulo/internal/rfile"
)

func show(c rfile.Cell) string {
	return fmt.Sprintf("%s %s:%s [%s] %d %s", c.Row, c.Family, c.Qualifier, c.Visibility, c.Timestamp, c.Value)
}

func scan(tablet rfile.Tablet, contents map[string][]byte, size int64) (cells []string, _ error) {
	var indexes []*rfile.Index
	for _, file := range tablet.Files {
		index, err := rfile.ReadIndex(bytes.NewReader(contents[file.Path]), int64(len(contents[file.Path])))
		if err != nil {
			return nil, err
		}
		indexes = append(indexes, index)
	}
	for _, piece := range rfile.Plan(tablet, indexes, size) {
		var sources []io.ReaderAt
		for _, run := range piece.Runs {
			sources = append(sources, bytes.NewReader(contents[run.File.Path]))
		}
		if _, err := piece.Read(sources, func(c rfile.Cell) error { cells = append(cells, show(c)); return nil }); err != nil {
			return nil, err
		}
	}
	return cells, nil
}

func scanFile(file []byte, size int64) ([]string, error) {
	return scan(rfile.Tablet{Files: []rfile.File{{Path: "a.rf"}}}, map[string][]byte{"a.rf": file}, size)
}

func readExport(metadata []byte) (*rfile.Export, error) {
	return rfile.ReadExport(bytes.NewReader(metadata), int64(len(metadata)))
}

func entry(row, visibility string, timestamp int64, value string) rfiletest.Entry {
	return rfiletest.Entry{Row: []byte(row), Visibility: []byte(visibility), Timestamp: timestamp, Value: []byte(value), Deleted: value == ""}
}

// Tablets share files, as they do after a split. A model sorts and resolves the entries.
func TestRandomTables(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for range 60 {
		contents, entries := map[string][]byte{}, map[string][]rfiletest.Entry{}
		for f := range 1 + random.IntN(5) {
			name, low := fmt.Sprintf("F%07d.rf", f), random.IntN(50)
			for range random.IntN(150) {
				e := entry(fmt.Sprint(low+random.IntN(50)), []string{"", "a"}[random.IntN(2)], random.Int64N(4), "")
				if e.Deleted = random.IntN(6) == 0; !e.Deleted {
					e.Value = fmt.Append(nil, "v", e.Timestamp)
				}
				entries[name] = append(entries[name], e)
			}
			contents[name] = rfiletest.File(entries[name]...)
		}
		var tablets []rfiletest.Tablet
		var live []rfiletest.Entry
		ends := []string{"", "25", "5", "71", "~"}
		for i := range len(ends) - 1 {
			var tablet rfiletest.Tablet
			if i > 0 {
				tablet.After = []byte(ends[i])
			}
			if i+2 < len(ends) {
				tablet.Through = []byte(ends[i+1])
			}
			for f := range len(contents) {
				if name := fmt.Sprintf("F%07d.rf", f); random.IntN(4) > 0 {
					tablet.Files = append(tablet.Files, name)
					live = append(live, slices.DeleteFunc(slices.Clone(entries[name]), func(e rfiletest.Entry) bool {
						return string(e.Row) <= ends[i] || string(e.Row) > ends[i+1]
					})...)
				}
			}
			tablets = append(tablets, tablet)
		}
		slices.SortFunc(live, rfiletest.Compare)
		var want, got []string
		for _, e := range slices.CompactFunc(live, func(a, b rfiletest.Entry) bool {
			return bytes.Equal(a.Row, b.Row) && bytes.Equal(a.Visibility, b.Visibility)
		}) {
			if !e.Deleted {
				want = append(want, show(rfile.Cell{Row: e.Row, Visibility: e.Visibility, Timestamp: e.Timestamp, Value: e.Value}))
			}
		}
		export, err := readExport(rfiletest.Metadata("t", tablets))
		if err != nil {
			t.Fatal(err)
		}
		for _, tablet := range export.Tablets {
			cells, err := scan(tablet, contents, 1+random.Int64N(300))
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, cells...)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestBulkTimeAndDefaultVisibility(t *testing.T) {
	contents := map[string][]byte{
		"F1.rf": rfiletest.File(entry("a", "", 50, "old"), entry("b", "x", 50, "")),
		"I2.rf": rfiletest.File(entry("a", "", 1, "new"), entry("b", "x", 1, "back")),
	}
	tablet := rfiletest.Tablet{Files: []string{"F1.rf", "I2.rf"}, Times: map[string]int64{"I2.rf": 60}}
	export, err := readExport(rfiletest.Metadata("t", []rfiletest.Tablet{tablet}, "table.security.scan.visibility.default=staff"))
	if err != nil {
		t.Fatal(err)
	}
	got, err := scan(export.Tablets[0], contents, 100)
	if diff := cmp.Diff([]string{"a : [staff] 60 new", "b : [x] 60 back"}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestExportRefusals(t *testing.T) {
	first := rfiletest.Tablet{Through: []byte("m")}
	gap := rfiletest.Tablet{After: []byte("n")}
	for _, c := range []struct {
		want     string
		metadata []byte
	}{
		{"iterator age", rfiletest.Metadata("t", []rfiletest.Tablet{{}}, "table.iterator.scan.age=10,example.AgeOffFilter")},
		{"whole table", rfiletest.Metadata("t", []rfiletest.Tablet{first})},
		{"whole table", rfiletest.Metadata("t", []rfiletest.Tablet{first, gap})},
		{"not an RFile", rfiletest.Metadata("t", []rfiletest.Tablet{{Files: []string{"map_1"}}})},
	} {
		if _, err := readExport(c.metadata); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	file, err := os.ReadFile(outside.Shared(t, "samples/rfile/export/A0000008.rf"))
	if err != nil {
		t.Fatal(err)
	}
	for size := range len(file) {
		if cells, err := scanFile(file[:size], 100); err == nil {
			t.Fatalf("cut at %d: got %q", size, cells)
		}
	}
	if _, err := scanFile(bytes.Replace(file, []byte("U+1F47B"), []byte("AES-GCM"), 1), 100); err == nil || !strings.Contains(err.Error(), "encrypted") {
		t.Errorf("an encrypted file: %v", err)
	}
	file[30] ^= 1
	if _, err := scanFile(file, 100); !errors.Is(err, rfile.ErrCorrupt) {
		t.Errorf("a flipped bit: %v", err)
	}
}

func FuzzRFile(f *testing.F) {
	var entries []rfiletest.Entry
	for i := range 9 {
		entries = append(entries, entry(fmt.Sprint("row", i/2), "a", int64(i), strings.Repeat("v", i%3)))
	}
	f.Add(rfiletest.File(entries...))
	f.Add(rfiletest.File())
	f.Add(rfiletest.Metadata("t", []rfiletest.Tablet{{Files: []string{"a.rf"}}}))
	f.Fuzz(func(t *testing.T, file []byte) {
		_, _ = readExport(file)
		whole, err := scanFile(file, 1<<30)
		if pieces, _ := scanFile(file, 1); err == nil && len(pieces) > len(whole) {
			t.Fatalf("small pieces gave %d cells, and one piece %d", len(pieces), len(whole))
		}
	})
}

func ExamplePlan() {
	file := bytes.NewReader(rfiletest.File(entry("rye", "", 1, "old"), entry("rye", "", 2, "new")))
	index, _ := rfile.ReadIndex(file, file.Size())
	for _, piece := range rfile.Plan(rfile.Tablet{Files: []rfile.File{{Path: "a.rf"}}}, []*rfile.Index{index}, 1<<20) {
		stats, err := piece.Read([]io.ReaderAt{file}, func(c rfile.Cell) error {
			_, err := fmt.Printf("%s=%s\n", c.Row, c.Value)
			return err
		})
		fmt.Println(stats.Superseded, err)
	}
	// Output:
	// rye=new
	// 1 <nil>
}
