package hbaseexport_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sheaf/sheaf/internal/testkit/hbasetest"
	"github.com/sheaf/sheaf/io/files/writable"
	"github.com/sheaf/sheaf/io/internal/hbaseexport"
)

var cells = []hbaseexport.Cell{
	{Row: []byte("r\x00"), Family: []byte("f"), Timestamp: -1, Kind: hbaseexport.DeleteFamily},
	{Row: []byte("r\x00"), Family: []byte("f"), Qualifier: []byte("q"), Timestamp: 1 << 62, Kind: hbaseexport.Put, Value: []byte("\"\xff")},
}

// source returns cells as the test's encoders take them.
func source(cells []hbaseexport.Cell) (all []hbasetest.Cell) {
	for _, c := range cells {
		all = append(all, hbasetest.Cell{
			Row: c.Row, Family: c.Family, Qualifier: c.Qualifier, Timestamp: c.Timestamp, Kind: hbasetest.Kind(c.Kind), Value: c.Value, Tags: c.Tags,
		})
	}
	return all
}

func TestBothEncodings(t *testing.T) {
	for _, encode := range []func(...hbasetest.Cell) []byte{hbasetest.Result, hbasetest.OldResult} {
		for n := range len(cells) + 1 {
			got, err := hbaseexport.AppendCells(nil, encode(source(cells[:n])...))
			if diff := cmp.Diff(cells[:n], got, cmpopts.EquateEmpty()); err != nil || diff != "" {
				t.Error(err, diff)
			}
		}
		// One zero byte is an empty row in the newer encoding, so cuts start after it.
		for result := encode(source(cells)...); len(result) > 2; {
			result = result[:len(result)-1]
			if _, err := hbaseexport.AppendCells(nil, result); !errors.Is(err, writable.ErrMalformed) {
				t.Errorf("cut at %d: %v", len(result), err)
			}
		}
	}
}

func TestMarkers(t *testing.T) {
	// Each letter says whether f:q at 4, 5 and 6, f:other at 5, and g:q at 5 are hidden.
	for kind, want := range map[hbaseexport.Kind]string{
		hbaseexport.Put: "-----", hbaseexport.DeleteVersion: "-x---", hbaseexport.DeleteColumn: "xx---",
		hbaseexport.DeleteFamilyVersion: "-x-x-", hbaseexport.DeleteFamily: "xx-x-",
	} {
		var m hbaseexport.Markers
		f, q := []byte("f"), []byte("q")
		m.Add(&hbaseexport.Cell{Family: f, Qualifier: q, Timestamp: 5, Kind: kind})
		got := ""
		for _, hidden := range []bool{m.Hides(f, q, 4), m.Hides(f, q, 5), m.Hides(f, q, 6), m.Hides(f, []byte("other"), 5), m.Hides([]byte("g"), q, 5)} {
			got += map[bool]string{true: "x", false: "-"}[hidden]
		}
		if got != want {
			t.Errorf("%v hides %s, want %s", kind, got, want)
		}
	}
}

func FuzzResult(f *testing.F) {
	f.Add(hbasetest.Result(source(cells)...))
	f.Add(hbasetest.OldResult(source(cells)...))
	class, _ := writable.Lookup(hbaseexport.ValueClass)
	f.Fuzz(func(t *testing.T, result []byte) {
		got, err := hbaseexport.AppendCells(nil, result)
		if err != nil {
			return
		}
		again, err := hbaseexport.AppendCells(nil, hbasetest.Result(source(got)...))
		if text, _ := class.AppendJSON(nil, result); err != nil || !json.Valid(text) || !cmp.Equal(got, again, cmpopts.EquateEmpty()) {
			t.Fatalf("%v reads back as %v, %v, and prints as %s", got, again, err, text)
		}
	})
}

func ExampleAppendCells() {
	result := []byte("\x12\x0a\x10\x0a\x01r\x12\x01f\x1a\x01q\x20\x07\x28\x04\x32\x01v")
	cells, err := hbaseexport.AppendCells(nil, result)
	for _, c := range cells {
		fmt.Printf("%v %s %s:%s %d %s\n", c.Kind, c.Row, c.Family, c.Qualifier, c.Timestamp, c.Value)
	}
	fmt.Println(err)
	// Output:
	// Put r f:q 7 v
	// <nil>
}
