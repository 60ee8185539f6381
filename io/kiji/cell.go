package kiji

import (
	"errors"
	"fmt"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
)

// Reading a cell gives a value or one of three errors: test for the first two
// with [errors.Is]. The third is a *[DecodeError]. Any other error is the store's,
// from a look-up of the cell's schema.
var (
	ErrMissing = errors.New("the row has no such cell")
	ErrNull    = cell.ErrNull
)

// ErrNotRequested is the ErrMissing of a column that the request lacks.
var ErrNotRequested = fmt.Errorf("%w, since the data request does not have the column", ErrMissing)

// DecodeError is a cell that cannot be read, or not as the type asked for.
type DecodeError struct {
	Row       string // the entity id
	Column    string
	Timestamp int64
	Err       error
}

func (e *DecodeError) Error() string {
	return fmt.Sprintf("row %s, column %s, timestamp %d: %v", e.Row, e.Column, e.Timestamp, e.Err)
}

// Unwrap returns the cause.
func (e *DecodeError) Unwrap() error { return e.Err }

// Cell is one version of one column of a [Row], or the lack of one. Only Text,
// Qualifier and Decode allocate.
type Cell struct {
	row    Row
	index  int // in the batch, or -1
	column *columnView
}

// Exists reports whether the row has the cell. A stored null exists.
func (c Cell) Exists() bool { return c.index >= 0 }

// Qualifier returns the name of the cell's column within its family, or "" if
// the cell is missing.
func (c Cell) Qualifier() string {
	if c.Exists() && c.column.qualifier != "" {
		return c.column.qualifier
	}
	return string(c.mapQualifier())
}

func (c Cell) mapQualifier() []byte {
	if !c.Exists() {
		return nil
	}
	return c.row.batch.cells.Qualifier(c.index)[len(c.column.stored):]
}

// Timestamp returns the cell's time in milliseconds, or -1 if it is missing.
func (c Cell) Timestamp() int64 {
	if !c.Exists() {
		return -1
	}
	return c.row.batch.cells.Timestamp(c.index)
}

// Stored returns the cell's bytes as the store has them, which must not be changed.
func (c Cell) Stored() []byte {
	if !c.Exists() {
		return nil
	}
	return c.row.batch.cells.Value(c.index)
}

// fail turns a decoder's error into the one that callers see.
func (c Cell) fail(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrNull):
		return c.column.null
	case cell.IsStoreError(err): // not a DecodeError, since the cell may be sound
		return fmt.Errorf("looking up the schema of %s: %w", joinName(c.column.family.Name, c.Qualifier()), err)
	case len(c.Stored()) == 0:
		err = fmt.Errorf("the cell is empty, or its value was stripped: %w", err)
	}
	return &DecodeError{c.row.ID().String(), joinName(c.column.family.Name, c.Qualifier()), c.Timestamp(), err}
}

// scalar decodes a value whose type is in the bit set accepted.
func (c Cell) scalar(v *avro.Scalar, accepted uint, as string) error {
	if !c.Exists() {
		return c.column.missing
	}
	err := c.column.decoder.Scalar(c.row.batch.cells.Value(c.index), v)
	switch {
	case err != nil:
	case accepted&(1<<v.Type) != 0:
		return nil
	case v.Type == avro.Null:
		err = ErrNull
	default:
		err = fmt.Errorf("the value is of type %s, not %s", v.Type, as)
	}
	*v = avro.Scalar{}
	return c.fail(err)
}

// Int returns an int, a long or a counter.
func (c Cell) Int() (int64, error) {
	var v avro.Scalar
	err := c.scalar(&v, 1<<avro.Int|1<<avro.Long, "an integer")
	return v.Int, err
}

// Float returns any number.
func (c Cell) Float() (float64, error) {
	var v avro.Scalar
	err := c.scalar(&v, 1<<avro.Int|1<<avro.Long|1<<avro.Float|1<<avro.Double, "a number")
	if v.Type == avro.Int || v.Type == avro.Long {
		return float64(v.Int), err
	}
	return v.Float, err
}

