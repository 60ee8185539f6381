package bigtable

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	bt "cloud.google.com/go/bigtable"
	"github.com/googleapis/gax-go/v2"

	"github.com/sheaf/sheaf/io/table"
)

// A request ends at the first new row after it reaches a usual size, and within
// a row only at the service's limits.
const (
	usualBytes, maxBytes         = 1 << 20, 128 << 20
	usualMutations, maxMutations = 10_000, 100_000
	mutationOverhead             = 32 // bytes of framing
	maxInFlight                  = 8  // requests of one writer
)

// request is one MutateRows call. Its entries apply in any order, so it has one
// for each row.
type request struct {
	table            string
	keys             []string
	entries          []*bt.Mutation
	index            map[string]int // key to entry
	bytes, mutations int

	done chan struct{}
	err  error
}

// writer sends requests concurrently, except that those which share a row go
// one after the other.
type writer struct {
	store    *store
	filling  map[string]*request
	inFlight []*request
	closed   context.Context
	close    context.CancelFunc
}

func (s *store) NewWriter() table.Writer {
	w := &writer{store: s, filling: map[string]*request{}}
	w.closed, w.close = context.WithCancel(context.Background())
	return w
}

// rowsPerRequest keeps a limited rate smooth, with ten requests a second.
func (s *store) rowsPerRequest() int {
	if s.writeRate == 0 {
		return math.MaxInt
	}
	return max(1, s.writeRate/10)
}

func (w *writer) Write(ctx context.Context, m *table.Mutations) error {
	var row []byte
	var entry *bt.Mutation
	r := w.filling[m.Table]
	for mu := range m.All() {
		size := len(mu.Row) + len(mu.Family) + len(mu.Qualifier) + len(mu.Value) + mutationOverhead
		newRow := !bytes.Equal(mu.Row, row)
		if r != nil && (r.mutations == maxMutations || r.bytes+size > maxBytes ||
			newRow && (r.mutations >= usualMutations || r.bytes >= usualBytes || len(r.keys) >= w.store.rowsPerRequest())) {
			if err := w.send(ctx, r); err != nil {
				return err
			}
			r = nil
		}
		if r == nil {
			r, newRow = &request{table: m.Table, index: map[string]int{}, done: make(chan struct{})}, true
			w.filling[m.Table] = r
		}
		if newRow {
			row, entry = mu.Row, r.entry(mu.Row)
		}
		addMutation(entry, mu)
		r.bytes += size
		r.mutations++
	}
	return nil
}

func (r *request) entry(row []byte) *bt.Mutation {
	i, ok := r.index[string(row)]
	if !ok {
		i = len(r.keys)
		r.keys, r.entries = append(r.keys, string(row)), append(r.entries, bt.NewMutation())
		r.index[r.keys[i]] = i
	}
	return r.entries[i]
}

func (r *request) sharesRow(o *request) bool {
	return r.table == o.table && slices.ContainsFunc(r.keys, func(key string) bool {
		_, ok := o.index[key]
		return ok
	})
}

func addMutation(entry *bt.Mutation, mu *table.Mutation) {
	switch mu.Op {
	case table.OpPut:
		entry.Set(mu.Family, string(mu.Qualifier), micros(mu.Timestamp), mu.Value)
	case table.OpDeleteCells:
		entry.DeleteTimestampRange(mu.Family, string(mu.Qualifier), micros(mu.Timestamp), micros(mu.End))
	case table.OpDeleteFamily:
		entry.DeleteCellsInFamily(mu.Family)
	case table.OpDeleteRow:
		entry.DeleteRow()
	}
}

// send starts a request, once there is room and those it must follow have ended.
func (w *writer) send(ctx context.Context, r *request) error {
	delete(w.filling, r.table)
	wait := len(w.inFlight) + 1 - maxInFlight
	for i, earlier := range w.inFlight {
		if r.sharesRow(earlier) {
			wait = max(wait, i+1)
		}
	}
	if err := w.await(ctx, wait); err != nil {
		return err
	}
	if limiter := w.store.limiter; limiter != nil {
		if err := limiter.WaitN(ctx, len(r.keys)); err != nil {
			return err
		}
	}
	w.inFlight = append(w.inFlight, r)
	go func() {
		defer close(r.done)
		if err := w.store.mutateRows(w.closed, r); err != nil {
			r.err = fmt.Errorf("table %s: %w", r.table, err)
		}
	}()
	return nil
}

// await waits for the n oldest requests.
func (w *writer) await(ctx context.Context, n int) error {
	for ; n > 0; n-- {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-w.inFlight[0].done:
		}
		if err := w.inFlight[0].err; err != nil {
			return err
		}
		w.inFlight = slices.Delete(w.inFlight, 0, 1)
	}
	return ctx.Err()
}

func (w *writer) Flush(ctx context.Context) error {
	for _, r := range w.filling {
		if err := w.send(ctx, r); err != nil {
			return err
		}
	}
	return w.await(ctx, len(w.inFlight))
}

func (w *writer) Close() error {
	w.close()
	for _, r := range w.inFlight {
		<-r.done
	}
	return nil
}

// mutateRows applies a request and checks every row's result. The client
// retries rows that met a passing fault; this retries those that were
// throttled, for as long as some get through.
func (s *store) mutateRows(ctx context.Context, r *request) error {
	keys, entries := r.keys, r.entries
	tbl := s.data.Open(r.table)
	for pause, progress := s.backoff(), time.Now(); ; {
		var results []error
		err := s.call(ctx, func(ctx context.Context) (err error) {
			results, err = tbl.ApplyBulk(ctx, keys, entries)
			return err
		})
		var againKeys []string
		var again []*bt.Mutation
		for i, result := range results {
			switch {
			case throttled(result) && time.Since(progress) < s.timeout:
				againKeys, again = append(againKeys, keys[i]), append(again, entries[i])
			case result != nil:
				return fmt.Errorf("a row was not written: %w", s.explain(ctx, result))
			}
		}
		if err != nil || len(again) == 0 {
			return err
		}
		if len(again) < len(keys) {
			progress = time.Now()
		}
		keys, entries = againKeys, again
		if err := gax.Sleep(ctx, pause.Pause()); err != nil {
			return err
		}
	}
}

func (s *store) Apply(ctx context.Context, m *table.Mutations) error {
	w := s.NewWriter()
	err := w.Write(ctx, m)
	if err == nil {
		err = w.Flush(ctx)
	}
	return cmp.Or(err, w.Close())
}
