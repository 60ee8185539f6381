package lex

import (
	"errors"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

// Lookahead is the most bytes that a scanner examines past the index it
// returns. A result nearer than this to the end of a partial buffer may change
// once there is more input.
const Lookahead = 16

// MaxDepth is how deep any construct of any syntax may nest.
const MaxDepth = 1024

// Errors that more than one syntax reports.
var (
	ErrDepth = fmt.Errorf("nested more than %d levels deep", MaxDepth)
	ErrUTF8  = errors.New("invalid UTF-8 (convert the file to UTF-8 first)")

	errOpenIRI    = errors.New("IRI has no closing '>'")
	errOpenString = errors.New("string has no closing quote")
)

// A Scanner holds the space in which escapes are decoded. Text that it returns
// points into that space or into the input, and is valid until its next call.
type Scanner struct {
	// JoinSurrogates accepts a UTF-16 pair of \u escapes as one character.
	JoinSurrogates bool
	// BlankPrefix is put before each blank node label by [Scanner.Term].
	BlankPrefix string

	decoded []byte
}

// IRI scans the IRI reference whose '<' is at b[i].
func (s *Scanner) IRI(b []byte, i int) (iri []byte, end int, err error) {
	end = iriChars.Span(b, i+1)
	if end < len(b) && b[end] == '>' {
		return b[i+1 : end], end + 1, nil
	}
	return s.escapedIRI(b, i+1, end)
}

func (s *Scanner) escapedIRI(b []byte, from, i int) ([]byte, int, error) {
	s.decoded = s.decoded[:0]
	for ; ; i = iriChars.Span(b, from) {
		s.decoded = append(s.decoded, b[from:i]...)
		switch {
		case i == len(b) || b[i] == '\n' || b[i] == '\r':
			return nil, i, errOpenIRI
		case b[i] == '>':
			return s.decoded, i + 1, nil
		case b[i] != '\\':
			return nil, i, badIRIByte(b[i])
		}
		r, n, err := s.NumericEscape(b[i:])
		if err != nil {
			return nil, i, fmt.Errorf("%w in an IRI", err)
		}
		if r < utf8.RuneSelf && iriChars.special[r] != 0 {
			return nil, i, badIRIByte(byte(r))
		}
		s.decoded, from = utf8.AppendRune(s.decoded, r), i+n
	}
}

func badIRIByte(c byte) error {
	switch {
	case c >= utf8.RuneSelf:
		return ErrUTF8
	case c == ' ':
		return errors.New("space in an IRI (write it as %20)")
	}
	return fmt.Errorf("%q in an IRI (write it as %%%02X)", c, c)
}

// Quoted scans the string whose opening quote, of either kind, is at b[i]. A
// long string opens and closes with three. If verbatim is set, the text needs
// no escapes in N-Triples.
func (s *Scanner) Quoted(b []byte, i int, long bool) (text []byte, verbatim bool, end int, err error) {
	quote, class, from := b[i], stringChars, i+1
	if quote == '\'' {
		class = singleChars
	}
	if long {
		from += 2
	}
	i = class.Span(b, from)
	if !long && i < len(b) && b[i] == quote {
		return b[from:i], true, i + 1, nil
	}
	decoded, verbatim := s.decoded[:0], true
	for i < len(b) {
		switch c := b[i]; {
		case c == '\\':
			r, n, err := s.escape(b[i:])
			if err != nil {
				return nil, false, i, fmt.Errorf("%w in a string", err)
			}
			if from < i {
				decoded = append(decoded, b[from:i]...)
			}
			decoded = utf8.AppendRune(decoded, r)
			verbatim = verbatim && !needsEscape(r)
			i += n
			if from = i; i < len(b) && b[i] == '\\' {
				continue
			}
		case c == quote && (!long || i+2 < len(b) && b[i+1] == quote && b[i+2] == quote):
			if text = b[from:i]; len(decoded) > 0 {
				s.decoded = append(decoded, text...)
				text = s.decoded
			}
			if long {
				i += 2
			}
			return text, verbatim, i + 1, nil
		case !long && (c == '\n' || c == '\r'):
			return nil, false, i, errOpenString
		default:
			r, n := utf8.DecodeRune(b[i:])
			if r == utf8.RuneError {
				return nil, false, i, ErrUTF8
			}
			verbatim = verbatim && !needsEscape(r)
			i += n
		}
		i = class.Span(b, i)
	}
	return nil, false, i, errOpenString
}

func needsEscape(r rune) bool {
	return r < utf8.RuneSelf && stringChars.special[r] != 0 || r|1 == 0xffff
}

var unescaped = [256]byte{'t': '\t', 'b': '\b', 'n': '\n', 'r': '\r', 'f': '\f', '"': '"', '\'': '\'', '\\': '\\'}

// escape decodes the escape that starts b, and returns its length.
func (s *Scanner) escape(b []byte) (rune, int, error) {
	if len(b) > 1 && unescaped[b[1]] != 0 {
		return rune(unescaped[b[1]]), 2, nil
	}
	return s.NumericEscape(b)
}

// NumericEscape decodes the \u or \U escape that starts b, and returns its length.
func (s *Scanner) NumericEscape(b []byte) (rune, int, error) {
	r, n := hexEscape(b)
	switch {
	case n == 0:
		return 0, 0, fmt.Errorf("bad escape %#q", b[:min(len(b), 2)])
	case utf8.ValidRune(r):
		return r, n, nil
	case s.JoinSurrogates && n == 6:
		if low, m := hexEscape(b[n:]); m == 6 && utf16.DecodeRune(r, low) != utf8.RuneError {
			return utf16.DecodeRune(r, low), 12, nil
		}
	}
	return 0, 0, fmt.Errorf("escape %#q, which is not a Unicode character,", b[:n])
}

// hexDigits maps a hexadecimal digit to its value, and other bytes to -1.
var hexDigits = func() (t [256]int8) {
	for c := range t {
		switch lower := c | 0x20; {
		case '0' <= c && c <= '9':
			t[c] = int8(c - '0')
		case 'a' <= lower && lower <= 'f':
			t[c] = int8(lower - 'a' + 10)
		default:
			t[c] = -1
		}
	}
	return t
}()

// hexEscape decodes \uXXXX or \UXXXXXXXX. Its length is 0 if b starts with neither.
func hexEscape(b []byte) (rune, int) {
	if len(b) < 6 || b[0] != '\\' {
		return 0, 0
	}
	r := hex4(b[2:6])
	switch {
	case r >= 0 && b[1] == 'u':
		return r, 6
	case r >= 0 && b[1] == 'U' && len(b) >= 10 && hex4(b[6:10]) >= 0:
		return r<<16 | hex4(b[6:10]), 10
	}
	return 0, 0
}

// hex4 is negative unless b starts with four hexadecimal digits.
func hex4(b []byte) rune {
	return rune(hexDigits[b[3]]) | rune(hexDigits[b[2]])<<4 | rune(hexDigits[b[1]])<<8 | rune(hexDigits[b[0]])<<12
}

// Found describes what is at b[i], for a message that says what was expected.
func Found(b []byte, i int) string {
	switch {
	case i >= len(b):
		return "the end of the input"
	case b[i] == '\n' || b[i] == '\r':
		return "the end of the line"
	}
	r, n := utf8.DecodeRune(b[i:])
	if r == utf8.RuneError && n == 1 {
		return fmt.Sprintf("byte 0x%02X (the file is not UTF-8)", b[i])
	}
	return fmt.Sprintf("%q", r)
}

// Quote quotes text for a message, shortened if it is long.
func Quote[T ~string | ~[]byte](text T) string {
	if len(text) > 100 {
		return fmt.Sprintf("%.80q...", string(text[:100]))
	}
	return fmt.Sprintf("%q", string(text))
}
