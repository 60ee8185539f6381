package travel

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"
)

type holder[T any] struct{ Field T }

type tree struct{ Children []tree }

func check(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want %q", err, want)
	}
}

func TestCheckFields(t *testing.T) {
	type private struct{ cache map[string]int }
	check(t, CheckFields(holder[time.Time]{time.Now()}), "")
	check(t, CheckFields(holder[[]byte]{[]byte{0xff}}), "")
	check(t, CheckFields(&holder[private]{}), "")
	check(t, CheckFields(holder[private]{private{map[string]int{}}}), "field cache is set but is not sent")
	check(t, CheckFields(holder[func()]{}), ".Field cannot travel to a worker: JSON cannot carry a value of kind func")
	check(t, CheckFields(holder[any]{1}), "kind interface")
	check(t, CheckFields(holder[[]string]{[]string{"\xff"}}), "is not UTF-8")
	check(t, CheckFields(holder[map[bool]int]{}), "keys must be strings or integers")
	check(t, CheckFields(holder[float64]{math.NaN()}), "NaN")
	check(t, Check(&holder[int]{}), "is not registered")
}

func TestCheckElement(t *testing.T) {
	RegisterElement[holder[time.Time]]()
	check(t, CheckElement(reflect.TypeFor[holder[time.Time]]()), "")
	check(t, CheckElement(reflect.TypeFor[[]string]()), "")
	check(t, CheckElement(reflect.TypeFor[holder[bool]]()), "is not registered")
	check(t, CheckElement(reflect.TypeFor[holder[strings.Builder]]()), "would drop the field addr")
	check(t, CheckElement(reflect.TypeFor[holder[error]]()), "use a concrete data type")
	check(t, CheckElement(reflect.TypeFor[tree]()), "contains itself")
}
