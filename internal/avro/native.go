package avro

import (
	"fmt"
	"reflect"
	"sync"
	"sync/atomic"

	twmb "github.com/twmb/avro"
)

// binding converts between a schema's values and Go's.
type binding struct {
	codec   *twmb.Schema
	checked sync.Map                     // of reflect.Type: the targets that passed checkTarget
	last    atomic.Pointer[reflect.Type] // the latest of them
}

var skipUnknown = []twmb.Opt{twmb.SkipUnknown()}

func (s *Schema) bind() (*binding, error) {
	anyName := twmb.WithLaxNames(nil)
	// The bare text has no defaults for the library to refuse.
	codec, err := twmb.Parse(s.print(true), anyName)
	return &binding{codec: codec}, err
}

// Encode appends the binary encoding of a Go value.
func (s *Schema) Encode(dst []byte, v any) ([]byte, error) {
	b, err := s.binding()
	if err != nil {
		return dst, err
	}
	return b.codec.AppendEncode(dst, v)
}

// Decode decodes src into the value that target points to. A struct may leave
// out fields of a record.
func (s *Schema) Decode(src []byte, target any) error {
	b, err := s.binding()
	if err != nil {
		return err
	}
	if t, last := reflect.TypeOf(target), b.last.Load(); last == nil || *last != t {
		if err := b.admit(s, t); err != nil {
			return err
		}
	}
	_, err = b.codec.Decode(src, target, skipUnknown...)
	return err
}

func (b *binding) admit(s *Schema, t reflect.Type) error {
	if _, ok := b.checked.Load(t); ok || t == nil {
		return nil
	}
	if err := s.checkTarget(t, map[targetPair]bool{}); err != nil {
		return err
	}
	b.checked.Store(t, true)
	b.last.Store(&t)
	return nil
}

type targetPair struct {
	schema *Schema
	target reflect.Type
}

// checkTarget refuses a struct field that has no avro tag and matches no field
// of its record: it would stay zero without a word. A tagged field may be
// absent, as it is from values older than the field.
func (s *Schema) checkTarget(t reflect.Type, seen map[targetPair]bool) error {
	if seen[targetPair{s, t}] {
		return nil
	}
	seen[targetPair{s, t}] = true
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return s.checkTarget(t.Elem(), seen)
	case s.Type == Union && len(s.Branches) == 2 && s.nullBranch() >= 0:
		return s.Branches[1-s.nullBranch()].checkTarget(t, seen)
	case s.Items != nil && (kind == reflect.Slice || kind == reflect.Map):
		return s.Items.checkTarget(t.Elem(), seen)
	case s.Type != Record || kind != reflect.Struct:
		return nil
	}
	for _, f := range reflect.VisibleFields(t) {
		name, tagged := f.Tag.Lookup("avro")
		if !tagged {
			name = f.Name
		}
		if i, ok := s.index[name]; ok {
			if err := s.Fields[i].Schema.checkTarget(f.Type, seen); err != nil {
				return err
			}
		} else if !tagged && f.IsExported() && !f.Anonymous {
			return fmt.Errorf("%s.%s matches no field of %s: tag it `avro:\"NAME\"` with one of %s", t, f.Name, s.Name, s.fieldNames())
		}
	}
	return nil
}