// Bool returns a boolean.
func (c Cell) Bool() (bool, error) {
	var v avro.Scalar
	err := c.scalar(&v, 1<<avro.Boolean, "a boolean")
	return v.Int == 1, err
}

// Text returns a string or an enum's symbol.
func (c Cell) Text() (string, error) {
	var v avro.Scalar
	err := c.scalar(&v, 1<<avro.String|1<<avro.Enum, "text")
	return string(v.Bytes), err
}

// Bytes returns bytes, a fixed, a raw cell or whatever Text returns, without a
// copy. They must not be changed.
func (c Cell) Bytes() ([]byte, error) {
	var v avro.Scalar
	err := c.scalar(&v, 1<<avro.Bytes|1<<avro.Fixed|1<<avro.String|1<<avro.Enum, "bytes")
	return v.Bytes, err
}

// Decode stores the value in what target points to: a primitive, a slice, a
// map, an any, a protocol buffer, or a struct whose fields have tags such as
// `avro:"zip_code"`. A struct needs only the fields that it uses, and a pointer
// for each that may be null.
func (c Cell) Decode(target any) error {
	if !c.Exists() {
		return c.column.missing
	}
	if err := c.column.decoder.Decode(c.row.batch.cells.Value(c.index), target); err != nil {
		return c.fail(err)
	}
	return nil
}

// Value returns a cell's value as a T, by the rules of [Cell.Decode]. It does not
// allocate for the usual numbers and for bool.
func Value[T any](c Cell) (value T, err error) {
	var v avro.Scalar
	if c.Exists() && isPlain(&value) && c.column.decoder.Scalar(c.Stored(), &v) == nil && setPlain(&value, &v) {
		return value, nil
	}
	target := new(T)
	err = c.Decode(target)
	return *target, err
}

func isPlain(target any) bool {
	switch target.(type) {
	case *int, *int32, *int64, *float32, *float64, *bool, *string:
		return true
	}
	return false
}

// setPlain stores v if it fits the target with no conversion that could fail.
func setPlain(target any, v *avro.Scalar) bool {
	whole := v.Type == avro.Int || v.Type == avro.Long
	switch target := target.(type) {
	case *int:
		*target = int(v.Int)
		return whole && int64(*target) == v.Int
	case *int32:
		*target = int32(v.Int)
		return whole && int64(*target) == v.Int
	case *int64:
		*target = v.Int
		return whole
	case *float32:
		*target = float32(v.Float)
		return v.Type == avro.Float
	case *float64:
		*target = v.Float
		return v.Type == avro.Float || v.Type == avro.Double
	case *bool:
		*target = v.Int == 1
		return v.Type == avro.Boolean
	case *string:
		*target = string(v.Bytes)
		return v.Type == avro.String || v.Type == avro.Enum
	}
	return false
}

// AppendJSON appends the value as plain JSON, in which null is no error. A union
// is its bare branch, and bytes are a string of the code points 0 to 255.
func (c Cell) AppendJSON(dst []byte) ([]byte, error) {
	if !c.Exists() {
		return dst, c.column.missing
	}
	dst, err := c.column.decoder.AppendJSON(dst, c.Stored(), false)
	return dst, c.fail(err)
}

// WriterSchema returns the Avro schema that wrote the cell, or "" if it is not Avro.
func (c Cell) WriterSchema() (string, error) {
	if !c.Exists() {
		return "", c.column.missing
	}
	writer, err := c.column.decoder.Writer(c.Stored())
	if writer == nil {
		return "", c.fail(err)
	}
	return writer.String(), nil
}

// ReaderSchema returns the Avro schema as which the column is read, or "" if
// each cell is read as it was written.
func (c Cell) ReaderSchema() string {
	if c.column.decoder == nil || c.column.decoder.Reader() == nil {
		return ""
	}
	return c.column.decoder.Reader().String()
}
