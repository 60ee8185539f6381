package seq_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/sheaf/sheaf/internal/testkit/samples"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(file []byte) (*seq.Reader, error) {
	return seq.NewReader(bytes.NewReader(file), int64(len(file)))
}

func drain(r *seq.Reader) (records []seq.Record, _ error) {
	for record, err := range r.Records() {
		if err != nil {
			return records, err
		}
		records = append(records, record)
	}
	return records, nil
}

func readRange(file []byte, start, end int64) ([]seq.Record, error) {
	r, err := open(file)
	if err != nil {
		return nil, err
	}
	if err := r.SetRange(start, end, nil); err != nil {
		return nil, err
	}
	return drain(r)
}

func readAll(file []byte) ([]seq.Record, error) { return readRange(file, 0, math.MaxInt64) }

func same(a, b []seq.Record) bool {
	return slices.EqualFunc(a, b, func(x, y seq.Record) bool { return bytes.Equal(x.Key, y.Key) && bytes.Equal(x.Value, y.Value) })
}

func TestSamples(t *testing.T) {
	expected := map[string]string{}
	for _, name := range samples.Glob(t, "*/*.seq") {
		expected[name] = name
	}
	for _, name := range samples.Glob(t, "mapfile/*/*") {
		expected[name] = name[:strings.LastIndexAny(name, `/\`)] + "." + name[strings.LastIndexAny(name, `/\`)+1:] + ".seq"
	}
	for name, recorded := range expected {
		file := samples.Bytes(t, name)
		// A stream of unknown size, as standard input is.
		r := must(seq.NewReader(iotest.OneByteReader(bytes.NewReader(file)), -1))
		key, value := must(writable.Lookup(r.Header().KeyClass)), must(writable.Lookup(r.Header().ValueClass))
		records, err := drain(r)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
		var text []byte
		for _, record := range records {
			text = fmt.Appendf(text, `{"key":%s,"value":%s}`, must(key.AppendJSON(nil, record.Key)), must(value.AppendJSON(nil, record.Value)))
		}
		if diff := cmp.Diff(samples.Expected[samples.Pair](t, recorded), samples.Lines[samples.Pair](t, text)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestMetadata(t *testing.T) {
	h := must(seq.NewReader(bytes.NewReader(samples.Bytes(t, "edge/metadata.seq")), -1)).Header()
	if diff := cmp.Diff(map[string]string{"blank": "", "farm": "north", "season": "été"}, h.Metadata); diff != "" {
		t.Error(diff)
	}
}

func TestOlderVersions(t *testing.T) {
	file := samples.Bytes(t, "codecs/record-default.seq")
	const codec = "\x2aorg.apache.hadoop.io.compress.DefaultCodec"
	for version, kept := range map[byte]string{4: "", 5: codec} {
		old := bytes.Replace(file, []byte(codec+"\x00\x00\x00\x00"), []byte(kept), 1)
		old[3] = version
		if got, err := readAll(old); err != nil || !same(got, must(readAll(file))) {
			t.Errorf("version %d: %d records, %v", version, len(got), err)
		}
	}
}

func TestRecordedCuts(t *testing.T) {
	type cut struct {
		Cut    int64
		Before int `json:"records_before"`
		After  int `json:"records_after"`
	}
	for _, name := range samples.Glob(t, "splits/*.seq") {
		file := samples.Bytes(t, name)
		for _, c := range samples.Expected[cut](t, strings.Replace(name, ".seq", ".cuts.seq", 1)) {
			before, after := must(readRange(file, 0, c.Cut)), must(readRange(file, c.Cut, int64(len(file))))
			if len(before) != c.Before || len(after) != c.After {
				t.Errorf("%s: got %d and %d records, want %+v", name, len(before), len(after), c)
			}
		}
	}
}

// A cut file is an error unless the cut falls between records. Then its
// records are the first of the whole file's, however it is split.
func TestTruncation(t *testing.T) {
	for name, boundaries := range map[string]int{"none": 1 + 120 + 7, "record": 1 + 120 + 7, "block": 1 + 7} {
		file := samples.Bytes(t, "splits/"+name+".seq")
		whole, accepted := must(readAll(file)), 0
		for size := range len(file) + 1 {
			got, err := readAll(file[:size])
			_, err1 := readRange(file[:size], 0, int64(size-9))
			_, err2 := readRange(file[:size], int64(size-9), int64(size))
			if (err == nil) != (errors.Join(err1, err2) == nil) {
				t.Fatalf("%s cut at %d: whole: %v; in two ranges: %v, %v", name, size, err, err1, err2)
			}
			if err == nil {
				accepted++
				if !same(got, whole[:len(got)]) {
					t.Fatalf("%s cut at %d gave other records", name, size)
				}
			}
		}
		if accepted != boundaries {
			t.Errorf("%s: %d cuts were accepted, want %d", name, accepted, boundaries)
		}
	}
}

func TestHugeLengthAllocatesNothing(t *testing.T) {
	plain, blocks := samples.Bytes(t, "edge/empty-none.seq"), samples.Bytes(t, "edge/empty-block-default.seq")
	for _, file := range [][]byte{
		slices.Concat(plain, []byte("\x10\x00\x00\x00\x00\x00\x00\x01abc")),
		slices.Concat(blocks, []byte("\xff\xff\xff\xff"), blocks[len(blocks)-16:], []byte("\x01\x8c\x10\x00\x00\x00")),
		[]byte("SEQ\x06\x8c\x10\x00\x00\x00"),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readAll(file)
		runtime.ReadMemStats(&after)
		if grown := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, seq.ErrCorrupt) || grown > 1<<20 {
			t.Errorf("%q: allocated %d bytes, error %v", file, grown, err)
		}
	}
}

func headers() []seq.Header {
	all := []seq.Header{{KeyClass: writable.Int, ValueClass: writable.Text}}
	for _, codec := range []seq.Codec{seq.Default, seq.Deflate, seq.Gzip, seq.Bzip2, seq.Snappy, seq.LZ4, seq.Zstd} {
		for _, perRecord := range []bool{false, true} {
			all = append(all, seq.Header{KeyClass: writable.Int, ValueClass: writable.Text, Codec: codec, PerRecord: perRecord})
		}
	}
	return all
}

func TestRoundTripInAnyRanges(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var want []seq.Record
	for i := range 120 {
		want = append(want, seq.Record{
			Key:   writable.AppendInt(nil, int32(i)),
			Value: writable.AppendText(nil, strings.Repeat(fmt.Sprint(random.Int()), random.IntN(1<<(i%14)))),
		})
	}
	for _, h := range headers() {
		var file bytes.Buffer
		w := must(seq.NewWriter(&file, h))
		for _, r := range want {
			if err := w.Append(r.Key, r.Value); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		var got []seq.Record
		for start, size := int64(0), int64(file.Len()); start < size; {
			end := start + 1 + random.Int64N(size/4)
			got, start = append(got, must(readRange(file.Bytes(), start, end))...), end
		}
		if !same(got, want) {
			t.Errorf("%+v: read %d records that differ from the %d written", h, len(got), len(want))
		}
	}
}

func TestMapFileSamples(t *testing.T) {
	for _, name := range []string{"none", "block"} {
		data, index := samples.Bytes(t, "mapfile/"+name+"/data"), samples.Bytes(t, "mapfile/"+name+"/index")
		m := must(seq.NewMapReader(must(open(data)), must(open(index))))
		for _, r := range must(readAll(data)) {
			if value, found, err := m.Get(r.Key); !found || !bytes.Equal(value, r.Value) {
				t.Fatalf("%s: Get(%q) = %q, %v, %v", name, r.Key, value, found, err)
			}
		}
		for _, key := range []string{"", "plot-0001", "z"} {
			if _, found, err := m.Get(writable.AppendText(nil, key)); found || err != nil {
				t.Errorf("%s: Get(%q) = %v, %v", name, key, found, err)
			}
		}
	}
}

func TestMapWriter(t *testing.T) {
	for _, codec := range []seq.Codec{"", seq.Snappy} {
		var data, index bytes.Buffer
		w := must(seq.NewMapWriter(&data, &index, seq.Header{KeyClass: writable.Int, ValueClass: writable.Long, Codec: codec}))
		for i := range 30_000 {
			if err := w.Append(writable.AppendInt(nil, int32(i/7-99)), writable.AppendLong(nil, int64(i))); err != nil {
				t.Fatal(err)
			}
		}
		if err := w.Append(writable.AppendInt(nil, -5), nil); err == nil || !strings.Contains(err.Error(), "-5 comes after 4186") {
			t.Errorf("a key out of order: %v", err)
		}
		if err := w.Close(); err != nil {
			t.Fatal(err)
		}
		m := must(seq.NewMapReader(must(open(data.Bytes())), must(open(index.Bytes()))))
		for i := 0; i < 30_000; i += 7 * 19 {
			value, _, err := m.Get(writable.AppendInt(nil, int32(i/7-99)))
			if !bytes.Equal(value, writable.AppendLong(nil, int64(i))) {
				t.Fatalf("codec %q: entry %d has the value %x, %v", codec, i, value, err)
			}
		}
	}
}

// Whatever reads whole reads the same in two ranges, unless a record holds the marker.
func FuzzSequenceFile(f *testing.F) {
	for _, name := range slices.Concat(samples.Glob(f, "edge/null*.seq"), samples.Glob(f, "writables/int-*.seq"), samples.Glob(f, "codecs/block-*.seq")) {
		f.Add(samples.Bytes(f, name), uint16(150))
	}
	f.Fuzz(func(t *testing.T, file []byte, cut uint16) {
		whole, err := readAll(file)
		before, err1 := readRange(file, 0, int64(cut))
		after, err2 := readRange(file, int64(cut), math.MaxInt64)
		if err != nil {
			return
		}
		h := must(open(file)).Header()
		if value, err := writable.Lookup(h.ValueClass); err == nil {
			for _, r := range whole {
				_, _ = value.AppendJSON(nil, r.Value)
			}
		}
		if err1 != nil || !same(before, whole[:len(before)]) {
			t.Fatalf("the first range gave other records: %v", err1)
		}
		if err2 == nil && len(before)+len(after) == len(whole) && h.Codec != "" && !same(after, whole[len(before):]) {
			t.Fatal("the second range gave other records")
		}
	})
}

// A runner may lower a range's end at any moment, and give the rest to another worker.
func TestRefusedClaims(t *testing.T) {
	for _, name := range samples.Glob(t, "splits/*.seq") {
		file := samples.Bytes(t, name)
		whole := must(readAll(file))
		for end := range int64(len(file)) {
			r, last := must(open(file)), int64(-1)
			err := r.SetRange(0, math.MaxInt64, func(position int64) bool {
				if position <= last {
					t.Fatalf("%s: claimed %d after %d", name, position, last)
				}
				last = position
				return position < end
			})
			if got := append(must(drain(r)), must(readRange(file, end, math.MaxInt64))...); err != nil || !same(got, whole) {
				t.Fatalf("%s: %d records when the range ends at %d, %v", name, len(got), end, err)
			}
		}
	}
}
