package transforms

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/transforms/internal/datum"
)

// A class is a registered type of gatherer or reducer, less its type parameters.
type class struct {
	goType reflect.Type // a struct
	name   string       // the first that it was registered under
	// hooks refuses an optional method with the wrong signature. It may be nil.
	hooks func(user any) error
	// types returns the types of the output for those of an input.
	types func(in datum.PairType) (datum.PairType, error)
	start func(user any, t *task) worker
}

// A registry holds gatherers or reducers. Only init functions write to it.
type registry struct {
	noun     string
	register string // the function that adds to it
	classes  map[string]*class
	named    map[string]any
}

var (
	gatherers = registry{"gatherer", "RegisterGatherer", map[string]*class{}, map[string]any{}}
	reducers  = registry{"reducer", "RegisterReducer", map[string]*class{}, map[string]any{}}
)

// structOf returns the struct that user is or points to, or the zero Value.
func structOf(user any) reflect.Value {
	if v := reflect.Indirect(reflect.ValueOf(user)); v.Kind() == reflect.Struct {
		return v
	}
	return reflect.Value{}
}

// classKey names a type in the same way in every process.
func classKey(t reflect.Type) string { return t.PkgPath() + "." + t.Name() }

func (r *registry) add(name string, user any, c *class) {
	v := structOf(user)
	switch _, taken := r.named[name]; {
	case name == "" || taken:
		panic(fmt.Sprintf("transforms.%s: the name %q is empty or taken", r.register, name))
	case !v.IsValid() || v.Type().Name() == "":
		panic(fmt.Sprintf("transforms.%s(%q): a %s is a struct, or a pointer to one, and not a %T", r.register, name, r.noun, user))
	}
	r.named[name] = user
	if c.goType, c.name = v.Type(), name; r.classes[classKey(c.goType)] == nil {
		r.classes[classKey(c.goType)] = c
	}
}

func (r *registry) classOf(user any) (*class, error) {
	v := structOf(user)
	if !v.IsValid() {
		return nil, fmt.Errorf("a %s is a struct, or a pointer to one, and not %#v", r.noun, user)
	}
	c := r.classes[classKey(v.Type())]
	if c == nil || c.goType != v.Type() {
		return nil, fmt.Errorf("%v %w: call transforms.%s(NAME, &%s{}) from an init function",
			v.Type(), travel.ErrUnregistered, r.register, v.Type().Name())
	}
	return c, nil
}

func (r *registry) names() []string { return slices.Sorted(maps.Keys(r.named)) }

func (r *registry) lookup(name string) (any, error) {
	if user, ok := r.named[name]; ok {
		return user, nil
	}
	alike := slices.DeleteFunc(r.names(), func(known string) bool { return foldName(known) != foldName(name) })
	if len(alike) != 1 {
		return nil, errNoSuch(r.noun, name, r.names())
	}
	return r.named[alike[0]], nil
}

// foldName makes "org.example.Jobs$IntSumReducer" the same as "int-sum".
func foldName(name string) string {
	name = strings.ToLower(name[strings.LastIndexAny(name, ".$")+1:])
	name = strings.NewReplacer("-", "", "_", "").Replace(name)
	for _, suffix := range []string{"gatherer", "reducer", "combiner"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}

func errNoSuch(noun, name string, known []string) error {
	if len(known) == 0 {
		return fmt.Errorf("there is no %s %q, nor any other", noun, name)
	}
	return fmt.Errorf("there is no %s %q; choose from %s", noun, name, strings.Join(known, ", "))
}

// fixedTypes returns class.types for a class that emits K and V, and takes the
// given pairs or, if that is nil, rows. It registers K and V with Beam.
func fixedTypes[K, V any](takes func() (datum.PairType, error)) func(datum.PairType) (datum.PairType, error) {
	travel.RegisterElement[K]()
	travel.RegisterElement[V]()
	return func(in datum.PairType) (datum.PairType, error) {
		if takes != nil {
			want, err := takes()
			if err != nil {
				return want, err
			}
			if want != in {
				return want, fmt.Errorf("it takes pairs of %v, and is given %v", want, in)
			}
		}
		return datum.PairOf[K, V]()
	}
}

// The optional methods.
type (
	withSetup[K, V any]   interface{ Setup(*Context[K, V]) error }
	withCleanup[K, V any] interface{ Cleanup(*Context[K, V]) error }
	withDefaultStores     interface{ DefaultStores() map[string]StoreSource }
)

// checkHooks refuses a method that looks like an optional one and is not, since
// it would never be called.
func checkHooks[K, V any](user any) error {
	context := fmt.Sprintf("(*transforms.Context[%v, %v]) error", reflect.TypeFor[K](), reflect.TypeFor[V]())
	for method := range reflect.TypeOf(user).Methods() {
		want, ok := "", true
		switch strings.ToLower(method.Name) {
		case "setup":
			_, ok = user.(withSetup[K, V])
			want = "Setup" + context
		case "cleanup":
			_, ok = user.(withCleanup[K, V])
			want = "Cleanup" + context
		case "defaultstores":
			_, ok = user.(withDefaultStores)
			want = "DefaultStores() map[string]transforms.StoreSource"
		}
		if !ok {
			return fmt.Errorf("its method %s would never be called; declare it as %s", method.Name, want)
		}
	}
	return nil
}
