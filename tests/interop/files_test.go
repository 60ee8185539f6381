package interop

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/avrofile"
	"github.com/sheaf/sheaf/io/files/avrofile/container"
	_ "github.com/sheaf/sheaf/io/files/hdfs"
	"github.com/sheaf/sheaf/io/files/mapfile"
	"github.com/sheaf/sheaf/io/files/seqfile"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
	"github.com/sheaf/sheaf/pipelines"
)

type total = avrofile.KeyValue[string, int64]

func init() { avrofile.Register[total]() }

// pairs is records, and the text that Java should print for each.
type pairs struct {
	key, value writable.Class
	records    []seqfile.Record
	text       []string
}

func (p *pairs) add(t *testing.T, key, value any) {
	t.Helper()
	var r seqfile.Record
	var keyErr, valueErr error
	r.Key, p.key, keyErr = writable.Append(nil, key)
	r.Value, p.value, valueErr = writable.Append(nil, value)
	if err := errors.Join(keyErr, valueErr); err != nil {
		t.Fatal(err)
	}
	p.records, p.text = append(p.records, r), append(p.text, toString(t, p.key, r.Key)+"\t"+toString(t, p.value, r.Value))
}

func toString(t *testing.T, class writable.Class, value []byte) string {
	t.Helper()
	known, err := writable.Lookup(class)
	if err == nil {
		value, err = known.AppendString(nil, value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(value)
}

// words has several blocks of text, with values that are empty and that are
// larger than a codec's buffer.
func words(t *testing.T) (p pairs) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 600 {
		var value strings.Builder
		for value.Len() < []int{0, 5, 3000}[i%3] || i == 100 && value.Len() < 300_000 {
			fmt.Fprintf(&value, "blé %x ", random.Uint32())
		}
		p.add(t, fmt.Sprint("é", random.Uint64()), value.String())
	}
	return p
}

// byClass has keys and values of each class that Append writes.
func byClass(t *testing.T) (all []pairs) {
	for _, values := range [][]any{
		{int8(-128), int8(0), int8(127)}, {int16(-300), int16(300)}, {int32(math.MinInt32), int32(7)},
		{int64(math.MinInt64), int64(-1), int64(1 << 40)}, {true, false}, {[]byte{}, []byte{0x80, 1}, []byte{0x7f}},
		{float32(0.1), float32(-1e20), float32(math.NaN())},
		{1e10, 0.0, math.Copysign(0, -1), 5e-324, 0.001, 123456.789, math.Inf(-1), math.NaN()},
	} {
		var p pairs
		for _, v := range values {
			p.add(t, v, v)
		}
		all = append(all, p)
	}
	return all
}

func TestJavaReadsWhatSheafWrites(t *testing.T) {
	reader := java(t, "sheaf.interop.Files")
	dir := t.TempDir()
	var paths, want []string
	expect := func(name string, text []string) string {
		for _, line := range text {
			want = append(want, name+"\t"+line)
		}
		paths = append(paths, filepath.Join(dir, name))
		return paths[len(paths)-1]
	}
	testkit.Run(t, "direct", func(s beam.Scope) (err error) {
		write := func(name string, p pairs, opts seqfile.WriteOptions) {
			err = errors.Join(err, seqfile.Write(s, beam.CreateList(s, p.records), expect(name, p.text), p.key, p.value, opts))
		}
		writeMaps := func(name string, p pairs, opts mapfile.WriteOptions) {
			err = errors.Join(err, mapfile.Write(s, beam.CreateList(s, p.records), expect(name, p.text), p.key, p.value, opts))
		}
		text := words(t)
		var nothing pairs
		nothing.add(t, "rye", nil)
		write("none.seq", text, seqfile.WriteOptions{Metadata: map[string]string{"season": "été"}})
		write("empty.seq", pairs{key: writable.Text, value: writable.Text}, seqfile.WriteOptions{})
		for _, codec := range []seq.Codec{seq.Default, seq.Deflate, seq.Gzip, seq.Bzip2, seq.Snappy, seq.LZ4, seq.Zstd} {
			for _, perRecord := range []bool{false, true} {
				opts := seqfile.WriteOptions{Codec: codec, PerRecord: perRecord}
				write(fmt.Sprintf("%s-%v.seq", codec, perRecord), text, opts)
				write(fmt.Sprintf("null-%s-%v.seq", codec, perRecord), nothing, opts)
			}
		}
		writeMaps("none.maps", text, mapfile.WriteOptions{Parts: 2})
		writeMaps("snappy.maps", text, mapfile.WriteOptions{Parts: 2, Codec: seq.Snappy})
		for _, p := range byClass(t) {
			write(p.key.SimpleName()+".seq", p, seqfile.WriteOptions{})
			writeMaps(p.key.SimpleName()+".maps", p, mapfile.WriteOptions{Parts: 3})
		}
		var maps pairs
		maps.add(t, int32(1), []writable.Entry{{Key: "ratio", Value: 0.5}})
		maps.text = []string{"1\t{ratio=0.5}"}
		write("map.seq", maps, seqfile.WriteOptions{})

		for _, codec := range []container.Codec{container.Null, container.Deflate, container.Snappy, container.Zstd, container.Bzip2, container.XZ} {
			path := expect(string(codec)+".avro", []string{`{"key": "blé", "value": -3}`, `{"key": "", "value": 1099511627776}`})
			err = errors.Join(err, avrofile.Write[total](s, beam.Create(s, total{Key: "blé", Value: -3}, total{Value: 1 << 40}), path, avrofile.WriteOptions{Codec: codec}))
		}
		return err
	})

	file, err := os.Create(expect("sides.avroseq", []string{"rye\t-2"}))
	if err != nil {
		t.Fatal(err)
	}
	w, err := seq.NewWriter(file, seq.Header{KeyClass: seq.AvroKey, ValueClass: seq.AvroValue,
		Metadata: map[string]string{seq.AvroKeySchema: `"string"`, seq.AvroValueSchema: `"long"`}})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.Append([]byte("\x06rye"), []byte{3}), w.Close(), file.Close()); err != nil {
		t.Fatal(err)
	}
	expectLines(t, reader.run(t, nil, paths...), want)
}

