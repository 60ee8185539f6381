package transforms

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/shuffle"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/kiji"
	"github.com/sheaf/sheaf/io/table"
	"github.com/sheaf/sheaf/transforms/internal/datum"
	"github.com/sheaf/sheaf/transforms/internal/store"
)

// A step is a gatherer, combiner or reducer as it travels to the workers.
type step struct {
	Title  string // for messages, such as "gatherer family-size"
	Class  string
	Fields json.RawMessage
	Stores map[string]*store.Spec
	// In is zero for a gatherer.
	In, Out datum.PairType
	// Notes are for the job's summary. The gatherer carries them all.
	Notes []string
}

func (s *step) class() *class {
	if s.In.Key == nil {
		return gatherers.classes[s.Class]
	}
	return reducers.classes[s.Class]
}

// specsOf returns the stores of some steps, which may be nil.
func specsOf(steps ...*step) (specs []*store.Spec) {
	for _, s := range steps {
		if s != nil {
			specs = slices.AppendSeq(specs, maps.Values(s.Stores))
		}
	}
	return specs
}

// describe declares the step's stores, and frees them when the job has ended.
func (s *step) describe(plan *job.Plan) {
	if s == nil {
		return
	}
	plan.Notes = append(plan.Notes, s.Notes...)
	for _, spec := range s.Stores {
		vfs.Declare(plan, spec.Files...)
		if spec.Kind == store.Table && table.IsLocal(spec.StoreURL) {
			plan.Reads = append(plan.Reads, job.Place{Name: spec.StoreURL, Fix: "use a bigtable:// store"})
		}
		plan.After = append(plan.After, func(context.Context, bool) error {
			store.Forget(spec)
			return nil
		})
	}
}

// The steps of a job, checked and with their parameters and stores bound.
type steps struct {
	request                     kiji.DataRequest
	gatherer, combiner, reducer *step // the last two may be nil
	// sum is how values are added up before the shuffle, in place of a combiner.
	sum shuffle.Sum
	// sides are the PCollections of the stores that have one, by Spec.ID.
	sides map[string]beam.PCollection

	opts           GatherOptions
	storeURL       string
	params, stores []string // the names that the steps declare
}

// newSteps binds a job. Table stores are in storeURL unless they name another.
func newSteps(ctx context.Context, g AnyGatherer, storeURL string, opts GatherOptions) (*steps, error) {
	all := &steps{opts: opts, storeURL: storeURL, sides: map[string]beam.PCollection{}}
	var (
		users = map[*step]any{} // the configured copies
		err   error
	)
	bind := func(role string, from *registry, given any, in datum.PairType) (*step, error) {
		c, err := from.classOf(given)
		if err != nil {
			return nil, err
		}
		s := &step{Title: role + " " + c.name, Class: classKey(c.goType), In: in}
		if users[s], err = all.configure(s, c, given); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Title, err)
		}
		return s, nil
	}
	all.gatherer, err = bind("gatherer", &gatherers, g, datum.PairType{})
	if given := opts.Combiner.reducer; given != nil && err == nil {
		all.combiner, err = bind("combiner", &reducers, given, all.gatherer.Out)
	}
	if given := opts.Reducer.reducer; given != nil && err == nil {
		all.reducer, err = bind("reducer", &reducers, given, all.gatherer.Out)
	}
	if err != nil {
		return nil, err
	}
	if err := all.checkNames(); err != nil {
		return nil, err
	}
	for _, s := range []*step{all.gatherer, all.combiner, all.reducer} {
		if s == nil {
			continue
		}
		if err := all.bindStores(ctx, s, users[s]); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Title, err)
		}
	}
	if err := job.Catch(func() error { all.request = users[all.gatherer].(AnyGatherer).DataRequest(); return nil }); err != nil {
		return nil, fmt.Errorf("%s: DataRequest: %w", all.gatherer.Title, err)
	}
	return all, all.checkShuffle()
}

func (all *steps) note(line string) { all.gatherer.Notes = append(all.gatherer.Notes, line) }

