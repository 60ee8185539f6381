package engine

import (
	"context"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/graph/window"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

// Logic is a pointer to a struct that says what a join makes of each group. Its
// exported fields travel to the workers.
type Logic interface {
	// NewJoiner is called once for each goroutine in each bundle.
	NewJoiner(ctx context.Context, out *Output) (Joiner, error)
}

// A Joiner turns groups into results, on one goroutine at a time.
type Joiner interface {
	// Join emits the results for the cross product of some of g's sources. A hot
	// or broadcast key comes in several groups, which share out one source's rows.
	Join(g *kernel.Group, sources []int, out *Output) error
	// Flush emits whatever Join has held back.
	Flush(out *Output) error
	// Close ends the bundle. It may count, but not emit.
	Close(out *Output) error
	// ShowKey and ShowRow give a key and a row as the user would recognize them.
	ShowKey(key []byte) string
	ShowRow(source int, key, value []byte) []byte
}

// Output takes a joiner's results, counters and bad records.
type Output = batch.Output[Results]

// Results is a run of a join's output.
type Results struct {
	Pairs []Pair

	tallies []kernel.Routed
}

// Pair is one element of a join's output.
type Pair struct{ Key, Value any }

// endOfTime is the timestamp that GroupByKey gives in the global window.
var endOfTime = window.GlobalWindow{}.MaxTimestamp()

// crew is the part of a DoFn that runs joiners in the pool.
type crew[L Logic] struct {
	Plan  Plan
	Logic L
	Stage batch.Stage[Results]

	idle *bench
}

// bench holds the workers that have no task.
type bench struct {
	sync.Mutex
	workers []*worker
}

// worker is a joiner with its scratch space.
type worker struct {
	Joiner
	plan    *Plan
	sources []int
	table   kernel.Table
	probe   *kernel.Prober
}

// join passes a group to the joiner if the kind of join keeps it.
func (w *worker) join(g *kernel.Group, out *Output) error {
	if w.sources = w.plan.Kind.Select(w.sources[:0], g); len(w.sources) == 0 {
		return nil
	}
	return w.Join(g, w.sources, out)
}

// emitters are the outputs of a DoFn that has a crew.
type emitters struct {
	pair    func(beam.EventTime, beam.X, beam.Y)
	reject  func(beam.EventTime, batch.BadRecord)
	tallies func(Parcel)
}

func (e emitters) forStage() batch.Emitters[Results] {
	return batch.Emitters[Results]{Bad: e.reject, Batch: func(time beam.EventTime, r Results) {
		for _, p := range r.Pairs {
			e.pair(time, p.Key, p.Value)
		}
		if len(r.tallies) > 0 {
			e.tallies(NewParcel(r.tallies))
		}
	}}
}

// start runs task in the pool, with a worker to itself.
func (c *crew[L]) start(ctx context.Context, time beam.EventTime, emit emitters, task func(*worker, *Output) error) error {
	if c.idle == nil {
		c.idle = new(bench)
		c.Stage.SetUnordered(true)
	}
	idle := c.idle
	return c.Stage.Go(ctx, time, emit.forStage(), func(out *Output) error {
		w := idle.take()
		if w == nil {
			joiner, err := c.Logic.NewJoiner(ctx, out)
			if err != nil {
				return err
			}
			w = &worker{Joiner: joiner, plan: &c.Plan}
		}
		if err := task(w, out); err != nil {
			return err
		}
		defer idle.put(w)
		return w.Flush(out)
	})
}

func (b *bench) take() (w *worker) {
	b.Lock()
	defer b.Unlock()
	if n := len(b.workers) - 1; n >= 0 {
		w, b.workers = b.workers[n], b.workers[:n]
	}
	return w
}

func (b *bench) put(w *worker) {
	b.Lock()
	defer b.Unlock()
	b.workers = append(b.workers, w)
}

// finish ends a bundle: it waits for the tasks and closes the workers.
func (c *crew[L]) finish(ctx context.Context, emit emitters) error {
	if c.idle == nil {
		return nil
	}
	idle := c.idle
	c.idle = nil
	err := c.Stage.Drain(ctx, emit.forStage())
	for w := idle.take(); w != nil && err == nil; w = idle.take() {
		err = c.Stage.Go(ctx, endOfTime, emit.forStage(), w.close)
	}
	if err == nil {
		err = c.Stage.Drain(ctx, emit.forStage())
	}
	return job.Fail(ctx, err)
}

func (w *worker) close(out *Output) error {
	if w.probe != nil {
		if err := out.Emit(Results{tallies: w.probe.Flush()}); err != nil {
			return err
		}
	}
	return w.Close(out)
}
