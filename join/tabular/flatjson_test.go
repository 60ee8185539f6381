package tabular

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Whatever the short cut accepts, the parser reads the same way.
func TestFlatJSONAgreesWithTheParser(t *testing.T) {
	names := []string{"id", "a", "é\"b"}
	flat := flatJSON{}.with(names...)
	parser := jsonReader{encoder: &encoder{rowFormat: &rowFormat{Table: shape{Columns: names}}, cells: make([]cell, 3)}, positions: positionsOf(names)}
	seeds := []string{
		`{"id":"0123456789abcdefgh","a":-10.25,"é\"b":null}`, `{"id": true, "é\"b": "blé à l'été, déjà"}` + "\r\n", `{"a":0,"é\"b":false}`, `{"id":""}`,
	}
	const alphabet = "\"\\{}[],:. -+01e9nu\t\x00\x1f\x7f\x80\xc3\xff!#"
	random := rand.New(rand.NewPCG(4, 5))
	accepted := 0
	for i := range 200_000 {
		line := []byte(seeds[i%len(seeds)])
		for range min(i/len(seeds), 1+random.IntN(2)) {
			at := random.IntN(len(line))
			line = slices.Replace(line, at, at+random.IntN(2), []byte{alphabet[random.IntN(len(alphabet))]}[:random.IntN(2)]...)
		}
		got := make([]cell, 3)
		if !flat.scan(line, got) {
			if i < len(seeds) {
				t.Errorf("%q is left to the parser", line)
			}
			continue
		}
		accepted++
		if ok, err := parser.parse(line); !ok {
			t.Fatalf("%q is accepted, but: %v", line, err)
		}
		for j, want := range parser.cells {
			if got[j].kind == plain {
				got[j].kind = text
			}
			if got[j].kind != want.kind || string(got[j].data) != string(want.data) {
				t.Fatalf("%q: column %d is %v, want %v", line, j, got[j], want)
			}
		}
	}
	if accepted < 10_000 {
		t.Errorf("only %d lines took the short cut", accepted)
	}
}
