package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/io/files"
)

// parseRecord returns ok if the line holds a record, and no error if it is blank.
func parseRecord(doc *jsondoc.Doc, line []byte) (record jsondoc.Value, ok bool, err error) {
	if line = bytes.TrimSpace(line); len(line) == 0 {
		return record, false, nil
	}
	if line[0] == '[' || len(line) == 1 {
		return record, false, errors.New("JSON Lines holds one whole object on each line; convert other JSON with jq -c")
	}
	if record, err = doc.Parse(line, jsondoc.Strict); err == nil && record.Kind() != jsondoc.Object {
		err = fmt.Errorf("expected an object, found %s", record.Describe())
	}
	return record, err == nil, err
}

func positionsOf(names []string) map[string]int {
	positions := make(map[string]int, len(names))
	for i, name := range names {
		positions[name] = i
	}
	return positions
}

func (f *rowFormat) readJSON(split *files.Split[rowBatch]) error {
	positions, flat := positionsOf(f.Table.Columns), flatJSON{}.with(f.Table.Columns...)
	return split.Lines(func(block *files.Block, out *files.Results[rowBatch]) error {
		r := jsonReader{encoder: f.encoder(), positions: positions, flat: flat}
		at := 0
		for line := range bytes.Lines(block.Data) {
			if fault := r.read(line); fault != nil {
				if err := files.Reject(out, block, at, at+len(line), fault.Error()); err != nil {
					return err
				}
			}
			at += len(line)
		}
		return f.done(r.encoder, out)
	})
}

type jsonReader struct {
	*encoder
	positions map[string]int
	flat      flatJSON
	doc       jsondoc.Doc
	nested    []byte
}

func (r *jsonReader) read(line []byte) error {
	if !r.flat.scan(line, r.cells) {
		if ok, err := r.parse(line); !ok {
			return err
		}
	}
	return r.encode()
}

// parse fills the cells. Its results are as parseRecord's.
func (r *jsonReader) parse(line []byte) (ok bool, err error) {
	record, ok, err := parseRecord(&r.doc, line)
	if !ok {
		return false, err
	}
	clear(r.cells)
	r.nested = r.nested[:0]
	i := -1
	for name, value := range record.Members() {
		if i++; i >= len(r.cells) || r.Table.Columns[i] != string(name.Bytes()) {
			if i, ok = r.positions[string(name.Bytes())]; !ok {
				return false, fmt.Errorf("member %.60q is not among the input's columns; list them all with --members", name.Bytes())
			}
		}
		if r.cells[i].kind != absent {
			return false, fmt.Errorf("member %.60q occurs twice", name.Bytes())
		}
		switch value.Kind() {
		case jsondoc.Null:
			r.cells[i] = cell{kind: null}
		case jsondoc.String:
			r.cells[i] = cell{kind: text, data: value.Bytes()}
		case jsondoc.Bool, jsondoc.Number:
			r.cells[i] = cell{kind: literal, data: value.Bytes()}
		case jsondoc.Array, jsondoc.Object:
			start := len(r.nested)
			r.nested = value.AppendCompact(r.nested, nil)
			r.cells[i] = cell{kind: literal, data: r.nested[start:]}
		}
	}
	return true, nil
}

// cellOfJSON returns the cell for a valid JSON value.
func cellOfJSON(value []byte) (cell, error) {
	switch {
	case string(value) == "null":
		return cell{kind: null}, nil
	case value[0] != '"':
		return cell{kind: literal, data: value}, nil
	case !slices.Contains(value, '\\'):
		return cell{kind: text, data: value[1 : len(value)-1]}, nil
	}
	parsed, err := new(jsondoc.Doc).Parse(value, jsondoc.Strict)
	if err != nil {
		return cell{}, err
	}
	return cell{kind: text, data: parsed.Bytes()}, nil
}
