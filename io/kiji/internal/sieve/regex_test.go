package sieve

import (
	"math/rand/v2"
	"regexp"
	"testing"
)

func TestByteRegexAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	letters := []rune("aAbkK\n+éÉ\u07ff\u0800ſ\u212a€\ud7ff\ue000\uffff😀\U0010ffff")
	for _, pattern := range []string{
		``, `.`, `..`, `(?-s).+`, `a|é+`, `[^a]{2,3}`, `(?i)k|s|é`, `\pL*`, `[é-😀]?\+`, `(a|b){2,}$`, `\w\b.*`, `[\x{d000}-\x{e100}]`, `[^\x00-\x{10ffff}]`, `(?:ab)*?€`,
	} {
		converted, err := ByteRegex(pattern)
		if err != nil {
			t.Fatal(err)
		}
		want := regexp.MustCompile(`(?s)\A(?:` + pattern + `)\z`)
		for range 2000 {
			text := ""
			for range random.IntN(4) {
				text += string(letters[random.IntN(len(letters))])
			}
			if got := matchAll([]string{converted}, []byte(text)); got != want.MatchString(text) {
				t.Fatalf("%s on %q: %t", pattern, text, got)
			}
		}
	}
}
