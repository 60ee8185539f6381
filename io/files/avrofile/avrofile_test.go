package avrofile_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/google/go-cmp/cmp"
	"github.com/linkedin/goavro/v2"

	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/internal/testkit/samples"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/avrofile"
	"github.com/sheaf/sheaf/io/files/avrofile/container"
)

func TestMain(m *testing.M) { testkit.Main(m) }

type harvest struct {
	Crop string  `avro:"crop"`
	KG   int64   `avro:"kg"`
	Note *string `avro:"note"`
}

type (
	farm  = avrofile.KeyValue[string, harvest]
	total = avrofile.KeyValue[string, int64]
)

type keyOnly struct {
	Key  string `avro:"key"`
	Year int32  `avro:"year"`
}

func init() {
	avrofile.Register[farm]()
	avrofile.Register[total]()
	avrofile.Register[keyOnly]()
}

func read[T any](t *testing.T, runner, path string, opts avrofile.ReadOptions) ([]T, error) {
	t.Helper()
	var got func() []T
	_, err := testkit.Try(t, runner, func(s beam.Scope) error {
		records, err := avrofile.Read[T](s, []string{path}, opts)
		if err == nil {
			got = testkit.Collect[T](s, records)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return got(), nil
}

func checkSample[T any](t *testing.T, runner, name string) {
	got, err := read[T](t, runner, samples.Path(name), avrofile.ReadOptions{ReadOptions: files.ReadOptions{SplitSize: 90}})
	want := samples.Expected[T](t, name)
	if err != nil || len(got) != len(want) {
		t.Fatalf("%s: %d of %d records, %v", name, len(got), len(want), err)
	}
	for _, record := range want {
		i := slices.IndexFunc(got, func(r T) bool { return cmp.Equal(r, record) })
		if i < 0 {
			t.Fatalf("%s: %v is missing", name, record)
		}
		got = slices.Delete(got, i, i+1)
	}
}

func TestSamples(t *testing.T) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for _, name := range []string{"kv-null", "kv-deflate", "kv-snappy"} {
			checkSample[farm](t, runner, "avro/"+name+".avro")
		}
		checkSample[total](t, runner, "avro/kv-writables.avro")
		checkSample[total](t, runner, "avro/pair.avro")
	})
}

func TestReaderSchema(t *testing.T) {
	path := samples.Path("avro/kv-writables.avro")
	if _, err := read[keyOnly](t, "direct", path, avrofile.ReadOptions{}); err == nil || !strings.Contains(err.Error(), "value") {
		t.Errorf("a field without a place: %v", err)
	}
	got, err := read[keyOnly](t, "direct", path, avrofile.ReadOptions{Schema: `{"type":"record","name":"org.apache.avro.mapreduce.KeyValuePair",
		"fields":[{"name":"key","type":"string"},{"name":"year","type":"int","default":2020}]}`})
	if err != nil || got[0] != (keyOnly{"farm-0", 2020}) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := read[harvest](t, "direct", path, avrofile.ReadOptions{}); err == nil || !strings.Contains(err.Error(), "avrofile.Register[") {
		t.Errorf("an unregistered type: %v", err)
	}
}

func TestAnotherLibraryReadsTheOutput(t *testing.T) {
	testkit.OnRunners(t, func(t *testing.T, runner string) {
		for _, want := range [][]farm{samples.Expected[farm](t, "avro/kv-null.avro"), {}} {
			path := filepath.Join(t.TempDir(), "out.avro")
			testkit.Run(t, runner, func(s beam.Scope) error {
				return avrofile.Write[farm](s, beam.Reshuffle(s, beam.CreateList(s, want)), path, avrofile.WriteOptions{Codec: container.Snappy})
			})
			file, err := os.Open(path)
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			r, err := goavro.NewOCFReader(file)
			n := 0
			for ; err == nil && r.Scan(); n++ {
				_, err = r.Read()
			}
			if err != nil || r.Err() != nil || n != len(want) || !strings.Contains(r.Codec().CanonicalSchema(), `"org.apache.avro.mapreduce.KeyValuePair"`) {
				t.Errorf("read %d of %d records, %v", n, len(want), err)
			}
		}
	})
}

func TestBatchesKeepTheirSchema(t *testing.T) {
	for value, fails := range map[string]bool{`"long"`: false, `"string"`: true} {
		_, err := testkit.Try(t, "direct", func(s beam.Scope) error {
			batches, err := avrofile.ReadBatches(s, []string{samples.Path("avro/kv-writables.avro")}, files.ReadOptions{})
			if err != nil {
				return err
			}
			return avrofile.WriteBatches(s, batches, t.TempDir(), avrofile.WriteOptions{Schema: container.KeyValueSchema(`"string"`, value)})
		})
		if (err != nil) != fails {
			t.Errorf("copying longs as %s: %v", value, err)
		}
	}
}
