package local

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sheaf/sheaf/internal/pool"
	"github.com/sheaf/sheaf/io/table"
)

const (
	maxWaiting  = 128 << 20 // weight of the puts that wait, for all tables and writers
	maxSorting  = 4         // runs being sorted at once, for all writers
	batchWeight = 128       // of a batch apart from its bytes
)

// Tests lower these.
var (
	maxRun  = 32 << 20 // weight of the puts that are sorted at once
	maxRuns = 512      // of a table that are merged at once; each takes a block of memory
)

// writer is the bulk write, an external sort. It sorts runs of puts in the pool
// and spills them. Flush merges the runs into a layer of files in Pebble's own
// format, and has Pebble adopt those. So a scan has nothing to merge, and a job
// that fails earlier leaves the tables as they were.
type writer struct {
	store   *store
	waiting map[string]*backlog
	weight  int
	closed  bool

	loads   map[string]*load
	sorting pool.Queue[struct{}]
	spill   *spill  // nil while there are no runs
	layers  []layer // oldest first
}

// load is what a table has in the writer's files.
type load struct {
	id   tableID
	runs []*spilledRun // oldest first; each is set when its task ends
}

// backlog holds the batches for one table that are in no file yet.
type backlog struct {
	batches      []*table.Mutations
	cells, bytes int
	weight       int  // the memory that the batches hold, and that sorting them adds
	deletes      bool // some batch has deletes, so they must go through the log
}

func (s *store) NewWriter() table.Writer {
	s.writers.Add(1)
	return &writer{store: s, waiting: map[string]*backlog{}, loads: map[string]*load{}}
}

func (w *writer) Write(ctx context.Context, m *table.Mutations) error {
	if m.HasDeletes() && (w.inFiles(m.Table) || w.waiting[m.Table].large()) {
		// A delete must find the puts that came before it.
		if err := w.Flush(ctx); err != nil {
			return err
		}
	}
	b := w.waiting[m.Table]
	if b == nil {
		b = new(backlog)
		w.waiting[m.Table] = b
	}
	weight := batchWeight + m.Cap() + 2*entrySize*m.Len()
	b.batches, b.deletes = append(b.batches, m), b.deletes || m.HasDeletes()
	b.cells, b.bytes, b.weight = b.cells+m.Len(), b.bytes+m.Size(), b.weight+weight
	w.weight += weight
	switch {
	case b.weight >= maxRun || b.deletes && b.large():
		return w.dispatch(ctx, m.Table)
	case w.weight >= maxWaiting/int(w.store.writers.Load()):
		return w.dispatch(ctx, w.heaviestFirst()[0])
	}
	return nil
}

func (b *backlog) large() bool { return b != nil && b.bytes+entrySize*b.cells > smallWrite }

func (w *writer) inFiles(name string) bool { return w.loads[name] != nil }

func (w *writer) heaviestFirst() []string {
	return slices.SortedFunc(maps.Keys(w.waiting), func(a, b string) int { return w.waiting[b].weight - w.waiting[a].weight })
}

func (w *writer) take(name string) *backlog {
	b := w.waiting[name]
	delete(w.waiting, name)
	w.weight -= b.weight
	return b
}

// log commits a table's backlog through Pebble's log.
func (w *writer) log(ctx context.Context, name string) error {
	s, b := w.store, w.take(name)
	return s.change(ctx, name, func(t tableInfo) error { return s.apply(ctx, t.ID, b.batches...) })
}

// dispatch starts to sort a table's backlog, or commits it if it has deletes.
func (w *writer) dispatch(ctx context.Context, name string) error {
	if w.waiting[name].deletes {
		return w.log(ctx, name)
	}
	if !w.inFiles(name) {
		t, err := w.store.table(name)
		if err != nil {
			return err
		}
		w.loads[name] = &load{id: t.ID}
	}
	if len(w.loads[name].runs) == maxRuns {
		if err := w.merge(ctx); err != nil {
			return err
		}
	}
	return w.sort(ctx, w.loads[name], w.take(name))
}

// sort starts a task that makes a backlog the load's next run.
func (w *writer) sort(ctx context.Context, l *load, b *backlog) (err error) {
	s := w.store
	if w.spill == nil {
		if w.spill, err = s.newSpill(); err != nil {
			return err
		}
	}
	r, spilled := <-s.runs, new(spilledRun)
	l.runs = append(l.runs, spilled)
	err = w.sorting.Go(ctx, func(func(struct{}) error) (err error) {
		defer func() { s.runs <- r }()
		r.fill(l.id, b)
		*spilled, err = w.spill.add(r.drain)
		return err
	}, nil)
	if err != nil { // the task has not started
		s.runs <- r
	}
	return err
}

// merge turns the runs of all tables into a layer.
func (w *writer) merge(ctx context.Context) error {
	if err := w.sorting.Drain(ctx, nil); err != nil || w.spill == nil {
		return err
	}
	defer w.dropSpill()
	var parts []source
	for _, l := range w.loads {
		if len(l.runs) > 0 {
			parts, l.runs = append(parts, w.spill.merge(l.runs, layerParts())...), nil
		}
	}
	files, err := w.store.stage(ctx, parts)
	if err == nil {
		w.layers = append(w.layers, files)
	}
	return err
}

func (w *writer) dropSpill() {
	if w.spill != nil {
		_ = w.spill.file.Close() // nothing more is wanted of it
		w.store.discard(w.spill.path)
		w.spill = nil
	}
}

func (w *writer) Flush(ctx context.Context) error {
	// Small backlogs commit at once, so they wait until the files are safe.
	var small []string
	for _, name := range w.heaviestFirst() {
		if b := w.waiting[name]; !b.large() && !w.inFiles(name) {
			small = append(small, name)
		} else if err := w.dispatch(ctx, name); err != nil {
			return err
		}
	}
	if err := w.merge(ctx); err != nil {
		return err
	}
	if err := w.ingest(ctx); err != nil {
		return err
	}
	for _, name := range small {
		if err := w.log(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// ingest commits the layers.
func (w *writer) ingest(ctx context.Context) error {
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	before := map[string]footprint{}
	for name, l := range w.loads {
		t, err := s.table(name)
		if err != nil || t.ID != l.id {
			return fmt.Errorf("table %s was deleted during the write", name)
		}
		if before[name], err = s.footprint(t); err != nil {
			return err
		}
	}
	for ; len(w.layers) > 0; w.layers = w.layers[1:] {
		// Ingesting is quick, so even a cancelled job finishes what it began.
		files := w.layers[0]
		if err := s.engine.guard(func() error { return s.engine.Ingest(context.WithoutCancel(ctx), files) }); err != nil {
			return err
		}
	}
	for name, f := range before {
		s.tidy(ctx, name, f.Bytes, anyDepth)
	}
	clear(w.loads)
	return nil
}

func (w *writer) Close() error {
	if w.closed {
		return nil
	}
	w.closed = true
	w.sorting.Discard()
	w.dropSpill()
	w.store.discard(slices.Concat(w.layers...)...)
	clear(w.waiting)
	if s := w.store; s.writers.Add(-1) == 0 {
		for range cap(s.runs) { // let their memory go
			<-s.runs
			s.runs <- new(run)
		}
	}
	return nil
}
