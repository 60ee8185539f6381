package table

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"github.com/sheaf/sheaf/internal/job"
)

// shared is an open backend, with the number of handles on it.
type shared struct {
	key, url string
	backend  Backend
	handles  int      // guarded by stores
	schemas  sync.Map // table name to cachedSchema
}

var stores = struct {
	sync.Mutex
	open map[string]*shared
}{open: map[string]*shared{}}

// linger is how long a remote store's connections outlive its last handle, so
// that a worker's next bundle finds them.
const linger = time.Minute

// Store is a handle on a store of tables. It is safe for concurrent use.
type Store struct {
	*shared
	closed sync.Once
}

// Open returns a handle on the store at url; "" means [DefaultURL]. All
// handles on one store in a process share its connections and caches, so
// opening it again is cheap. Only one process at a time can have a local store
// open.
func Open(ctx context.Context, url string) (*Store, error) {
	url, open, err := resolve(url)
	if err != nil {
		return nil, err
	}
	stores.Lock()
	defer stores.Unlock()
	key := url
	if !IsLocal(url) { // the variable changes what the URL means
		key += " " + os.Getenv("BIGTABLE_EMULATOR_HOST")
	}
	sh := stores.open[key]
	if sh == nil {
		backend, err := open(context.WithoutCancel(ctx), url)
		if err != nil {
			return nil, err
		}
		sh = &shared{key: key, url: url, backend: backend}
		stores.open[key] = sh
	}
	sh.handles++
	return &Store{shared: sh}, nil
}

// URL returns the store's URL as [Resolve] gives it, for a DoFn to carry.
func (s *Store) URL() string { return s.url }

// Close gives up the handle; the last one closes the store. Finished writes
// are durable without it.
func (s *Store) Close() (err error) {
	s.closed.Do(func() {
		if IsLocal(s.url) {
			err = s.release()
			return
		}
		time.AfterFunc(linger, func() { _ = s.release() }) // closing idle connections loses nothing
	})
	return err
}

func (sh *shared) release() error {
	stores.Lock()
	defer stores.Unlock()
	if sh.handles--; sh.handles > 0 {
		return nil
	}
	delete(stores.open, sh.key)
	return sh.backend.Close()
}

// With calls f while the store at url is open. See [Open].
func With(ctx context.Context, url string, f func(*Store) error) (err error) {
	store, err := Open(ctx, url)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, store.Close()) }()
	return f(store)
}

// useStore keeps a store open for the length of a job, so that its bundles do
// not each open it, and returns it as a place.
func useStore(plan *job.Plan, url string) job.Place {
	var store *Store
	plan.Before = append(plan.Before, func(ctx context.Context) (err error) {
		store, err = Open(ctx, url)
		return err
	})
	plan.After = append(plan.After, func(context.Context, bool) error {
		if store == nil {
			return nil
		}
		return store.Close()
	})
	place := job.Place{Name: url}
	if IsLocal(url) {
		place.Fix = "use a bigtable://PROJECT/INSTANCE store; `sheaf table copy` moves tables there"
	}
	return place
}
