package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func native(v Value) any {
	switch v.Kind() {
	case Array:
		items := []any{}
		for _, item := range v.Items() {
			items = append(items, native(item))
		}
		return items
	case Object:
		members := map[string]any{}
		for key, value := range v.Members() {
			members[key.Text()] = native(value)
		}
		return members
	default:
		return map[Kind]any{Bool: v.Text() == "true", Number: json.Number(v.Text()), String: v.Text()}[v.Kind()]
	}
}

func TestDialects(t *testing.T) {
	const text = "// a\n{a: 'it\\'s', /* b */\n\"c\": [1]}"
	v, err := new(Doc).Parse([]byte(text), Lenient)
	if err != nil || !reflect.DeepEqual(native(v), map[string]any{"a": "it's", "c": []any{json.Number("1")}}) {
		t.Fatal(err)
	}
	for dialect, line := range map[Dialect]int{Strict: 1, Comments: 2} {
		_, err := new(Doc).Parse([]byte(text), dialect)
		if e, ok := errors.AsType[*SyntaxError](err); !ok || e.Line != line {
			t.Errorf("dialect %d: %#v", dialect, err)
		}
	}
}

// The strict dialect is encoding/json's, less what that library mends silently.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-0.5e+3,true,null],"b\n\u00e9":"\ud83d\ude00\/"}`, `01`, `"\ud800"`, `[1,]`, "\"\x01\"", `nul`, ``} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var quoted string
		if err := json.Unmarshal(AppendString(nil, text), &quoted); err != nil || utf8.Valid(text) && quoted != string(text) {
			t.Fatalf("quoted as %q: %v", quoted, err)
		}
		_, lenientErr := new(Doc).Parse(text, Lenient)
		v, err := new(Doc).Parse(text, Strict)
		text = bytes.TrimPrefix(text, []byte("\uFEFF"))
		if err != nil {
			if json.Valid(text) && utf8.Valid(text) && !strings.Contains(err.Error(), "surrogate") && !strings.Contains(err.Error(), "nested") {
				t.Fatal(err)
			}
			return
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := errors.Join(lenientErr, decoder.Decode(&want)); err != nil || !json.Valid(text) || !reflect.DeepEqual(native(v), want) {
			t.Fatalf("got %v, want %v: %v", native(v), want, err)
		}
	})
}
