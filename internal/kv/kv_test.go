package kv

import (
	"bytes"
	"testing"
)

func TestPairsOfEveryLengthReadBack(t *testing.T) {
	var whole, pieced []byte
	var want [][]byte
	for _, k := range []int{0, 1, 127, 128, 20_000} {
		for _, v := range []int{0, 127, 128, 20_000} {
			key, value := bytes.Repeat([]byte{0x80}, k), bytes.Repeat([]byte{1}, v)
			whole, want = Append(whole, key, value), append(want, key, value)
			start := len(pieced)
			pieced = append(append(Begin(pieced), key...), value...)
			pieced = End(pieced, start, len(pieced)-v)
		}
	}
	if !bytes.Equal(whole, pieced) {
		t.Error("Begin and End differ from Append")
	}
	for key, value := range All(whole) {
		if !bytes.Equal(key, want[0]) || !bytes.Equal(value, want[1]) {
			t.Fatalf("got lengths %d and %d, want %d and %d", len(key), len(value), len(want[0]), len(want[1]))
		}
		want = want[2:]
	}
	if len(want) > 0 {
		t.Errorf("%d pairs are missing", len(want)/2)
	}
}