// configure fills in s for a copy of what the user gave, and returns the copy.
func (all *steps) configure(s *step, c *class, given any) (user any, err error) {
	v := reflect.New(c.goType)
	v.Elem().Set(structOf(given))
	if user = v.Interface(); c.hooks != nil {
		if err := c.hooks(user); err != nil {
			return nil, err
		}
	}
	if s.Out, err = c.types(s.In); err != nil {
		return nil, err
	}
	declared, err := setParams(v.Elem(), all.opts.Params)
	if err != nil {
		return nil, err
	}
	all.params = append(all.params, declared...)
	if err := checkStoreFields(c.goType); err != nil {
		return nil, err
	}
	for name := range storeFields(v.Elem()) {
		all.stores = append(all.stores, name)
	}
	if err := travel.CheckFields(user); err != nil {
		return nil, err
	}
	s.Fields, err = json.Marshal(user)
	return user, err
}

// checkNames refuses a parameter or store that no step declares.
func (all *steps) checkNames() error {
	for _, name := range slices.Sorted(maps.Keys(all.opts.Params)) {
		if !slices.Contains(all.params, name) {
			if !isHadoopProperty(name) {
				return errNoSuch("parameter", name, sortedSet(all.params))
			}
			all.note("The Hadoop property " + name + " was ignored.")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(all.opts.Stores)) {
		if !slices.Contains(all.stores, name) {
			return errNoSuch("store", name, sortedSet(all.stores))
		}
	}
	return nil
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func (all *steps) bindStores(ctx context.Context, s *step, user any) error {
	var defaults map[string]StoreSource
	if u, ok := user.(withDefaultStores); ok {
		if err := job.Catch(func() error { defaults = u.DefaultStores(); return nil }); err != nil {
			return fmt.Errorf("DefaultStores: %w", err)
		}
	}
	s.Stores = map[string]*store.Spec{}
	for name, field := range storeFields(structOf(user)) {
		source := all.opts.Stores[name]
		if source == nil {
			source = defaults[name]
		}
		if source == nil {
			return fmt.Errorf("the store %q has no source: bind it with --kvstores or GatherOptions.Stores", name)
		}
		if s.Stores[name] != nil {
			return fmt.Errorf("two fields have the store name %q", name)
		}
		spec := &store.Spec{ID: rand.Text(), StoreURL: all.storeURL}
		err := source.bind(ctx, spec)
		if side, ok := source.(sideStore); ok && err == nil {
			all.sides[spec.ID] = side.col
			spec.Types, err = field.sideTypes(side.col)
		} else if err == nil {
			err = field.check(ctx, spec)
		}
		if err != nil {
			return fmt.Errorf("store %s: %w", name, err)
		}
		s.Stores[name] = spec
	}
	for name := range defaults {
		if s.Stores[name] == nil {
			return fmt.Errorf("DefaultStores: %w", errNoSuch("store", name, slices.Sorted(maps.Keys(s.Stores))))
		}
	}
	return nil
}

// checkShuffle settles what happens between the gatherer and the reducer.
func (all *steps) checkShuffle() error {
	pairs := all.gatherer.Out
	if all.reducer == nil {
		if all.combiner != nil {
			all.note("The " + all.combiner.Title + " did not run, since there is no reducer.")
		}
		all.combiner = nil
		return nil
	}
	switch {
	case !pairs.Key.Schema.Ordered():
		return fmt.Errorf("%s: keys of type %s cannot be sorted, since they hold a map", all.reducer.Title, pairs.Key.Name)
	case isSum(all.opts.Combiner), all.combiner == nil && isSum(all.opts.Reducer):
		all.sum, all.combiner = pairs.Value.Sum(), nil
	case all.combiner != nil && all.combiner.Out != pairs:
		return fmt.Errorf("%s: it turns pairs of %v into %v, and a combiner must keep their types", all.combiner.Title, pairs, all.combiner.Out)
	}
	return nil
}

// output returns the types of the job's pairs.
func (all *steps) output() datum.PairType {
	if all.reducer != nil {
		return all.reducer.Out
	}
	return all.gatherer.Out
}
