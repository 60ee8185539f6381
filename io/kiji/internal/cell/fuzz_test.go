package cell_test

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/internal/jsondoc"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/kiji/layout"
)

var schemas = []string{
	`["null","long","string"]`,
	`{"type":"record","name":"R","fields":[{"name":"n","type":"int"},{"name":"next","type":["null","R"]},{"name":"e","type":{"type":"enum","name":"E","symbols":["A","B"]}},
		{"name":"m","type":{"type":"map","values":{"type":"array","items":"null"}}},{"name":"f","type":{"type":"fixed","name":"F","size":2}}]}`,
	`{"type":"record","name":"R","fields":[{"name":"e","type":{"type":"enum","name":"E","symbols":["B"]}},{"name":"next","type":["R","null"]},
		{"name":"n","type":"double"},{"name":"new","type":"bytes","default":"\u00ff"}]}`,
}

// schemaList is a schema table whose uids are positions.
type schemaList []*avro.Schema

func (l *schemaList) find(hash avro.Hash) int64 {
	return int64(slices.IndexFunc(*l, func(s *avro.Schema) bool { return s.Hash() == hash }))
}

func (l *schemaList) ByUID(uid int64) (*avro.Schema, error) {
	if uid < 0 || uid >= int64(len(*l)) {
		return nil, errors.New("unknown schema")
	}
	return (*l)[uid], nil
}

func (l *schemaList) ByHash(hash avro.Hash) (*avro.Schema, error) { return l.ByUID(l.find(hash)) }
func (*schemaList) ByName(string) (*avro.Schema, error)           { return nil, nil }

func (l *schemaList) Register(s *avro.Schema) (int64, error) {
	if l.find(s.Hash()) < 0 {
		*l = append(*l, s)
	}
	return l.find(s.Hash()), nil
}

// Any bytes are a value or an error, and a value can be written back.
func FuzzCell(f *testing.F) {
	instance := new(schemaList)
	for t := range avro.Null + 1 {
		*instance = append(*instance, avro.Primitive(t))
	}
	specs := []*layout.CellSchema{{Type: layout.Counter}, {Type: layout.RawBytes}, {Type: layout.Avro, Storage: layout.Hash}}
	for _, text := range schemas {
		s, err := avro.Parse(text)
		if err == nil {
			_, err = instance.Register(s)
		}
		if err != nil {
			f.Fatal(err)
		}
		specs = append(specs, &layout.CellSchema{Type: layout.Inline, Storage: layout.UID, Value: text}, &layout.CellSchema{Type: layout.Inline, Storage: layout.Final, Value: text})
	}
	var (
		decoders []*cell.Decoder
		encoders []*cell.Encoder
	)
	for _, spec := range specs {
		d, errD := cell.NewDecoder(spec, instance, cell.Override{})
		e, errE := cell.NewEncoder(spec, instance, nil)
		if err := errors.Join(errD, errE); err != nil {
			f.Fatal(err)
		}
		decoders, encoders = append(decoders, d), append(encoders, e)
	}
	f.Add([]byte("\x08\x04\x02x"))
	f.Add([]byte("\x09\x02\x02\x04\x00\x02\x00ab\x02\x02\x02k\x06\x00\x00cd"))
	f.Add([]byte("\x09\x02\x00\x02\x02\x02k\xfe\xff\xff\xff\xff\xff\xff\xff\x7f"))
	f.Fuzz(func(t *testing.T, stored []byte) {
		for i, d := range decoders {
			scalarErr, decodeErr := d.Scalar(stored, new(avro.Scalar)), d.Decode(stored, new(any))
			text, err := d.AppendJSON(nil, stored, true)
			if err != nil {
				continue
			}
			if scalarErr != nil || !json.Valid(text) || errors.Is(decodeErr, cell.ErrNull) != (string(text) == "null") {
				t.Fatalf("%s: %v, %v", text, scalarErr, decodeErr)
			}
			if value, err := new(jsondoc.Doc).Parse(text, jsondoc.Strict); err == nil && d.Reader() != nil {
				again, err := encoders[i].AppendJSON(nil, value, "")
				if err == nil {
					again, err = d.AppendJSON(nil, again, true)
				}
				if err != nil || string(again) != string(text) {
					t.Fatalf("%s is written back as %s: %v", text, again, err)
				}
			}
		}
	})
}
