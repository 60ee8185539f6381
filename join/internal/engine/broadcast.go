package engine

import (
	"context"
	"crypto/rand"
	"maps"
	"sync"
	"weak"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/spare"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

func init() {
	travel.Register[passFn]()
	travel.Register[signalFn]()
}

// broadcast applies fn to the streamed source, and returns its outputs.
func broadcast[L Logic](s beam.Scope, fn *probeFn[L], others []beam.PCollection, read Reader, types []beam.Option) ([]beam.PCollection, error) {
	// The direct runner finishes a PCollection's consumers in the order of building.
	// With a step of its own, the side input is complete before the signal is.
	side := beam.SideInput{Input: applyEach(s, &passFn{}, others)}
	streamed, err := read(fn.Crew.Plan.Streamed, func() beam.PCollection { return applyEach(s, &signalFn{}, others) })
	if err != nil {
		return nil, err
	}
	// The Flatten keeps prism from fusing this step with the source. Two joins
	// that broadcast each other's inputs would otherwise wait for each other.
	streamed = beam.Flatten(s, streamed, beam.CreateList(s, []Parcel{}))
	return beam.TryParDo(s, fn, streamed, append([]beam.Option{side}, types...)...)
}

type passFn struct{}

func (*passFn) ProcessElement(p Parcel) Parcel { return p }

// signalFn has an empty output, which is complete when its input is.
type signalFn struct{}

func (*signalFn) ProcessElement(Parcel, func([]byte)) {}

// tables lets a process's DoFns share a broadcast table while any of them uses it.
var tables = struct {
	sync.Mutex
	byID map[string]weak.Pointer[kernel.Table]
}{byID: map[string]weak.Pointer[kernel.Table]{}}

func newTableID() string { return rand.Text() }

// probeFn joins each row of the streamed source with a table of all the others.
// It recycles the streamed blocks, so it must be their only consumer.
type probeFn[L Logic] struct {
	Crew crew[L]
	ID   string

	table *kernel.Table
}

// Describe withdraws the table of an earlier run of the same pipeline.
func (fn *probeFn[L]) Describe(*job.Plan) { fn.ID, fn.table = newTableID(), nil }

func (fn *probeFn[L]) load(next func(*Parcel) bool) *kernel.Table {
	tables.Lock()
	defer tables.Unlock()
	if table := tables.byID[fn.ID].Value(); table != nil {
		return table
	}
	var blocks []kernel.Block
	for p := (Parcel{}); next(&p); p = (Parcel{}) {
		for _, block := range p.Blocks {
			blocks = append(blocks, block)
		}
	}
	table := new(kernel.Table)
	table.Load(len(fn.Crew.Plan.Names), blocks)
	maps.DeleteFunc(tables.byID, func(_ string, t weak.Pointer[kernel.Table]) bool { return t.Value() == nil })
	tables.byID[fn.ID] = weak.Make(table)
	return table
}

func (fn *probeFn[L]) ProcessElement(ctx context.Context, p Parcel, others func(*Parcel) bool,
	emit func(beam.EventTime, beam.X, beam.Y), reject func(beam.EventTime, batch.BadRecord), tallies func(Parcel),
) error {
	if fn.table == nil {
		fn.table = fn.load(others)
	}
	table := fn.table
	for _, block := range p.Blocks {
		err := fn.Crew.start(ctx, endOfTime, emitters{emit, reject, tallies}, func(w *worker, out *Output) error {
			if w.probe == nil {
				w.probe = kernel.NewProber(table, w.plan.Streamed, w.plan.Buckets)
			}
			if err := w.probe.Each(block, func(g *kernel.Group) error { return w.join(g, out) }); err != nil {
				return err
			}
			spare.Put(block)
			return out.Emit(Results{tallies: w.probe.Take()})
		})
		if err != nil {
			return job.Fail(ctx, err)
		}
	}
	return nil
}

func (fn *probeFn[L]) FinishBundle(ctx context.Context, _ func(*Parcel) bool,
	emit func(beam.EventTime, beam.X, beam.Y), reject func(beam.EventTime, batch.BadRecord), tallies func(Parcel),
) error {
	return fn.Crew.finish(ctx, emitters{emit, reject, tallies})
}
