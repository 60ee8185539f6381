package kiji

import (
	"errors"
	"fmt"

	"github.com/sheaf/sheaf/internal/avro"
	"github.com/sheaf/sheaf/io/kiji/entity"
	"github.com/sheaf/sheaf/io/kiji/internal/cell"
	"github.com/sheaf/sheaf/io/kiji/internal/meta"
	"github.com/sheaf/sheaf/io/kiji/internal/sieve"
	"github.com/sheaf/sheaf/io/table"
)

// RowFilter selects rows. The zero RowFilter selects them all. A filter's
// columns need not be requested, and the request's time range does not apply to them.
type RowFilter struct {
	build func(*codec) (sieve.Test, error)
}

func (f RowFilter) test(c *codec) (sieve.Test, error) {
	if f.build == nil {
		return sieve.Test{}, nil
	}
	return f.build(c)
}

// HasData selects the rows whose newest cell in "family:qualifier" is not empty.
func HasData(column string) RowFilter {
	return RowFilter{func(c *codec) (sieve.Test, error) {
		found, stored, err := c.column(column)
		if err != nil {
			return sieve.Test{}, err
		}
		return sieve.Test{Where: []table.Condition{{Family: found.Family.Stored, Qualifier: []byte(stored), Test: table.NotEmpty}}}, nil
	}}
}

// ValueEquals selects the rows whose newest cell in "family:qualifier" holds
// value. As in Kiji, the store compares bytes, so a cell must have been written
// with the schema that [Write] would use, or with one of writerSchemas.
func ValueEquals(column string, value any, writerSchemas ...string) RowFilter {
	return RowFilter{func(c *codec) (sieve.Test, error) {
		found, stored, err := c.column(column)
		if err != nil {
			return sieve.Test{}, err
		}
		encoder, err := cell.NewEncoder(found.Schema, readOnly{c.instance}, func(*avro.Schema) error { return nil })
		if err != nil {
			return sieve.Test{}, err
		}
		var options []sieve.Test
		schemas := writerSchemas
		if len(schemas) == 0 {
			schemas = []string{""}
		}
		for _, schema := range schemas {
			encoded, err := encoder.Append(nil, value, schema)
			if errors.Is(err, meta.ErrUnknownSchema) {
				continue // so no cell was written with it
			} else if err != nil {
				return sieve.Test{}, fmt.Errorf("the value to compare with %s: %w", column, err)
			}
			options = append(options, sieve.Test{Where: []table.Condition{{Family: found.Family.Stored, Qualifier: []byte(stored), Test: table.Equals, Value: encoded}}})
		}
		return anyOf(options), nil
	}}
}

// readOnly is a schema table that a reader can encode with.
type readOnly struct{ *meta.Instance }

func (r readOnly) Register(s *avro.Schema) (int64, error) { return r.UID(s) }

func anyOf(options []sieve.Test) sieve.Test {
	if len(options) == 1 {
		return options[0]
	}
	return sieve.Test{AnyOf: [][]sieve.Test{options}}
}

// MatchID selects the rows of a table with FORMATTED keys whose ids have these
// components. One that is nil or left out matches anything. If all the hashed
// components are given, only their range of keys is read.
func MatchID(components ...any) RowFilter {
	return RowFilter{func(c *codec) (sieve.Test, error) {
		keys := c.layout.Keys()
		if keys.Encoding != entity.Formatted || len(components) > len(keys.Components) {
			return sieve.Test{}, fmt.Errorf("MatchID needs FORMATTED keys of at least %d components", len(components))
		}
		var (
			leading       []entity.Value // the components before the first wildcard
			pattern, open = fmt.Sprintf(`(?s:.{%d})`, keys.HashLen()), ""
			scattered     bool // a component follows a wildcard
		)
		for i, component := range components {
			value, err := entity.ValueOf(component)
			if err == nil && value.IsNull() {
				open += map[entity.Type]string{entity.String: `[^\x00]*\x00`, entity.Integer: `(?s:.{4})`, entity.Long: `(?s:.{8})`}[keys.Components[i].Type]
				continue
			}
			var encoded []byte
			if err == nil {
				encoded, err = keys.Components[i].Append(nil, value)
			}
			if err != nil {
				return sieve.Test{}, err
			}
			if pattern, open = pattern+open+sieve.Quote(encoded), ""; len(leading) == i {
				leading = append(leading, value)
			} else {
				scattered = true
			}
		}
		prefix, err := keys.Prefix(leading)
		test := sieve.Test{Keys: table.Prefix(prefix)}
		if prefix == nil && !keys.Reversible() {
			return test, errors.New("MatchID needs every component, since the table's keys are only hashes")
		}
		if prefix == nil || scattered {
			test.Regexes = []string{pattern + sieve.AnyBytes}
		}
		return test, err
	}}
}

// Sample selects each row with a chance from 0 to 1.
func Sample(chance float64) RowFilter {
	return RowFilter{func(*codec) (sieve.Test, error) {
		if !(chance >= 0 && chance <= 1) {
			return sieve.Test{}, fmt.Errorf("the sample's chance, %v, is not from 0 to 1", chance)
		}
		return sieve.Test{Drop: 1 - chance}, nil
	}}
}

// And selects the rows that both filters select.
func (f RowFilter) And(other RowFilter) RowFilter {
	return f.combine(other, sieve.Test.And)
}

// Or selects the rows that either filter selects. The store is told the ranges
// of keys, but the alternatives are tested by the worker.
func (f RowFilter) Or(other RowFilter) RowFilter {
	return f.combine(other, func(a, b sieve.Test) sieve.Test { return anyOf([]sieve.Test{a, b}) })
}

func (f RowFilter) combine(other RowFilter, join func(a, b sieve.Test) sieve.Test) RowFilter {
	return RowFilter{func(c *codec) (sieve.Test, error) {
		a, errA := f.test(c)
		b, errB := other.test(c)
		return join(a, b), errors.Join(errA, errB)
	}}
}
