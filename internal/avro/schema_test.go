package avro

import (
	"bytes"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"

	"github.com/sheaf/sheaf/internal/jsondoc"
)

func mustParse(t testing.TB, text string) *Schema {
	t.Helper()
	s, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func encodeJSON(s *Schema, text string) ([]byte, error) {
	v, err := new(jsondoc.Doc).Parse([]byte(text), jsondoc.Strict)
	if err != nil {
		return nil, err
	}
	return s.FromJSON(nil, v)
}

const trackSchema = `{"type":"record","name":"a.Track","fields":[{"name":"n","type":"int"},{"name":"tags","type":{"type":"array","items":["null","float","double","string"]}},
	{"name":"by","type":{"type":"map","values":{"type":"enum","name":"Role","symbols":["LEAD","GUEST"]}}},{"name":"id","type":{"type":"fixed","name":"b.ID","size":2}},
	{"name":"next","type":["null","Track"],"default":null}]}`

func TestJSONAgreesWithGoavro(t *testing.T) {
	const value = `{"n":-7,"tags":[null,0.5,0.123456789012,"é\n"],"by":{"ann":"GUEST"},"id":"\u0000ÿ","next":{"n":1,"tags":[],"by":{},"id":"ab","next":null}}`
	const wrapped = `{"n":-7,"tags":[null,{"float":0.5},{"double":0.123456789012},{"string":"é\n"}],"by":{"ann":"GUEST"},"id":"\u0000\u00ff","next":{"a.Track":{"n":1,"tags":[],"by":{},"id":"ab"}}}`
	codec, err := goavro.NewCodec(trackSchema)
	if err != nil {
		t.Fatal(err)
	}
	native, _, err := codec.NativeFromTextual([]byte(wrapped))
	if err != nil {
		t.Fatal(err)
	}
	want, _ := codec.BinaryFromNative(nil, native)
	s := mustParse(t, trackSchema)
	for _, text := range []string{value, wrapped} {
		if got, err := encodeJSON(s, text); err != nil || !bytes.Equal(got, want) {
			t.Errorf("got %x, want %x: %v", got, want, err)
		}
	}
	if got, err := s.AppendJSON(nil, want); err != nil || string(got) != value {
		t.Errorf("got %s: %v", got, err)
	}
}

// Avro 1.7.5 did not check defaults, so stored schemas may hold invalid ones.
func TestAnInvalidDefaultFailsOnlyWhenUsed(t *testing.T) {
	reader := mustParse(t, `{"type":"record","name":"R","fields":[{"name":"a","type":"int","default":"none"}]}`)
	var got map[string]int
	if err := reader.Decode([]byte{2}, &got); err != nil || got["a"] != 1 {
		t.Errorf("got %v: %v", got, err)
	}
	_, err := Resolve(mustParse(t, `{"type":"record","name":"R","fields":[]}`), reader).Convert(nil)
	if err == nil || !strings.Contains(err.Error(), "the default of R.a") {
		t.Error(err)
	}
}

func TestNumbersArePrintedAsInJava(t *testing.T) {
	got := mustParse(t, `{"type":"int","x":[1e2,0.00012,1234567.0,1e7,-0.0,12345678901234567890]}`).String()
	if want := `{"type":"int","x":[100.0,1.2E-4,1234567.0,1.0E7,-0.0,12345678901234567890]}`; got != want {
		t.Errorf("got %s", got)
	}
}

// A schema prints as one that prints the same, and no bytes break its readers.
func FuzzSchema(f *testing.F) {
	f.Add(trackSchema, []byte("\x0d\x02\x00\x00\x00ab\x00"))
	f.Add(`{"type":"record","name":"Loop","aliases":["x.Y"],"fields":[{"name":"l","type":"Loop","default":{}}]}`, []byte{})
	f.Add(`{"type":"array","items":"null"}`, []byte("\xfe\xff\xff\xff\xff\xff\xff\xff\x7f"))
	track := mustParse(f, trackSchema)
	f.Fuzz(func(t *testing.T, text string, value []byte) {
		s, err := Parse(text)
		if err != nil {
			return
		}
		if again := mustParse(t, s.String()); again.String() != s.String() {
			t.Fatalf("%s prints as %s", s, again)
		}
		_, _ = encodeJSON(s, "{}")
		for _, r := range []*Resolver{Resolve(s, track), Resolve(track, s)} {
			if converted, err := r.Convert(value); err == nil && !r.same {
				if _, err := r.Reader().AppendJSON(nil, converted); err != nil && !strings.Contains(err.Error(), "more than") {
					t.Fatalf("converted to %x: %v", converted, err)
				}
			}
		}
	})
}
