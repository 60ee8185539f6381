// Package xmlscan is a streaming XML 1.0 reader with namespaces, for RDF/XML
// and TriX.
//
// It exists because encoding/xml neither normalizes attribute values, nor reads
// the entities of a DOCTYPE, nor bounds their expansion. It never opens anything
// that a document refers to.
package xmlscan

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
)

// A Kind is a kind of token.
type Kind uint8

// The kinds of token. An empty element gives a Start and an End.
const (
	EOF Kind = iota
	Start
	End
	Text // one run of text may come as several tokens
	Comment
	Instruction
)

// A Reader reads tokens. Its fields describe the latest, until the next.
type Reader struct {
	Name  Name   // of a Start or an End
	Attrs []Attr // of a Start, without namespace declarations
	Text  []byte // of the other kinds
	// Declared, if set, is told of each namespace declaration.
	Declared func(prefix, space string)

	in       parse.Input
	open     []element
	closing  bool // the latest Start was an empty element
	seenRoot bool
	value    []byte

	names    map[string]*Name
	spaces   map[string]string // by prefix
	shadowed []binding
	entities entities
}

type element struct {
	name     Name
	shadowed int
}

var declaredEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']*)`)

// NewReader reads a document in the encoding that its byte order mark or its
// declaration names.
func NewReader(r io.Reader, c *parse.Config) (*Reader, error) {
	buffered := bufio.NewReaderSize(r, 256)
	head, err := buffered.Peek(256)
	if r = buffered; err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if m := declaredEncoding.FindSubmatch(head); m != nil && !strings.HasPrefix(strings.ToUpper(string(m[1])), "UTF") {
		encoding, err := ianaindex.IANA.Encoding(string(m[1]))
		if err != nil || encoding == nil {
			return nil, &parse.Error{Line: 1, Err: fmt.Errorf("unknown encoding %q", m[1])}
		}
		if name, _ := ianaindex.IANA.Name(encoding); name != "US-ASCII" { // its decoder would hide bad bytes
			r = encoding.NewDecoder().Reader(r)
		}
	} else if len(head) > 0 && head[0] >= 0xef {
		r = transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	}
	return &Reader{in: parse.NewInput(r, c), names: map[string]*Name{}, spaces: map[string]string{"xml": XMLSpace}}, nil
}

// Line returns the line on which the latest token starts.
func (r *Reader) Line() int64 { return r.in.Line(r.in.Mark) }

// Errorf returns an error at the latest token.
func (r *Reader) Errorf(format string, args ...any) error {
	return r.errorAt(r.in.Mark, fmt.Errorf(format, args...))
}

func (r *Reader) errorAt(i int, err error) error { return &parse.Error{Line: r.in.Line(i), Err: err} }

// Next reads a token. Outside the root element it gives only Start and EOF.
func (r *Reader) Next() (Kind, error) {
	if r.closing {
		r.closing = false
		return r.pop(), nil
	}
	for in := &r.in; ; {
		if in.Mark = in.Pos; len(in.Buf)-in.Pos < lex.Lookahead {
			if err := in.Need(lex.Lookahead); err != nil {
				return EOF, err
			}
			if in.Pos == len(in.Buf) {
				return EOF, r.atEOF()
			}
		}
		kind, err := r.token()
		switch {
		case err != nil || kind == Start || kind == End || len(r.open) > 0:
			return kind, err
		case kind == Text && !IsSpace(r.Text):
			return EOF, r.Errorf("text outside the root element: this is not XML")
		}
	}
}

// NextTag reads the next Start or End, past comments and white space.
func (r *Reader) NextTag() (Kind, error) {
	for {
		if !r.closing {
			r.in.Pos = skipSpace(r.in.Buf, r.in.Pos)
		}
		kind, err := r.Next()
		switch {
		case err != nil || kind <= End:
			return kind, err
		case kind == Text && !IsSpace(r.Text):
			return EOF, r.Errorf("expected an element, found the text %s", lex.Quote(bytes.TrimSpace(r.Text)))
		}
	}
}

// AppendText appends text up to the next Start or End, and returns which it is.
func (r *Reader) AppendText(dst []byte) ([]byte, Kind, error) {
	for {
		kind, err := r.Next()
		switch {
		case err != nil || kind <= End:
			return dst, kind, err
		case kind != Text:
		case len(dst)+len(r.Text) > parse.MaxText:
			return dst, EOF, r.Errorf("%w", parse.ErrTooLong)
		default:
			dst = append(dst, r.Text...)
		}
	}
}

func (r *Reader) atEOF() error {
	if len(r.open) > 0 {
		return r.Errorf("the input ends inside <%s>", r.open[len(r.open)-1].name.Qualified)
	}
	if !r.seenRoot {
		return r.Errorf("the input has no root element")
	}
	return nil
}

func (r *Reader) token() (Kind, error) {
	in := &r.in
	if in.Buf[in.Pos] != '<' {
		return Text, r.text()
	}
	var second byte
	if in.Pos+1 < len(in.Buf) {
		second = in.Buf[in.Pos+1]
	}
	switch {
	case second == '/':
		if err := r.scan((*Reader).endTag); err != nil {
			return EOF, err
		}
		return r.pop(), nil
	case second == '?':
		return Instruction, r.section("<?", "?>")
	case second != '!':
		if err := r.scan((*Reader).startTag); err != nil {
			return EOF, err
		}
		return Start, r.push()
	case in.Has("<!--"):
		return Comment, r.section("<!--", "-->")
	case in.Has("<![CDATA["):
		return Text, r.section("<![CDATA[", "]]>")
	case in.Has("<!DOCTYPE") && !r.seenRoot:
		return Comment, r.scan((*Reader).doctype)
	}
	return EOF, r.Errorf("unexpected markup after \"<!\"")
}

// errShort is a scanner's way to say that the buffer ends inside its token.
var errShort = errors.New("the input ends inside this markup")

// scan runs a scanner at Pos, and again on more input if it stops near the buffer's end.
func (r *Reader) scan(scanner func(r *Reader, b []byte, i int) (int, error)) error {
	for in := &r.in; ; {
		expanded := r.entities.expanded
		end, err := scanner(r, in.Buf, in.Pos)
		switch {
		case err == nil:
			in.Pos = end
			return nil
		case in.EOF && end >= len(in.Buf):
			return r.errorAt(in.Pos, errShort)
		case in.EOF || len(in.Buf)-end > lex.Lookahead:
			return r.errorAt(end, err)
		}
		r.entities.expanded = expanded
		if err := in.Fill(); err != nil {
			return err
		}
	}
}

func skipSpace(b []byte, i int) int {
	for i < len(b) && lex.IsSpace(b[i]) {
		i++
	}
	return i
}

// IsSpace reports whether b is only white space.
func IsSpace(b []byte) bool { return skipSpace(b, 0) == len(b) }
