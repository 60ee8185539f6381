package tabular

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/io/files"
)

// surveyLimit is how much JSON is read to find an input's members.
const surveyLimit = 256 << 20

// findMembers takes the columns from the records, in order of first appearance.
func (t *table) findMembers(ctx context.Context, in Input) error {
	if t.Columns = in.Members; len(in.Members) > 0 {
		return nil
	}
	s := survey{seen: map[string]bool{}, buffer: make([]byte, 256<<10)}
	for i := 0; i < len(t.files) && s.read < surveyLimit; i++ {
		if err := s.add(ctx, t.files[i]); err != nil {
			return fmt.Errorf("%s: %w", t.files[i].Path, err)
		}
	}
	if t.Columns = s.names; s.names == nil {
		return s.fault
	}
	return nil
}

type survey struct {
	buffer []byte
	flat   flatJSON
	cells  []cell
	doc    jsondoc.Doc
	names  []string
	seen   map[string]bool
	read   int
	fault  error // in the first bad record; the job reports it, if it gets to run
}

func (s *survey) add(ctx context.Context, file files.File) error {
	r, err := files.OpenText(ctx, file)
	if err != nil {
		return err
	}
	defer r.Close()
	lines := bufio.NewScanner(r)
	lines.Buffer(s.buffer, files.MaxRecordSize)
	for line := 1; s.read < surveyLimit && lines.Scan(); line++ {
		if s.read += len(lines.Bytes()); s.flat.scan(lines.Bytes(), s.cells) {
			continue
		}
		record, ok, err := parseRecord(&s.doc, lines.Bytes())
		if err != nil && s.fault == nil {
			s.fault = files.BadRecord{Source: file.Path, Line: int64(line), Reason: err.Error()}
		}
		if !ok {
			continue
		}
		i := 0
		for name := range record.Members() {
			// Records mostly have the same members in the same order.
			if i++; (i > len(s.names) || s.names[i-1] != string(name.Bytes())) && !s.seen[string(name.Bytes())] {
				s.seen[name.Text()], s.names = true, append(s.names, name.Text())
				s.flat, s.cells = s.flat.with(name.Text()), append(s.cells, cell{})
			}
		}
		if len(s.names) > maxColumns {
			return fmt.Errorf("by line %d the records have more than %d different members", line, maxColumns)
		}
	}
	return lines.Err()
}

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
		r := jsonReader{encoder: f.newEncoder(), positions: positions, flat: flat}
		at := 0
		for line := range bytes.Lines(block.Data) {
			if fault := r.read(line); fault != nil {
				if err := files.Reject(out, block, at, at+len(line), fault.Error()); err != nil {
					return err
				}
			}
			at += len(line)
		}
		return r.flush(out)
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
