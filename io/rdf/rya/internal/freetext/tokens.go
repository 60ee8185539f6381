// Package freetext splits literals into words and evaluates Rya's free-text
// queries. It knows nothing of how the index is stored.
package freetext

import (
	"bytes"
	"iter"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
)

// A Tokenizer is a way to split text into lower-case tokens.
type Tokenizer string

const (
	// Standard follows Lucene's standard analyzer: Unicode word boundaries, with
	// punctuation, symbols and English stop words dropped.
	Standard Tokenizer = "standard"
	// Simple splits at white space only.
	Simple Tokenizer = "simple"
)

// maxToken is the length, in UTF-16 units, at which Lucene cuts a word.
const maxToken = 255

var stopWords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`a an and are as at be but by for if in into is it no not of on or
		such that the their then there these they this to was will with`) {
		set[word] = true
	}
	return set
}()

// Tokens returns the tokens of text in order, repeats included. They stay valid
// and do not alias text.
func (t Tokenizer) Tokens(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		split := standardWords
		if t == Simple {
			split = bytes.FieldsSeq
		}
		for word := range split(bytes.ToLower(text)) {
			for len(word) > 0 {
				n := pieceLen(word)
				if !yield(word[:n]) {
					return
				}
				word = word[n:]
			}
		}
	}
}

func standardWords(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for segments := words.FromBytes(text); segments.Next(); {
			word := segments.Value()
			if bytes.ContainsFunc(word, isWordRune) && !stopWords[string(word)] && !yield(word) {
				return
			}
		}
	}
}

func isWordRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Nl, r)
}

// pieceLen returns how many bytes of word make up its first token.
func pieceLen(word []byte) int {
	if len(word) <= maxToken {
		return len(word)
	}
	n := 0
	for units := 0; n < len(word); {
		r, size := utf8.DecodeRune(word[n:])
		if units += utf16.RuneLen(r); units > maxToken {
			break
		}
		n += size
	}
	return n
}

// AppendReversed appends token with its characters in reverse order.
func AppendReversed(dst, token []byte) []byte {
	for len(token) > 0 {
		_, size := utf8.DecodeLastRune(token)
		dst = append(dst, token[len(token)-size:]...)
		token = token[:len(token)-size]
	}
	return dst
}
