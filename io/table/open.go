package table

import (
	"context"
	"sync"
	"time"
)

// shared is an open backend, with the number of handles on it.
type shared struct {
	url     string
	backend Backend
	handles int      // guarded by stores
	schemas sync.Map // table name to cachedSchema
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
	sh := stores.open[url]
	if sh == nil {
		backend, err := open(context.WithoutCancel(ctx), url)
		if err != nil {
			return nil, err
		}
		sh = &shared{url: url, backend: backend}
		stores.open[url] = sh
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
	delete(stores.open, sh.url)
	return sh.backend.Close()
}
