package sieve

import (
	"fmt"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"

	"rsc.io/binaryregexp"
)

// AnyBytes is the store's pattern for any run of bytes.
const AnyBytes = `(?s:.*)`

// Quote returns the store's pattern for exactly these bytes.
func Quote[T string | []byte](b T) string {
	var pattern strings.Builder
	for i := range len(b) {
		if c := b[i]; c < utf8.RuneSelf && (unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) || c == ':') {
			pattern.WriteByte(c)
		} else {
			fmt.Fprintf(&pattern, `\x%02x`, c)
		}
	}
	return pattern.String()
}

// ByteRegex turns a pattern over text into the pattern over its UTF-8 bytes that
// stores take. It drops "^", since the result follows a prefix.
func ByteRegex(pattern string) (string, error) {
	// As in HBase, "." also matches a line break.
	re, err := syntax.Parse(pattern, syntax.Perl|syntax.DotNL)
	if err != nil {
		return "", err
	}
	pattern = overBytes(re)
	_, err = binaryregexp.Compile(pattern)
	return pattern, err
}

func overBytes(re *syntax.Regexp) string {
	parts := make([]string, len(re.Sub))
	for i, sub := range re.Sub {
		parts[i] = overBytes(sub)
	}
	switch re.Op {
	case syntax.OpBeginText, syntax.OpBeginLine:
		return "(?:)"
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			ranges := []rune{r, r}
			for other := unicode.SimpleFold(r); re.Flags&syntax.FoldCase != 0 && other != r; other = unicode.SimpleFold(other) {
				ranges = append(ranges, other, other)
			}
			parts = append(parts, classOverBytes(ranges))
		}
	case syntax.OpCharClass:
		return classOverBytes(re.Rune)
	case syntax.OpAnyChar:
		return classOverBytes([]rune{0, unicode.MaxRune})
	case syntax.OpAnyCharNotNL:
		return classOverBytes([]rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune})
	case syntax.OpAlternate:
		return "(?:" + strings.Join(parts, "|") + ")"
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest:
		return "(?:" + parts[0] + ")" + map[syntax.Op]string{syntax.OpStar: "*", syntax.OpPlus: "+", syntax.OpQuest: "?"}[re.Op]
	case syntax.OpRepeat:
		return "(?:" + parts[0] + ")" + strings.Replace(fmt.Sprintf("{%d,%d}", re.Min, re.Max), "-1", "", 1)
	case syntax.OpConcat, syntax.OpCapture:
	default: // assertions, which hold no characters
		return re.String()
	}
	return strings.Join(parts, "")
}

// classOverBytes takes pairs of first and last characters.
func classOverBytes(ranges []rune) string {
	var options []string
	for i := 0; i < len(ranges); i += 2 {
		options = appendRange(options, ranges[i], ranges[i+1])
	}
	switch len(options) {
	case 0:
		return `[^\x00-\xff]`
	case 1:
		return options[0]
	}
	return "(?:" + strings.Join(options, "|") + ")"
}

// appendRange splits lo..hi until, in each part, every byte of the UTF-8 runs
// through its own range whatever the other bytes are.
func appendRange(options []string, lo, hi rune) []string {
	const firstSurrogate, lastSurrogate = 0xD800, 0xDFFF
	if lo >= firstSurrogate && hi <= lastSurrogate {
		return options
	}
	cuts := []rune{0x7F, 0x7FF, firstSurrogate - 1, lastSurrogate, 0xFFFF}
	for tail := rune(0x3F); hi >= utf8.RuneSelf && tail < unicode.MaxRune; tail = tail<<6 | 0x3F {
		if lo&tail != 0 {
			cuts = append(cuts, lo|tail)
		}
		if hi&tail != tail {
			cuts = append(cuts, hi&^tail-1)
		}
	}
	for _, cut := range cuts {
		if lo <= cut && cut < hi {
			return appendRange(appendRange(options, lo, cut), cut+1, hi)
		}
	}
	first, last, pattern := string(lo), string(hi), ""
	for i := range len(first) {
		if first[i] == last[i] {
			pattern += Quote(first[i : i+1])
		} else {
			pattern += "[" + Quote(first[i:i+1]) + "-" + Quote(last[i:i+1]) + "]"
		}
	}
	return append(options, pattern)
}
