package datum

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// Parse sets what target points to from its usual spelling. It takes strings,
// booleans, numbers, durations, lists of those with commas between them, and
// any encoding.TextUnmarshaler. Only a string keeps the spaces around it.
func Parse(text string, target any) error {
	switch target := target.(type) {
	case *string:
		*target = text
		return nil
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text))
	}
	v := reflect.ValueOf(target).Elem()
	err := parseValue(text, v)
	if bad, ok := errors.AsType[*strconv.NumError](err); ok {
		return fmt.Errorf("%q is not a valid %v: %w", bad.Num, v.Type(), bad.Err)
	}
	return err
}

func parseValue(text string, v reflect.Value) error {
	word := strings.TrimSpace(text)
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Duration]():
		d, err := time.ParseDuration(word)
		v.SetInt(int64(d))
		return err
	case v.CanInt():
		n, err := strconv.ParseInt(word, 10, v.Type().Bits())
		v.SetInt(n)
		return err
	case v.CanUint():
		n, err := strconv.ParseUint(word, 10, v.Type().Bits())
		v.SetUint(n)
		return err
	case v.CanFloat():
		n, err := strconv.ParseFloat(word, v.Type().Bits())
		v.SetFloat(n)
		return err
	case kind == reflect.Bool:
		b, err := strconv.ParseBool(strings.ToLower(word))
		v.SetBool(b)
		return err
	case kind == reflect.String:
		v.SetString(text)
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		v.SetBytes([]byte(text))
	case kind == reflect.Slice:
		var items []string
		if word != "" {
			items = strings.Split(word, ",")
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			if err := Parse(strings.TrimSpace(item), v.Index(i).Addr().Interface()); err != nil {
				return err
			}
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return Parse(text, v.Interface())
	case v.Type() != reflect.TypeFor[Null]():
		return fmt.Errorf("a %v cannot be read from text; give it an UnmarshalText method", v.Type())
	}
	return nil
}
