package csvfile

import (
	"bytes"
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"strconv"

	"github.com/sheaf/sheaf/io/files/delimited"
)

// A field is a struct's field and the column that fills it.
type field struct {
	index    int
	column   string
	position int // of the column in the file at hand
	set      setter
}

type setter func(v reflect.Value, cell []byte) error

func fieldsOf(t reflect.Type) (fields []field, err error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("rows are read into a struct, not into %v", t)
	}
	for f := range t.Fields() {
		column := cmp.Or(f.Tag.Get("csv"), f.Name)
		if column == "-" || !f.IsExported() {
			continue
		}
		set := setterOf(f.Type)
		if set == nil {
			return nil, fmt.Errorf("field %s of %v cannot be read from text; tag it `csv:\"-\"`", f.Name, t)
		}
		fields = append(fields, field{index: f.Index[0], column: column, set: set})
	}
	return fields, nil
}

// setterOf returns nil for a type that has no form as text.
func setterOf(t reflect.Type) setter {
	switch zero := reflect.Zero(t); {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return func(v reflect.Value, cell []byte) error {
			return v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText(cell)
		}
	case t.Kind() == reflect.String:
		return func(v reflect.Value, cell []byte) error {
			v.SetString(string(cell))
			return nil
		}
	case t.Kind() == reflect.Bool:
		return parsed(strconv.ParseBool, reflect.Value.SetBool)
	case zero.CanInt():
		return parsed(func(s string) (int64, error) { return strconv.ParseInt(s, 10, t.Bits()) }, reflect.Value.SetInt)
	case zero.CanUint():
		return parsed(func(s string) (uint64, error) { return strconv.ParseUint(s, 10, t.Bits()) }, reflect.Value.SetUint)
	case zero.CanFloat():
		return parsed(func(s string) (float64, error) { return strconv.ParseFloat(s, t.Bits()) }, reflect.Value.SetFloat)
	case t.Kind() == reflect.Pointer && setterOf(t.Elem()) != nil:
		set := setterOf(t.Elem())
		return func(v reflect.Value, cell []byte) error {
			if len(cell) == 0 {
				return nil
			}
			v.Set(reflect.New(t.Elem()))
			return set(v.Elem(), cell)
		}
	}
	return nil
}

func parsed[V any](parse func(string) (V, error), set func(reflect.Value, V)) setter {
	return func(v reflect.Value, cell []byte) error {
		value, err := parse(string(bytes.TrimSpace(cell)))
		if err != nil {
			return fmt.Errorf("%.60q is not a valid %v", cell, v.Kind())
		}
		set(v, value)
		return nil
	}
}

func fill(record reflect.Value, fields []field, s *delimited.Scanner) error {
	for _, f := range fields {
		if err := f.set(record.Field(f.index), s.Field(f.position)); err != nil {
			return fmt.Errorf("column %s: %w", f.column, err)
		}
	}
	return nil
}
