package datum

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"reflect"
	"testing"
	"time"

	"github.com/sheaf/sheaf/io/files/writable"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// checkAscending checks that values survive their codec, on a worker too, and
// that they sort in the given order. It returns their bytes.
func checkAscending[T any](t *testing.T, values ...T) (*Type, [][]byte) {
	t.Helper()
	var typ *Type
	must(0, json.Unmarshal(must(json.Marshal(must(Of[T]()))), &typ))
	codec, all := NewCodec[T](typ), [][]byte{}
	for i, v := range values {
		src := must(codec.Append(nil, v))
		if got := must(codec.Decode(src)); !reflect.DeepEqual(got, v) || !reflect.DeepEqual(must(typ.Decoder(reflect.TypeFor[T]())(src)), v) {
			t.Errorf("%#v came back as %#v", v, got)
		}
		all = append(all, src)
		for j, earlier := range all {
			if got := typ.Schema.Compare(earlier, src); got != cmp.Compare(j, i) || typ.Rank(earlier, 0) > typ.Rank(src, 0) {
				t.Errorf("%#v and %#v compare as %d", values[j], v, got)
			}
		}
	}
	return typ, all
}

// checkWritable also compares the bytes, hash and text with package writable's.
func checkWritable[T any](t *testing.T, values ...T) {
	t.Helper()
	typ, all := checkAscending(t, values...)
	for i, src := range all {
		want, class, err := writable.Append(nil, values[i])
		w := must(writable.Lookup(must(class, err)))
		text := must(AppendText(nil, typ.Schema, src))
		if typ.Class != class || !bytes.Equal(typ.AppendWritable(nil, src), want) || typ.Hash(src) != w.Hash(want) ||
			!bytes.Equal(text, must(w.AppendString(nil, want))) {
			t.Errorf("%#v differs from its %s", values[i], class)
		}
	}
}

func TestWritables(t *testing.T) {
	checkWritable(t, "", "a", "abcdefgh", "abcdefgh\x00", "é", "\xff")
	checkWritable(t, []byte{0}, []byte{0, 200}, []byte{255})
	checkWritable(t, false, true)
	checkWritable[int8](t, -128, 0, 127)
	checkWritable[int16](t, -300, 0, 300)
	checkWritable[int32](t, math.MinInt32, -1, 0, math.MaxInt32)
	checkWritable[int64](t, math.MinInt64, -1, 1<<40+3, math.MaxInt64)
	checkWritable(t, -1, 1<<30)
	checkWritable[float32](t, -1e10, 0, 0.1)
	checkWritable(t, math.Inf(-1), -1, math.Copysign(0, -1), 0, 1e10, math.Inf(1))
}

type suit string

func (suit) AvroSchema() string {
	return `{"type":"enum","name":"cards.Suit","symbols":["SPADES","HEARTS"]}`
}

func TestOtherTypes(t *testing.T) {
	type zip int32
	if typ, _ := checkAscending[zip](t, -5, 94110); typ.Class != writable.Int {
		t.Errorf("a named int32 has the class %q", typ.Class)
	}
	if typ, _ := checkAscending[suit](t, "SPADES", "HEARTS"); typ.Class != "" {
		t.Errorf("an enum has the class %q", typ.Class)
	}
	checkAscending(t, Null{})
	checkAscending(t, nil, new(int64(-1)), new(int64(2)))
	checkAscending(t, []string{"a"}, []string{"a", ""}, []string{"b"})
	checkAscending(t, time.UnixMilli(-1).UTC(), time.UnixMilli(1e12).UTC())
	if _, err := Of[struct{ C chan int }](); err == nil {
		t.Error("a channel has a type")
	}
}

func TestParse(t *testing.T) {
	for text, want := range map[string]any{
		" 07 ": int8(7), "TRUE": true, "1e3": 1000.0, " a ": " a ", "1, 2": []uint{1, 2}, "90s": 90 * time.Second,
		"2020-01-02T00:00:00Z": time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC), "5": new(5),
	} {
		got := reflect.New(reflect.TypeOf(want))
		if err := Parse(text, got.Interface()); err != nil || !reflect.DeepEqual(got.Elem().Interface(), want) {
			t.Errorf("%q gave %v, %v", text, got.Elem(), err)
		}
	}
	if Parse("128", new(int8)) == nil || Parse("x", new(struct{ A int })) == nil {
		t.Error("a value that does not fit was taken")
	}
}
