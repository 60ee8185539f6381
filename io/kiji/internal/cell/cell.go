// Package cell encodes and decodes the values of Kiji cells.
//
//	HASH       MD5 of the writer schema (16 bytes) | Avro binary
//	UID        uvarint(uid of the writer schema)   | Avro binary
//	FINAL      Avro binary under the column's schema
//	COUNTER    8 bytes, big-endian two's complement
//	RAW_BYTES  the bytes
//	PROTOBUF   the bare message
package cell

import (
	"github.com/sheaf/sheaf/io/kiji/internal/avro"
	"github.com/sheaf/sheaf/io/kiji/layout"
)

// Schemas is an instance's schema table. It is safe for concurrent use.
type Schemas interface {
	ByUID(uid int64) (*avro.Schema, error)
	ByHash(hash avro.Hash) (*avro.Schema, error)
	// ByName returns the latest schema with that full name, or nil.
	ByName(name string) (*avro.Schema, error)
	// Register returns the uid of s, which it adds to the table if need be.
	Register(s *avro.Schema) (int64, error)
}

// Resolve returns the schema that ref stands for.
func Resolve(ref layout.SchemaRef, schemas Schemas) (*avro.Schema, error) {
	if ref.UID != nil {
		return schemas.ByUID(*ref.UID)
	}
	return avro.Parse(ref.JSON)
}

// ResolveAll returns the schemas that refs stand for.
func ResolveAll(refs []layout.SchemaRef, schemas Schemas) ([]*avro.Schema, error) {
	all := make([]*avro.Schema, len(refs))
	for i, ref := range refs {
		var err error
		if all[i], err = Resolve(ref, schemas); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// defaultReader returns the schema as which a column is read, or nil if each
// cell is read as it was written.
func defaultReader(spec *layout.CellSchema, schemas Schemas) (*avro.Schema, error) {
	switch {
	case spec.Type == layout.Inline:
		return avro.Parse(spec.Value)
	case spec.Type == layout.Avro && spec.DefaultReader != nil:
		return Resolve(*spec.DefaultReader, schemas)
	}
	return nil, nil
}