func TestHDFS(t *testing.T) {
	root := "hdfs://" + setting(t, "SHEAF_INTEROP_HDFS")
	text := words(t)
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		path := root + "/user/ann/a b%/" + runner + ".seq"
		for _, p := range []pairs{byClass(t)[0], text} {
			testkit.Run(t, runner, func(s beam.Scope) error {
				return seqfile.Write(s, beam.Reshuffle(s, beam.CreateList(s, p.records)), path, p.key, p.value, seqfile.WriteOptions{Overwrite: true})
			})
		}
		var want []string
		for _, line := range text.text {
			want = append(want, runner+".seq\t"+line)
		}
		expectLines(t, java(t, "sheaf.interop.Files").run(t, nil, path), want)

		maps := root + "/maps/" + runner
		testkit.Run(t, runner, func(s beam.Scope) error {
			batches, err := seqfile.ReadBatches(s, []string{root + "/user/*/*/" + runner + ".*"}, text.key, text.value, files.ReadOptions{SplitSize: 50_000})
			if err != nil {
				return err
			}
			return mapfile.WriteBatches(s, batches, maps, text.key, text.value, mapfile.WriteOptions{Parts: 3})
		})
		reader, err := mapfile.Open(t.Context(), maps)
		if err != nil {
			t.Fatal(err)
		}
		if value, _, err := reader.Get(text.records[5].Key); string(value) != string(text.records[5].Value) {
			t.Errorf("a look-up gave %.50q, %v", value, err)
		}
		result := testkit.Run(t, runner, pipelines.Cat{Inputs: []string{maps}, Output: maps + ".jsonl.gz"}.Build)
		if n := result.Counter("RECORDS_READ"); int(n) != len(text.records) {
			t.Errorf("read %d of %d records", n, len(text.records))
		}
	})
}
