package xmlscan

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/sheaf/sheaf/io/rdf/internal/lex"
)

var (
	allChars   = lex.NewClass("")
	textChars  = lex.NewClass("<&")
	valueChars = lex.NewClass("<&\"'")
	newline    = []byte{'\n'}
)

func badChar(b []byte, i int) error {
	r, _ := utf8.DecodeRune(b[i:])
	if r == utf8.RuneError {
		return errors.New("invalid UTF-8 (name the file's encoding in its XML declaration)")
	}
	return fmt.Errorf("XML does not allow the character %U", r)
}

// text reads a piece of text: a plain run, a reference or a line end.
func (r *Reader) text() error {
	in := &r.in
	b, end := in.Buf, textChars.Span(in.Buf, in.Pos)
	for end < len(b) && (b[end] == '\n' || b[end] == '\t') {
		end = textChars.Span(b, end+1)
	}
	switch {
	case end > in.Pos:
		r.Text, in.Pos = b[in.Pos:end], end
	case in.Take("\r\n") || in.Take("\r"):
		r.Text = newline
	case b[end] == '&':
		err := r.scan(func(r *Reader, b []byte, i int) (end int, err error) {
			r.value, end, err = r.entities.appendReference(r.value[:0], b, i, inText, r.in.Offset())
			return end, err
		})
		r.Text = r.value
		return err
	default:
		return r.errorAt(end, badChar(b, end))
	}
	return nil
}

// section reads the text between two delimiters.
func (r *Reader) section(opener, closer string) error {
	return r.scan(func(r *Reader, b []byte, i int) (int, error) {
		i += len(opener)
		end := after(b, i, closer)
		if end < 0 {
			return len(b), errShort
		}
		var err error
		if r.Text, err = normalize(b[i : end-len(closer)]); err != nil {
			return i, err
		}
		return end, nil
	})
}

// after returns the index after the first s from b[i] on, or -1.
func after(b []byte, i int, s string) int {
	if n := bytes.Index(b[i:], []byte(s)); n >= 0 {
		return i + n + len(s)
	}
	return -1
}

// normalize checks raw text's characters and turns its line ends into LF.
func normalize(text []byte) ([]byte, error) {
	for i := allChars.Span(text, 0); i < len(text); i = allChars.Span(text, i+1) {
		if !lex.IsSpace(text[i]) {
			return nil, badChar(text, i)
		}
	}
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), newline), []byte{'\r'}, newline)
	}
	return text, nil
}

// attrValue scans the quoted value at b[i] into r.value.
func (r *Reader) attrValue(b []byte, i int) (_ int, err error) {
	if i == len(b) || b[i] != '"' && b[i] != '\'' {
		return i, fmt.Errorf("expected a value in quotes, found %s", lex.Found(b, i))
	}
	quote := b[i]
	r.value = r.value[:0]
	for i++; err == nil; {
		end := valueChars.Span(b, i)
		if r.value, i = append(r.value, b[i:end]...), end+1; end == len(b) {
			return end, errShort
		}
		switch c := b[end]; {
		case c == quote:
			return i, nil
		case c == '"' || c == '\'':
			r.value = append(r.value, c)
		case c == '\r' && i < len(b) && b[i] == '\n':
		case lex.IsSpace(c):
			r.value = append(r.value, ' ')
		case c == '<':
			return end, errors.New("'<' in an attribute's value (is a quote missing?)")
		case c != '&':
			return end, badChar(b, end)
		default:
			r.value, i, err = r.entities.appendReference(r.value, b, end, inValue, r.in.Offset())
		}
	}
	return i, err
}

// AppendEscaped appends text as canonical XML writes it, in an attribute's
// value or else in content. It fails on a character that XML 1.0 cannot hold.
func AppendEscaped(dst, text []byte, attribute bool) ([]byte, error) {
	for {
		i := escapeChars.Span(text, 0)
		if dst = append(dst, text[:i]...); i == len(text) {
			return dst, nil
		}
		switch c := text[i]; {
		case attribute && c == '>', !attribute && (c == '"' || c == '\t' || c == '\n'):
			dst = append(dst, c)
		case escapes[c] == "":
			return dst, badChar(text, i)
		default:
			dst = append(dst, escapes[c]...)
		}
		text = text[i+1:]
	}
}

var (
	escapeChars = lex.NewClass(`<>&"`)
	escapes     = [256]string{'<': "&lt;", '>': "&gt;", '&': "&amp;", '"': "&quot;", '\t': "&#x9;", '\n': "&#xA;", '\r': "&#xD;"}
)
