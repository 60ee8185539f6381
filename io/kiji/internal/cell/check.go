package cell

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/kiji/layout"
)

// Check makes sure that the schemas a column names exist and that, under the
// policies that promise it, every reader can read every writer.
func Check(spec *layout.CellSchema, schemas Schemas) error {
	readers, readersErr := ResolveAll(spec.Readers, schemas)
	writers, writersErr := ResolveAll(slices.Concat(spec.Writers, spec.Written), schemas)
	_, decoderErr := NewDecoder(spec, schemas, Override{})
	if err := cmp.Or(readersErr, writersErr, decoderErr); err != nil || spec.Policy != layout.Strict && spec.Policy != layout.Developer {
		return err
	}
	for _, reader := range readers {
		for _, writer := range writers {
			if err := avro.Resolve(writer, reader).Check(); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckChange refuses a column's next reader schema if it could not read a cell
// that is readable now. earlier is the column in its layouts so far, newest first:
// a cell keeps the schema that wrote it, so the next must read them all.
func CheckChange(next *layout.CellSchema, earlier []*layout.CellSchema, schemas Schemas) error {
	reader, err := defaultReader(next, schemas)
	if err != nil || reader == nil || len(earlier) == 0 {
		return err
	}
	current, err := defaultReader(earlier[0], schemas)
	if err != nil || current != nil && current.String() == reader.String() {
		return err
	}
	for _, spec := range earlier {
		writers, err := writersOf(spec, schemas)
		if err != nil {
			return err
		}
		for _, writer := range branches(writers) {
			if current != nil && avro.Resolve(writer, current).Check() != nil {
				continue
			}
			if err := avro.Resolve(writer, reader).Check(); err != nil {
				return fmt.Errorf("the new schema cannot read the cells that the column may hold: %w; give a schema that reads both, or add a new column", err)
			}
		}
	}
	return nil
}

// writersOf returns the schemas in which a column is known to be written.
func writersOf(spec *layout.CellSchema, schemas Schemas) ([]*avro.Schema, error) {
	writers, err := ResolveAll(slices.Concat(spec.Writers, spec.Written), schemas)
	if err != nil {
		return nil, err
	}
	own, err := defaultReader(spec, schemas)
	if class := cmp.Or(spec.ReaderClass, spec.Value); own == nil && err == nil && class != "" {
		own, err = schemas.ByName(class)
	}
	if own == nil {
		return writers, err
	}
	return append(writers, own), nil
}

// branches returns the schemas, with the branches of each union in its place.
func branches(schemas []*avro.Schema) (all []*avro.Schema) {
	for _, s := range schemas {
		if all = append(all, s.Branches...); s.Type != avro.Union {
			all = append(all, s)
		}
	}
	return all
}
