package freetext

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestTokens(t *testing.T) {
	long := strings.Repeat("é", 255)
	for _, c := range []struct {
		tokenizer  Tokenizer
		text, want string
	}{
		{Standard, "The quick brown Fox's e-mail 3.14", "quick brown fox's e mail 3.14"},
		{Standard, "snow ☃ 😀 U.S. 日本", "snow u.s 日 本"},
		{Standard, "2016-02-29T12:30:45.123Z", "2016 02 29t12 30 45.123z"},
		{Standard, long + "x", long + " x"},
		{Simple, " The\te-mail, ☃", "the e-mail, ☃"},
	} {
		got := bytes.Join(slices.Collect(c.tokenizer.Tokens([]byte(c.text))), []byte(" "))
		if string(got) != c.want {
			t.Errorf("%s tokens of %q = %q, want %q", c.tokenizer, c.text, got, c.want)
		}
	}
}

func TestQueries(t *testing.T) {
	tokens := slices.Collect(Standard.Tokens([]byte("The quick brown fox sent an e-mail")))
	for text, want := range map[string]bool{
		"FOX": true, "fo": false, "fo*": true, "*own": true, "*bro": false, "the": false,
		"fox quick": true, "fox and dog": false, "fox&&quick": true, "dog||fox": true, "dog | cat": false,
		"!dog": true, "not not fox": true, "fox !quick": false, "NOT fox OR quick": true,
		"fox OR dog AND cat": true, "(fox OR dog) AND cat": false,
		`"quick brown"`: true, `"brown quick"`: false, "e-mail": true, `"or"`: false,
	} {
		q, _, err := Standard.Parse(text)
		if err != nil {
			t.Errorf("Parse(%q): %v", text, err)
		} else if got := q.Matches(tokens); got != want {
			t.Errorf("%q matches = %v, want %v", text, got, want)
		}
	}
	for _, text := range []string{
		"", "fox AND", "OR fox", "(fox", "fox)", "()", `"fox`, "*", "*o*", "f*x", strings.Repeat("!", MaxDepth+1) + "fox",
	} {
		if _, _, err := Standard.Parse(text); err == nil {
			t.Errorf("Parse(%q) succeeded", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`(fo* || *ox) AND NOT "brown dog"`)
	f.Fuzz(func(t *testing.T, text string) {
		if q, _, err := Standard.Parse(text); err == nil && q.Selective() && q.Matches(nil) {
			t.Fatal("a selective query matches a literal without tokens")
		}
	})
}
