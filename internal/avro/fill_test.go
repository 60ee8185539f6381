package avro

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

type fillPlace struct {
	City string  `avro:"city"`
	Lat  float64 `avro:"lat"`
}

type fillTarget struct {
	N      int64       `avro:"count"`
	Kind   string      `avro:"kind"`
	Home   *fillPlace  `avro:"home"`
	Places []fillPlace `avro:"places"`
	Score  *float32    `avro:"score"`
	Added  string      `avro:"added"`
	Later  int         `avro:"later"` // in neither schema
	OK     bool
}

// The one-pass decoder gives what conversion and the library give together.
func TestFillerAgreesWithTheLibrary(t *testing.T) {
	const place = `{"type":"record","name":"Place","fields":[{"name":"lat","type":"float"},{"name":"city","type":"string"}]}`
	writer := mustParse(t, `{"type":"record","name":"W","fields":[{"name":"home","type":["null",`+place+`]},{"name":"gone","type":{"type":"map","values":"int"}},{"name":"n","type":"int"},
		{"name":"kind","type":{"type":"enum","name":"K","symbols":["A","B","C"]}},{"name":"places","type":{"type":"array","items":"Place"}},{"name":"score","type":["int","null"]},{"name":"OK","type":"boolean"}]}`)
	reader := mustParse(t, `{"type":"record","name":"R","fields":[{"name":"OK","type":"boolean"},{"name":"count","aliases":["n"],"type":"long"},{"name":"added","type":"string","default":"new"},
		{"name":"kind","type":{"type":"enum","name":"K","symbols":["C","A"]}},{"name":"home","type":[`+place+`,"null"]},{"name":"places","type":{"type":"array","items":"Place"}},{"name":"score","type":["null","float"]}]}`)
	value, err := encodeJSON(writer, `{"home":{"lat":1.5,"city":"Oak"},"gone":{"k":1},"n":-3,"kind":"C","places":[{"lat":2,"city":"a"},{"lat":3,"city":""}],"score":7,"OK":true}`)
	if err != nil {
		t.Fatal(err)
	}
	random, decoded := rand.New(rand.NewPCG(7, 8)), 0
	for _, r := range []*Resolver{Resolve(writer, reader), Resolve(writer, writer)} {
		if r.reader == reader && r.fillerFor(reflect.TypeFor[*fillTarget]()) == nil {
			t.Fatal("the filler does not cover the target")
		}
		for range 3000 {
			src := append([]byte{}, value...)
			src[random.IntN(len(src))] = byte(2 * random.IntN(3))
			var got, want fillTarget
			converted, wantErr := r.Convert(src)
			if wantErr == nil {
				wantErr = r.reader.Decode(converted, &want)
			}
			if err := r.Decode(src, &got); (err == nil) != (wantErr == nil) || err == nil && !cmp.Equal(got, want, cmpopts.EquateNaNs()) {
				t.Fatalf("%x: got %+v, %v; want %+v, %v", src, got, err, want, wantErr)
			}
			if wantErr == nil {
				decoded++
			}
		}
	}
	if decoded < 1000 {
		t.Errorf("only %d values decoded", decoded)
	}
}

func TestAReusedTargetKeepsNothingOfTheLastValue(t *testing.T) {
	type covered struct {
		A   int32  `avro:"a"`
		B   string `avro:"b"`
		Own int    `avro:"-"`
	}
	type uncovered struct {
		covered
		M map[string]int32 `avro:"m"`
	}
	s := mustParse(t, `{"type":"record","name":"R","fields":[{"name":"a","type":"int"},{"name":"m","type":{"type":"map","values":"int"}}]}`)
	src, err := encodeJSON(s, `{"a":2,"m":{"new":2}}`)
	if err != nil {
		t.Fatal(err)
	}
	for got, want := range map[any]any{
		&covered{1, "stale", 7}: &covered{2, "", 7},
		&uncovered{covered{1, "stale", 7}, map[string]int32{"stale": 1}}: &uncovered{covered{2, "", 7}, map[string]int32{"new": 2}},
	} {
		if err := Resolve(s, s).Decode(src, got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}
