package parse

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/io/rdf/internal/lex"
)

// ReadJSON reads and checks a whole JSON document. The Input holds its text, to
// which the offsets of its values refer.
func ReadJSON(r io.Reader) (jsondoc.Value, *Input, error) {
	in := NewInput(r, &Config{})
	for !in.EOF {
		if err := in.Fill(); errors.Is(err, ErrTooLong) {
			return jsondoc.Value{}, nil, &Error{Err: fmt.Errorf("a JSON document is longer than %d MiB", MaxText>>20)}
		} else if err != nil {
			return jsondoc.Value{}, nil, err
		}
	}
	in.Buf = bytes.TrimPrefix(in.Buf, []byte(BOM))
	root, err := new(jsondoc.Doc).Parse(in.Buf, jsondoc.Strict)
	if syntax, ok := errors.AsType[*jsondoc.SyntaxError](err); ok {
		err = &Error{Line: int64(syntax.Line), Err: fmt.Errorf("bad JSON: %w", err)}
	}
	return root, &in, err
}

// RepeatedKey is the error for an object that has a key twice. JSON parsers differ
// in which of its values they drop.
func RepeatedKey(key jsondoc.Value) error {
	return &Error{Line: int64(key.Line()), Err: fmt.Errorf("key %s appears twice in one object", lex.Quote(key.Bytes()))}
}
