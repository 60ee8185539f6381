package container_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/linkedin/goavro/v2"

	"github.com/sheaf/sheaf/internal/testkit/samples"
	"github.com/sheaf/sheaf/io/files/avrofile/container"
)

func readRange(file []byte, start, end int64) (all container.Batch, _ error) {
	r, err := container.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return all, err
	}
	if err := r.SetRange(start, end, nil); err != nil {
		return all, err
	}
	for b, err := range r.Batches() {
		if err != nil {
			return all, err
		}
		all = container.Batch{Data: append(all.Data, b.Data...), Count: all.Count + b.Count}
	}
	return all, nil
}

func TestRoundTripInAnyRanges(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for _, codec := range []container.Codec{"", container.Deflate, container.Snappy, container.Zstd, container.Bzip2, container.XZ} {
		var file bytes.Buffer
		var want, got []byte
		w, err := container.NewWriter(&file, container.Header{Schema: `"long"`, Codec: codec})
		for i := 0; i < 40_000 && err == nil; i++ {
			record := binary.AppendVarint(nil, random.Int64()>>random.IntN(64))
			want, err = append(want, record...), w.Append(record)
		}
		if err := errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		for start, size := int64(0), int64(file.Len()); start < size; {
			end := start + 1 + random.Int64N(size/4)
			b, err := readRange(file.Bytes(), start, end)
			if err != nil {
				t.Fatal(err)
			}
			got, start = append(got, b.Data...), end
		}
		if !bytes.Equal(got, want) {
			t.Errorf("codec %q: read %d bytes that differ from the %d written", codec, len(got), len(want))
		}
	}
}

// Another library writes one block for each record, so that every offset is near a marker.
func TestEveryCut(t *testing.T) {
	var out bytes.Buffer
	w, err := goavro.NewOCFWriter(goavro.OCFConfig{W: &out, Schema: `"int"`, CompressionName: "snappy"})
	ends := []int{out.Len()}
	for i := 0; i < 5 && err == nil; i++ {
		err = w.Append([]any{i})
		ends = append(ends, out.Len())
	}
	if err != nil {
		t.Fatal(err)
	}
	file := out.Bytes()
	for cut := range len(file) + 1 {
		before, err1 := readRange(file, 0, int64(cut))
		after, err2 := readRange(file, int64(cut), int64(len(file)))
		if got := append(before.Data, after.Data...); errors.Join(err1, err2) != nil || string(got) != "\x00\x02\x04\x06\x08" {
			t.Errorf("split at %d: %x, %v, %v", cut, got, err1, err2)
		}
		if _, err := readRange(file[:cut], 0, math.MaxInt64); (err == nil) != slices.Contains(ends, cut) {
			t.Errorf("cut short at %d: %v", cut, err)
		}
	}
}

func TestDamageIsNoticed(t *testing.T) {
	file := samples.Bytes(t, "avro/kv-snappy.avro")
	for _, at := range []int{len(file) - 1, len(file) - 17, len(file) - 30} {
		damaged := bytes.Clone(file)
		damaged[at] ^= 1
		if _, err := readRange(damaged, 0, math.MaxInt64); !errors.Is(err, container.ErrCorrupt) {
			t.Errorf("a flipped bit at %d: %v", at, err)
		}
	}
}

func FuzzContainer(f *testing.F) {
	for _, name := range samples.Glob(f, "avro/*.avro") {
		f.Add(samples.Bytes(f, name), uint16(300))
	}
	f.Fuzz(func(t *testing.T, file []byte, cut uint16) {
		whole, err := readRange(file, 0, math.MaxInt64)
		before, err1 := readRange(file, 0, int64(cut))
		_, _ = readRange(file, int64(cut), math.MaxInt64)
		if err == nil && (err1 != nil || !bytes.HasPrefix(whole.Data, before.Data)) {
			t.Fatalf("the first range gave other records: %v", err1)
		}
	})
}

func Example() {
	var file bytes.Buffer
	w, err := container.NewWriter(&file, container.Header{Schema: `"long"`, Codec: container.Deflate})
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(w.Append(binary.AppendVarint(nil, 42)), w.Close()); err != nil {
		log.Fatal(err)
	}

	r, err := container.NewReader(&file, int64(file.Len()))
	if err != nil {
		log.Fatal(err)
	}
	for batch, err := range r.Batches() {
		fmt.Println(r.Header().Schema, batch.Count, err)
	}
	// Output: "long" 1 <nil>
}
