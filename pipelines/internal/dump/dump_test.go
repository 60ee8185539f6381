package dump_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/internal/testkit/samples"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
	"github.com/sheaf/sheaf/pipelines/internal/dump"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func lines(t *testing.T, runner string, opts files.ReadOptions, patterns ...string) ([]byte, error) {
	t.Helper()
	var chunks func() [][]byte
	_, err := testkit.Try(t, runner, func(s beam.Scope) error {
		col, err := dump.Read(s, patterns, opts)
		if err == nil {
			chunks = testkit.Collect[[]byte](s, col)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return bytes.Join(chunks(), nil), nil
}

func TestEverySample(t *testing.T) {
	paths := []string{samples.Path("mapfile/block")}
	want := samples.Expected[samples.Pair](t, "mapfile/block.data.seq")
	for _, name := range slices.Concat(samples.Glob(t, "*/*.seq"), samples.Glob(t, "avro/*.avro")) {
		paths, want = append(paths, samples.Path(name)), append(want, samples.Expected[samples.Pair](t, name)...)
	}
	inOrder, err := lines(t, "direct", files.ReadOptions{SplitSize: 300}, paths...)
	if diff := cmp.Diff(want, samples.Lines[samples.Pair](t, inOrder)); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
	anyOrder, err := lines(t, "prism", files.ReadOptions{SplitSize: 1000}, paths...)
	if sorted := func(b []byte) []string { return slices.Sorted(strings.Lines(string(b))) }; !slices.Equal(sorted(inOrder), sorted(anyOrder)) {
		t.Errorf("prism gave other lines, %v", err)
	}
}

func write(t *testing.T, h seq.Header, keysAndValues ...string) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "part-m-00000"))
	if err != nil {
		t.Fatal(err)
	}
	w, err := seq.NewWriter(file, h)
	for pair := range slices.Chunk(keysAndValues, 2) {
		err = errors.Join(err, w.Append([]byte(pair[0]), []byte(pair[1])))
	}
	if err := errors.Join(err, w.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

func TestAvroAndUnknownSides(t *testing.T) {
	path := write(t, seq.Header{KeyClass: seq.AvroKey, ValueClass: "example.Custom", Metadata: map[string]string{seq.AvroKeySchema: `["null","string"]`}}, "\x02\x06rye", "\x01\xff")
	if got, err := lines(t, "direct", files.ReadOptions{}, path); string(got) != `{"key":"rye","value":{"hex":"01ff"}}`+"\n" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestBadRecords(t *testing.T) {
	path := write(t, seq.Header{KeyClass: writable.Byte, ValueClass: writable.Text}, "\x01", "\x09short", "\x02", "\x01a")
	if _, err := lines(t, "direct", files.ReadOptions{}, path); err == nil || !strings.HasSuffix(err.Error(), "malformed Text") {
		t.Error(err)
	}
	if got, err := lines(t, "direct", files.ReadOptions{Rejects: new(files.Rejects)}, path); string(got) != `{"key":2,"value":"a"}`+"\n" {
		t.Errorf("got %s, %v", got, err)
	}
}
