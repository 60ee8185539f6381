package tabular

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/avro"
)

// avroName replaces what Avro does not allow in a name.
func avroName(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	if name == "" || name[0] <= '9' {
		return "_" + name
	}
	return name
}

// describeAvro works out the output's schema. A field of an Avro input keeps its
// type, made nullable if its side can be missing. All other columns are text.
func (l *layout) describeAvro(tables []*table) error {
	types := make([][]*avro.Schema, len(tables)) // of each column; nil for text
	for s, t := range tables {
		var err error
		if types[s], err = t.fieldTypes(); err != nil {
			return fmt.Errorf("%s: %w", t.Name, err)
		}
	}
	record := avro.SchemaNode{Type: "record", Name: "Joined"}
	for i := range l.Key {
		shared := types[0][tables[0].Key[i]]
		for s, t := range tables[:l.Written] {
			if own := types[s][t.Key[i]]; own == nil || shared != nil && !bytes.Equal(own.Canonical(), shared.Canonical()) {
				shared = nil
			}
		}
		record.Fields = append(record.Fields, l.Key[i].avroField(shared, false))
	}
	for s, side := range l.Sides {
		optional := false
		for other := range l.Sides {
			optional = optional || other != s && l.keepsUnkeyed(other)
		}
		for i, from := range side.From {
			if field := side.Columns[i].avroField(types[s][from], optional); s < l.Written {
				record.Fields = append(record.Fields, field)
			}
		}
	}
	schema, err := record.Schema(avro.WithLaxNames(nil))
	if err != nil {
		return fmt.Errorf("the inputs' Avro types cannot share one schema, so write another format: %w", err)
	}
	l.AvroHeader.Schema = schema.String()
	return nil
}

// fieldTypes returns a schema that stands alone for each column of an Avro input.
func (t *table) fieldTypes() ([]*avro.Schema, error) {
	types := make([]*avro.Schema, len(t.Columns))
	if t.Format != Avro {
		return types, nil
	}
	schema, err := avro.Parse(t.AvroSchema, avro.WithLaxNames(nil))
	if err != nil {
		return nil, err
	}
	for i, field := range schema.Root().Fields {
		if types[i], err = field.Type.Schema(avro.WithLaxNames(nil)); err != nil {
			return nil, err
		}
	}
	return types, nil
}

// avroField sets how the column's values are written, and returns its field.
func (c *column) avroField(from *avro.Schema, optional bool) avro.SchemaField {
	node := avro.SchemaNode{Type: "string"}
	if c.Binary = from != nil; c.Binary {
		node = *from.Root()
	}
	branch := func(i int) []byte { return binary.AppendVarint(nil, int64(i)) }
	switch {
	case c.Binary && !optional || node.Type == "null":
	case node.Type != "union":
		node = avro.SchemaNode{Type: "union", Branches: []avro.SchemaNode{{Type: "null"}, node}}
		c.Null, c.Prefix = branch(0), branch(1)
	default:
		// A null that is added goes last, so that stored values keep their meaning.
		i := slices.IndexFunc(node.Branches, func(b avro.SchemaNode) bool { return b.Type == "null" })
		if i < 0 {
			i, node.Branches = len(node.Branches), append(node.Branches, avro.SchemaNode{Type: "null"})
		}
		c.Null = branch(i)
	}
	return avro.SchemaField{Name: c.Name, Type: node}
}
