package seqfile_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/internal/testkit/samples"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/mapfile"
	"github.com/sheaf/sheaf/io/files/seqfile"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func read(t *testing.T, runner, path string, key writable.Class, splitSize int64) ([]seqfile.Record, error) {
	t.Helper()
	var got func() []seqfile.Record
	result, err := testkit.Try(t, runner, func(s beam.Scope) error {
		records, err := seqfile.Read(s, []string{path}, key, writable.Text, files.ReadOptions{SplitSize: splitSize})
		if err == nil {
			got = testkit.Collect[seqfile.Record](s, records)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if n := result.Counter(seqfile.CounterRecordsRead); int(n) != len(got()) {
		t.Errorf("counted %d of %d records", n, len(got()))
	}
	return slices.SortedFunc(slices.Values(got()), func(a, b seqfile.Record) int { return bytes.Compare(a.Key, b.Key) }), nil
}

func numbered(n int) (records []seqfile.Record) {
	for i := range n {
		records = append(records, seqfile.Record{Key: writable.AppendInt(nil, int32(i)), Value: writable.AppendText(nil, strings.Repeat(fmt.Sprint(i), 200))})
	}
	return records
}

func TestReadAtAnySplitSize(t *testing.T) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for _, name := range samples.Glob(t, "splits/*.seq") {
			for _, size := range []int64{0, 37, 500} {
				records, err := read(t, runner, samples.Path(name), writable.Int, size)
				var got []struct{ Value string }
				for _, r := range records {
					text, _ := writable.Decode[string](writable.Text, r.Value)
					got = append(got, struct{ Value string }{text})
				}
				if diff := cmp.Diff(samples.Expected[struct{ Value string }](t, name), got); err != nil || diff != "" {
					t.Errorf("%s in splits of %d: %v %s", name, size, err, diff)
				}
			}
		}
	})
}

func TestReadErrors(t *testing.T) {
	cut := filepath.Join(t.TempDir(), "cut.seq")
	if err := os.WriteFile(cut, samples.Bytes(t, "splits/none.seq")[:3000], 0o666); err != nil {
		t.Fatal(err)
	}
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		if _, err := read(t, runner, cut, writable.Int, 700); !errors.Is(err, seq.ErrCorrupt) || !strings.HasPrefix(err.Error(), cut+": ") {
			t.Errorf("a cut file: %v", err)
		}
		if _, err := read(t, runner, cut, writable.Long, 0); err == nil || !strings.Contains(err.Error(), "IntWritable") {
			t.Errorf("the wrong class: %v", err)
		}
	})
}

func TestWrite(t *testing.T) {
	want := numbered(900)
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for name, opts := range map[string]seqfile.WriteOptions{
			"plain.seq": {}, "blocks": {Codec: seq.Snappy}, "values.seq": {Codec: seq.LZ4, PerRecord: true}, "sorted": {Parts: 3},
		} {
			path := filepath.Join(t.TempDir(), name)
			result := testkit.Run(t, runner, func(s beam.Scope) error {
				return seqfile.Write(s, beam.Reshuffle(s, beam.CreateList(s, want)), path, writable.Int, writable.Text, opts)
			})
			got, err := read(t, runner, path, writable.Int, 20_000)
			if err != nil || !reflect.DeepEqual(got, want) || result.Counter(seqfile.CounterRecordsWritten) != 900 {
				t.Errorf("%s: read %d records back, %v; counters %v", name, len(got), err, result.Counters)
			}
		}
	})
}

func TestWriteRefusals(t *testing.T) {
	for want, c := range map[string]struct {
		name string
		key  writable.Class
		opts seqfile.WriteOptions
	}{
		"a key is a malformed LongWritable": {"out.seq", writable.Long, seqfile.WriteOptions{}},
		"unknown SequenceFile codec":        {"out.seq", writable.Int, seqfile.WriteOptions{Codec: "lzo"}},
		"drop .gz":                          {"out.seq.gz", writable.Int, seqfile.WriteOptions{}},
		"need a folder":                     {"out.seq", writable.Int, seqfile.WriteOptions{Parts: 2}},
		"no key order":                      {"out", writable.Map, seqfile.WriteOptions{Parts: 2}},
		"avro.key.schema":                   {"out", seq.AvroKey, seqfile.WriteOptions{}},
	} {
		dir := t.TempDir()
		_, err := testkit.Try(t, "direct", func(s beam.Scope) error {
			return seqfile.Write(s, beam.CreateList(s, numbered(1)), filepath.Join(dir, c.name), c.key, writable.Text, c.opts)
		})
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("got %v and left %v, want %q", err, left, want)
		}
	}
}

func TestMapFiles(t *testing.T) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for _, want := range [][]seqfile.Record{numbered(900), numbered(1)} {
			path := filepath.Join(t.TempDir(), "maps")
			testkit.Run(t, runner, func(s beam.Scope) error {
				backward := slices.Clone(want)
				slices.Reverse(backward)
				return mapfile.Write(s, beam.CreateList(s, backward), path, writable.Int, writable.Text, mapfile.WriteOptions{Parts: 3})
			})
			if got, err := read(t, runner, path, writable.Int, 0); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("read %d of %d entries, %v", len(got), len(want), err)
			}
			maps, err := mapfile.Open(t.Context(), path)
			if err != nil {
				t.Fatal(err)
			}
			for _, r := range append(want, seqfile.Record{Key: writable.AppendInt(nil, -2)}) {
				if value, found, err := maps.Get(r.Key); err != nil || found != (r.Value != nil) || !bytes.Equal(value, r.Value) {
					t.Fatalf("Get(%x) = %v, %v", r.Key, found, err)
				}
			}
			if err := os.RemoveAll(filepath.Join(path, "part-r-00001")); err != nil {
				t.Fatal(err)
			}
			if _, err := mapfile.Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), "part 1 is missing") {
				t.Errorf("a missing part: %v", err)
			}
		}
	})
}
