package writable_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/testkit/samples"
	"github.com/sheaf/sheaf/io/files/seqfile/seq"
	"github.com/sheaf/sheaf/io/files/writable"
)

const texts = "example.TextArray"

func init() { writable.Register(writable.ArrayOf(texts, writable.Text)) }

func lookup(t testing.TB, c writable.Class) *writable.Type {
	t.Helper()
	found, err := writable.Lookup(c)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestAgreesWithHadoop(t *testing.T) {
	type line struct {
		Key       string `json:"key_hex"`
		Hash      int32  `json:"key_hash"`
		Partition int    `json:"partition_of_7"`
	}
	for _, name := range samples.Glob(t, "writables/*.seq") {
		r, err := seq.NewReader(bytes.NewReader(samples.Bytes(t, name)), -1)
		if err != nil {
			t.Fatal(err)
		}
		class := lookup(t, r.Header().KeyClass)
		var last []byte
		for i, l := range samples.Expected[line](t, name) {
			key, _ := hex.DecodeString(l.Key)
			if hash := class.Hash(key); hash != l.Hash || writable.Partition(hash, 7) != l.Partition {
				t.Errorf("%s: hash %d for %+v", name, hash, l)
			}
			if i > 0 && !bytes.Equal(last, key) && (class.Compare(last, key) >= 0 || class.Compare(key, last) <= 0) {
				t.Errorf("%s: %x does not sort before %x", name, last, key)
			}
			last = key

			decoded, err := class.Decode(key)
			again, as, _ := writable.Append(nil, decoded)
			if err != nil || as == r.Header().KeyClass && !bytes.Equal(again, key) {
				t.Errorf("%s: %x decodes to %v, %v and encodes to %x", name, key, decoded, err, again)
			}
		}
	}
}

func TestPartitionsOfARealJob(t *testing.T) {
	for _, l := range samples.Expected[struct{ File, Key string }](t, "job/text") {
		if got := fmt.Sprintf("part-r-%05d", writable.Partition(writable.HashBytes(l.Key), 3)); got != l.File {
			t.Errorf("%q goes to %s, want %s", l.Key, got, l.File)
		}
	}
}

func TestVLong(t *testing.T) {
	for v, want := range map[int64]string{127: "7f", 128: "8f80", 256: "8e0100", -112: "90", -113: "8770", math.MinInt64: "807fffffffffffffff"} {
		if got := hex.EncodeToString(writable.AppendVLong(nil, v)); got != want {
			t.Errorf("%d is %s, want %s", v, got, want)
		}
	}
	random := rand.New(rand.NewPCG(3, 4))
	for range 10_000 {
		v := int64(random.Uint64()) >> random.IntN(64)
		b := writable.AppendVLong(nil, v)
		got, n := writable.ReadVLong(b)
		if _, short := writable.ReadVLong(b[:len(b)-1]); got != v || n != len(b) || short != 0 {
			t.Fatalf("%d reads back as %d, in %d of %d bytes", v, got, n, len(b))
		}
	}
}

func TestJavaText(t *testing.T) {
	for _, c := range []struct {
		value any
		want  string
	}{
		{1e10, "1.0E10"}, {9999999.0, "9999999.0"}, {1e7, "1.0E7"}, {0.001, "0.001"}, {0.00012, "1.2E-4"},
		{math.Copysign(0, -1), "-0.0"}, {5e-324, "4.9E-324"}, {math.Inf(-1), "-Infinity"}, {math.NaN(), "NaN"},
		{float32(0.1), "0.1"}, {float32(0.001), "0.001"}, {[]byte{1, 255}, "01 ff"}, {true, "true"}, {-7, "-7"}, {"a\tb", "a\tb"},
		{[]writable.Entry{{"b", 0.5}, {int8(1), nil}}, `{"1":{"class":"NullWritable","value":null},"b":{"class":"DoubleWritable","value":"0.5"}}`},
	} {
		b, class, err := writable.Append(nil, c.value)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := lookup(t, class).AppendString(nil, b); string(got) != c.want {
			t.Errorf("%v prints as %q, %v; want %q", c.value, got, err, c.want)
		}
	}
}

func TestArray(t *testing.T) {
	value := writable.AppendText(writable.AppendText(writable.AppendInt(nil, 2), "rye"), `"`)
	if got, err := lookup(t, texts).AppendJSON(nil, value); string(got) != `["rye","\""]` {
		t.Errorf("got %s, %v", got, err)
	}
	if err := lookup(t, texts).Check(value[:len(value)-1]); !errors.Is(err, writable.ErrMalformed) {
		t.Errorf("a short array: %v", err)
	}
}

func TestDeepMapIsRefused(t *testing.T) {
	value := []byte(strings.Repeat("\x00\x00\x00\x00\x01\x89\x87", 100_000))
	if err := lookup(t, writable.Map).Check(value); err == nil || !strings.Contains(err.Error(), "100 deep") {
		t.Error(err)
	}
}

func FuzzWritable(f *testing.F) {
	seed, _, _ := writable.Append(nil, []writable.Entry{{"é", 0.5}, {[]byte{1}, []writable.Entry{{int32(1), true}}}})
	f.Add(seed)
	f.Add([]byte("\x01a"))
	f.Fuzz(func(t *testing.T, value []byte) {
		for _, c := range []writable.Class{writable.Text, writable.Bytes, writable.VInt, writable.Double, writable.Map, texts} {
			class := lookup(t, c)
			text, err := class.AppendJSON(nil, value)
			if (err == nil) != (class.Check(value) == nil) || err == nil && !json.Valid(text) {
				t.Fatalf("%s prints as %q, %v, and Check says %v", c, text, err, class.Check(value))
			}
		}
	})
}

func ExamplePartition() {
	text, _ := writable.Lookup(writable.Text)
	fmt.Println(writable.Partition(text.Hash(writable.AppendText(nil, "farm-10")), 3))
	// Output: 0
}
