package format

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/files/delimited"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

// A lineWriter appends a line to out for each pair.
type lineWriter struct {
	*Format
	out, field []byte
}

func isNull(s *avro.Schema, src []byte) bool {
	return s.Type == avro.Null || s.Type == avro.Union && s.Branches[datum.Long(src)].Type == avro.Null
}

// text follows Hadoop's TextOutputFormat: a null side is left out with the
// separator, and nothing is escaped.
func (w *lineWriter) text(key, value []byte) (err error) {
	start, keys, values := len(w.out), w.Types.Key.Schema, w.Types.Value.Schema
	noKey, noValue := isNull(keys, key), isNull(values, value)
	if noKey && noValue {
		return nil
	}
	if w.out, err = datum.AppendText(w.out, keys, key); err != nil {
		return err
	}
	if !noKey && !noValue {
		w.out = append(w.out, w.Separator...)
	}
	if w.out, err = datum.AppendText(w.out, values, value); err != nil {
		return err
	}
	if line := w.out[start:]; bytes.IndexByte(line, '\n') >= 0 || bytes.IndexByte(line, '\r') >= 0 {
		return errors.New("the pair holds a line break, and would read as two; write csv or jsonl instead")
	}
	w.out = append(w.out, '\n')
	return nil
}

func (w *lineWriter) json(key, value []byte) (err error) {
	if w.out, err = w.Types.Key.Schema.AppendJSON(append(w.out, `{"key":`...), key); err == nil {
		w.out, err = w.Types.Value.Schema.AppendJSON(append(w.out, `,"value":`...), value)
	}
	w.out = append(w.out, "}\n"...)
	return err
}

// columns names the columns of one side: a record's fields, or else the side.
func columns(side string, s *avro.Schema) (names []string) {
	if s.Type != avro.Record && s.Type != avro.Null {
		return []string{side}
	}
	for _, field := range s.Fields {
		names = append(names, field.Name)
	}
	return names
}

func csvHeader(types datum.PairType) []byte {
	keys, values := columns("key", types.Key.Schema), columns("value", types.Value.Schema)
	for i, name := range values {
		if at := slices.Index(keys, name); at >= 0 {
			keys[at], values[i] = "key."+name, "value."+name
		}
	}
	header, _ := delimited.CSV.AppendRecord(nil, append(keys, values...)...) // CSV can hold anything.
	return header
}

func (w *lineWriter) csv(key, value []byte) error {
	start := len(w.out)
	if err := w.csvSide(w.Types.Key.Schema, key); err != nil {
		return err
	}
	if err := w.csvSide(w.Types.Value.Schema, value); err != nil {
		return err
	}
	if len(w.out) <= start+1 { // A blank line is no record to most readers.
		w.out = append(w.out[:start], `"",`...)
	}
	w.out[len(w.out)-1] = '\n'
	return nil
}

func (w *lineWriter) csvSide(s *avro.Schema, src []byte) (err error) {
	if s.Type != avro.Record && s.Type != avro.Null {
		return w.csvField(s, src)
	}
	for i := 0; i < len(s.Fields) && err == nil; i++ {
		var value []byte
		if value, src, err = s.Fields[i].Schema.Cut(src); err == nil {
			err = w.csvField(s.Fields[i].Schema, value)
		}
	}
	return err
}

// csvField appends a field and a comma.
func (w *lineWriter) csvField(s *avro.Schema, src []byte) (err error) {
	if w.field, err = datum.AppendText(w.field[:0], s, src); err == nil {
		if !w.Exact && isFormula(w.field) {
			w.field = slices.Insert(w.field, 0, '\'')
		}
		w.out, err = delimited.CSV.AppendField(w.out, w.field)
	}
	w.out = append(w.out, ',')
	return err
}

// isFormula reports whether a spreadsheet might run a field. It looks past
// apostrophes too, so that the one which marks a field as text can be told from
// the field's own.
func isFormula(field []byte) bool {
	for len(field) > 0 && (field[0] <= ' ' || field[0] == '\'') {
		field = field[1:]
	}
	if len(field) < 2 {
		return false
	}
	if field[0] == '+' || field[0] == '-' {
		_, err := strconv.ParseFloat(string(field), 64)
		return err != nil
	}
	return field[0] == '=' || field[0] == '@'
}
