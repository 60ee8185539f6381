// Package travel checks, when a pipeline is built, that a value will reach a
// worker unchanged.
//
// Beam sends a DoFn as its registered type name and the JSON of its exported
// fields. The direct runner sends nothing, so without these checks a mistake
// shows only on a cluster, and often as a wrong result.
package travel

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/coder"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime"
)

// ErrUnregistered is wrapped by the errors about a type that workers cannot
// look up. Callers that have a registration function name it in their message.
var ErrUnregistered = errors.New("is not registered")

// Register lets workers look up the DoFn type T. Call it from init. Beam calls
// such a DoFn by reflection, which suits DoFns that take batches.
func Register[T any]() { runtime.RegisterType(reflect.TypeFor[T]()) }

// RegisterElement lets PCollections hold a T. Call it from init, after
// registering T's coder if it has one.
func RegisterElement[T any]() {
	t := reflect.TypeFor[T]()
	if _, named := runtime.TypeKey(elem(t)); !named {
		return
	}
	if coder.LookupCustomCoder(t) != nil || elem(t).Kind() != reflect.Struct {
		runtime.RegisterType(t)
	} else if CheckElement(t) == nil || errors.Is(CheckElement(t), ErrUnregistered) {
		// beam.Init would panic on any other type; CheckElement reports it instead.
		beam.RegisterType(elem(t))
	}
}

func elem(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func checkRegistered(t reflect.Type) error {
	key, _ := runtime.TypeKey(elem(t))
	if _, ok := runtime.LookupType(key); !ok {
		return fmt.Errorf("%v %w", elem(t), ErrUnregistered)
	}
	return nil
}

// Check reports whether the DoFn fn is registered and its fields can travel.
func Check(fn any) error {
	if err := checkRegistered(reflect.TypeOf(fn)); err != nil {
		return err
	}
	return CheckFields(fn)
}

// CheckFields reports the first field of v that JSON would lose or change.
func CheckFields(v any) error {
	name := elem(reflect.TypeOf(v)).String()
	if _, err := json.Marshal(v); err != nil {
		if _, ok := errors.AsType[*json.UnsupportedTypeError](err); !ok {
			return fmt.Errorf("%s cannot travel to a worker: %w", name, err)
		}
	}
	return checkValue(name, reflect.ValueOf(v))
}

func checkValue(path string, v reflect.Value) error {
	refuse := func(why string) error { return fmt.Errorf("%s cannot travel to a worker: %s", path, why) }
	if p := reflect.PointerTo(v.Type()); p.Implements(reflect.TypeFor[json.Unmarshaler]()) ||
		p.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()) {
		return nil
	}
	switch v.Kind() {
	case reflect.Func, reflect.Chan, reflect.Interface, reflect.Complex64, reflect.Complex128:
		return refuse(fmt.Sprintf("JSON cannot carry a value of kind %v; unexport the field and fill it in Setup", v.Kind()))
	case reflect.String:
		if !utf8.ValidString(v.String()) {
			return refuse(fmt.Sprintf("%q is not UTF-8; use []byte", v.String()))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			return checkValue(path, v.Elem())
		}
	case reflect.Slice, reflect.Array:
		for i := 0; i < v.Len() && v.Type().Elem().Kind() != reflect.Uint8; i++ {
			if err := checkValue(path, v.Index(i)); err != nil {
				return err
			}
		}
	case reflect.Map:
		if _, err := json.Marshal(reflect.MakeMap(v.Type()).Interface()); err != nil {
			return refuse("a map's keys must be strings or integers")
		}
		for key, value := range v.Seq2() {
			if err := errors.Join(checkValue(path, key), checkValue(path, value)); err != nil {
				return err
			}
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			embedded := field.Anonymous && field.Type.Kind() == reflect.Struct
			if (field.IsExported() || embedded) && field.Tag.Get("json") != "-" {
				if err := checkValue(path+"."+field.Name, value); err != nil {
					return err
				}
			} else if !value.IsZero() {
				return refuse(fmt.Sprintf("its field %s is set but is not sent; export it, or fill it in Setup", field.Name))
			}
		}
	}
	return nil
}

// Copy returns a pointer to a shallow copy of what the pointer p points to.
func Copy[P any](p P) P {
	copied := reflect.New(reflect.TypeFor[P]().Elem())
	copied.Elem().Set(reflect.ValueOf(p).Elem())
	return copied.Interface().(P)
}

// Clone returns the copy of v that a worker would receive.
func Clone[T any](v T) (clone T, err error) {
	data, err := json.Marshal(v)
	if err == nil {
		err = json.Unmarshal(data, &clone)
	}
	return clone, err
}

// CheckElement reports whether values of type t survive Beam's coders.
func CheckElement(t reflect.Type) error {
	if coder.LookupCustomCoder(t) != nil {
		return nil
	}
	if err := checkRow(t, map[reflect.Type]bool{}); err != nil {
		return fmt.Errorf("%v cannot be an element: %w, or give the type a coder with beam.RegisterCoder", t, err)
	}
	if _, named := runtime.TypeKey(elem(t)); named && t != reflect.TypeFor[time.Time]() {
		return checkRegistered(t)
	}
	return nil
}

func checkRow(t reflect.Type, enclosing map[reflect.Type]bool) error {
	switch t.Kind() {
	case reflect.Func, reflect.Chan, reflect.Interface, reflect.Complex64, reflect.Complex128:
		return fmt.Errorf("it holds a %v; use a concrete data type", t)
	case reflect.Map:
		return errors.Join(checkRow(t.Key(), enclosing), checkRow(t.Elem(), enclosing))
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return checkRow(t.Elem(), enclosing)
	case reflect.Struct:
		if t == reflect.TypeFor[time.Time]() {
			return nil
		}
		if enclosing[t] {
			return fmt.Errorf("%v contains itself; flatten it", t)
		}
		enclosing[t] = true
		defer delete(enclosing, t)
		for field := range t.Fields() {
			if !field.IsExported() && (!field.Anonymous || field.Type.Kind() != reflect.Struct) {
				return fmt.Errorf("Beam would drop the field %s of %v; export it", field.Name, t) //nolint:staticcheck // Beam is a name.
			}
			if err := checkRow(field.Type, enclosing); err != nil {
				return err
			}
		}
	}
	return nil
}
