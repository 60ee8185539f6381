package local

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sheaf/sheaf/internal/pool"
	"github.com/sheaf/sheaf/io/table"
)

// Larger runs make fewer files for a scan to merge, and take more memory.
const (
	maxRun      = 64 << 20  // weight of the puts sorted into one file
	maxWaiting  = 128 << 20 // weight of the puts that wait, for all tables and writers
	maxSorting  = 4         // runs being sorted at once, for all writers
	batchWeight = 128       // of a batch apart from its bytes
)

// writer is the bulk write. It sorts runs of puts in the pool, writes each as a
// file in Pebble's own format, and has Pebble adopt the files at Flush. Cells
// are so written once, and a job that fails earlier leaves the tables as they were.
type writer struct {
	store   *store
	waiting map[string]*backlog
	weight  int
	closed  bool
	sorting pool.Queue[struct{}]
	sorted  []sortedRun // in the order of writing, which ingesting keeps
}

// backlog holds the batches for one table that are in no file yet.
type backlog struct {
	batches      []*table.Mutations
	cells, bytes int
	weight       int  // the memory that the batches hold, and that sorting them adds
	deletes      bool // some batch has deletes, so they must go through the log
}

type sortedRun struct {
	table string
	id    tableID
	file  *stagedFile // set when its task ends
}

func (s *store) NewWriter() table.Writer {
	s.writers.Add(1)
	return &writer{store: s, waiting: map[string]*backlog{}}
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

func (w *writer) inFiles(name string) bool {
	return slices.ContainsFunc(w.sorted, func(r sortedRun) bool { return r.table == name })
}

func (w *writer) heaviestFirst() []string {
	return slices.SortedFunc(maps.Keys(w.waiting), func(a, b string) int { return w.waiting[b].weight - w.waiting[a].weight })
}

// dispatch commits a table's backlog if it is small, and else starts to sort it.
func (w *writer) dispatch(ctx context.Context, name string) error {
	s, b := w.store, w.waiting[name]
	delete(w.waiting, name)
	w.weight -= b.weight
	if b.deletes || !b.large() && !w.inFiles(name) {
		return s.change(ctx, name, func(t tableInfo) error { return s.apply(ctx, t.ID, b.batches...) })
	}
	t, err := s.table(name)
	if err != nil {
		return err
	}
	r := <-s.runs
	file := new(stagedFile)
	w.sorted = append(w.sorted, sortedRun{name, t.ID, file})
	err = w.sorting.Go(ctx, func(func(struct{}) error) (err error) {
		defer func() { s.runs <- r }()
		r.fill(t.ID, b)
		*file, err = s.stage(r.drain)
		return err
	}, nil)
	if err != nil { // the task has not started
		s.runs <- r
	}
	return err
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
	if err := w.sorting.Drain(ctx, nil); err != nil {
		return err
	}
	if err := w.ingest(ctx); err != nil {
		return err
	}
	for _, name := range small {
		if err := w.dispatch(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// ingest commits the sorted files. Those of one table overlap, so each round
// takes one of every table.
func (w *writer) ingest(ctx context.Context) error {
	s := w.store
	s.mu.Lock()
	defer s.mu.Unlock()
	loaded := map[string]int64{}
	for len(w.sorted) > 0 {
		var later []sortedRun
		round := map[string]string{}
		for _, r := range w.sorted {
			if t, err := s.table(r.table); err != nil || t.ID != r.id {
				return fmt.Errorf("table %s was deleted during the write", r.table)
			}
			if round[r.table] != "" {
				later = append(later, r)
				continue
			}
			round[r.table] = r.file.path
			loaded[r.table] += r.file.size
		}
		// Ingesting is quick, so even a cancelled job finishes what it began.
		paths := slices.Collect(maps.Values(round))
		if err := s.engine.guard(func() error { return s.engine.Ingest(context.WithoutCancel(ctx), paths) }); err != nil {
			return err
		}
		w.sorted = later
	}
	for name, size := range loaded {
		s.tidy(ctx, name, size)
	}
	return nil
}

func (w *writer) Close() error {
	if w.closed {
		return nil
	}
	w.closed = true
	w.sorting.Discard()
	for _, r := range w.sorted {
		w.store.discard(*r.file)
	}
	clear(w.waiting)
	w.sorted = nil
	if s := w.store; s.writers.Add(-1) == 0 {
		for range cap(s.runs) { // let their memory go
			<-s.runs
			s.runs <- new(run)
		}
	}
	return nil
}
