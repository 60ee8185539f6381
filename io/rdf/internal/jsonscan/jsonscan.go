// Package jsonscan reads a JSON document for JSON-LD and RDF/JSON. It adds to
// encoding/json the checks without which text would be changed or lost in
// silence, and gives errors a line.
package jsonscan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/sheaf/sheaf/io/rdf/internal/lex"
	"github.com/sheaf/sheaf/io/rdf/internal/parse"
)

// A Document is valid JSON, held in memory. Its Decoder keeps numbers as written.
type Document struct {
	*json.Decoder
	in parse.Input
}

// Read reads and checks a whole document.
func Read(r io.Reader) (*Document, error) {
	d := &Document{in: parse.NewInput(r, &parse.Config{})}
	for !d.in.EOF {
		if err := d.in.Fill(); errors.Is(err, parse.ErrTooLong) {
			return nil, &parse.Error{Err: fmt.Errorf("a JSON document is longer than %d MiB", parse.MaxText>>20)}
		} else if err != nil {
			return nil, err
		}
	}
	if d.in.Take(parse.BOM) {
		d.in.Buf = d.in.Buf[len(parse.BOM):]
	}
	if at, err := check(d.in.Buf); err != nil {
		return nil, &parse.Error{Line: d.in.Line(at), Err: err}
	}
	d.Decoder = json.NewDecoder(bytes.NewReader(d.in.Buf))
	d.UseNumber()
	return d, nil
}

// check returns the first fault and its offset.
func check(b []byte) (int, error) {
	if !json.Valid(b) {
		err := json.Unmarshal(b, new(struct{}))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return max(0, int(syntax.Offset)-1), fmt.Errorf("bad JSON: %w", err)
		}
		return 0, err
	}
	escapes := lex.Scanner{JoinSurrogates: true}
	for i, n := 0, 0; i < len(b); i += n {
		var r rune
		switch r, n = utf8.DecodeRune(b[i:]); {
		case r == utf8.RuneError && n == 1:
			return i, lex.ErrUTF8
		case r == '\\' && b[i+1] != 'u':
			n = 2
		case r == '\\':
			var err error
			if _, n, err = escapes.NumericEscape(b[i:]); err != nil {
				return i, fmt.Errorf("%w in a string", err)
			}
		}
	}
	return 0, nil
}

// Bytes returns the document's text.
func (d *Document) Bytes() []byte { return d.in.Buf }

// Line returns the line on which the latest token ends.
func (d *Document) Line() int64 { return d.in.Line(int(d.InputOffset())) }

// Errorf returns an error at the latest token.
func (d *Document) Errorf(format string, args ...any) error {
	return &parse.Error{Line: d.Line(), Err: fmt.Errorf(format, args...)}
}

// Value decodes the next value as json.Unmarshal does into an any, but refuses
// a repeated key rather than drop its first value. Each member of an object
// passes through visit, if that is set, which may replace the value.
func (d *Document) Value(visit func(key string, value any) any) (any, error) {
	return d.value(visit, 0)
}

func (d *Document) value(visit func(string, any) any, depth int) (any, error) {
	token, err := d.Token()
	if _, nested := token.(json.Delim); !nested {
		return token, err
	}
	if depth == lex.MaxDepth {
		return nil, d.Errorf("%w", lex.ErrDepth)
	}
	if token == json.Delim('[') {
		array := []any{}
		err := d.Items(func() error {
			item, err := d.value(visit, depth+1)
			array = append(array, item)
			return err
		})
		return array, err
	}
	object := map[string]any{}
	return object, d.Members(func(key string) error {
		if _, repeated := object[key]; repeated {
			return d.Errorf("key %s appears twice in one object", lex.Quote(key))
		}
		value, err := d.value(visit, depth+1)
		if visit != nil {
			value = visit(key, value)
		}
		object[key] = value
		return err
	})
}

// Items calls read before each item of the array just opened, and closes it.
func (d *Document) Items(read func() error) error {
	for d.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

// Members calls read before each value of the object just opened, and closes it.
func (d *Document) Members(read func(key string) error) error {
	return d.Items(func() error {
		key, err := d.Token()
		if name, ok := key.(string); ok {
			return read(name)
		}
		return err
	})
}
