// Package beamflags lays a job's own flags over Beam's, which are global.
package beamflags

import (
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
)

// ForWorkers are the only flags that travel as job options. Beam would send every
// flag that the program has set, and show them all in the runner's console.
var ForWorkers = []string{"element_processing_timeout", "gcs_endpoint", "temp_location"}

var mu sync.Mutex

// Get returns a flag's value: the job's, or else the one that the program parsed.
func Get(flags map[string]string, name string) string {
	if value, ok := flags[name]; ok {
		return value
	}
	mu.Lock()
	defer mu.Unlock()
	return flag.Lookup(name).Value.String()
}

// With calls f while Beam's flags have the given values, one call at a time.
func With(flags map[string]string, f func() error) error {
	mu.Lock()
	defer mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		beamFlag := flag.Lookup(name)
		if beamFlag == nil {
			return fmt.Errorf("--%s is not one of Beam's flags", name)
		}
		defer restorer(beamFlag.Value)()
		if err := flag.Set(name, flags[name]); err != nil {
			return fmt.Errorf("--%s cannot be %q: %w", name, flags[name], err)
		}
	}
	return f()
}

// restorer copies the variable itself, since Set appends to Beam's repeatable flags.
func restorer(value flag.Value) func() {
	variable := reflect.ValueOf(value)
	if variable.Kind() != reflect.Pointer {
		return func() {}
	}
	old := reflect.ValueOf(variable.Elem().Interface())
	return func() { variable.Elem().Set(old) }
}
