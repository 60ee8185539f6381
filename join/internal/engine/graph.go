package engine

import (
	"encoding/binary"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

// Group is the group under which a join's counters are reported.
const Group = "join"

func init() {
	travel.RegisterElement[Parcel]()
	travel.Register[routeFn]()
	register.Emitter1[Parcel]()
	register.Emitter2[[]byte, []byte]()
	register.Emitter3[beam.EventTime, beam.X, beam.Y]()
	register.Iter1[[]byte]()
}

// Parcel is the element in which blocks enter a join. In a windowed join each
// block holds a single row.
type Parcel struct {
	Buckets []int64
	Blocks  [][]byte
}

// NewParcel wraps what a partitioner gives.
func NewParcel(routed []kernel.Routed) Parcel {
	p := Parcel{make([]int64, len(routed)), make([][]byte, len(routed))}
	for i, r := range routed {
		p.Buckets[i], p.Blocks[i] = int64(r.Bucket), r.Block
	}
	return p
}

// Register makes a Logic usable with Join. Call it from init.
func Register[L Logic]() {
	travel.Register[bucketFn[L]]()
	travel.Register[probeFn[L]]()
}

// Registered reports whether Register has been called for L.
func Registered[L Logic]() bool { return travel.Check(new(bucketFn[L])) == nil }

// A Reader returns a source's PCollection of Parcel. If ready is not nil, the source
// does well to wait for the PCollection of []byte that ready returns: the direct
// runner holds all the rows that come any earlier.
type Reader func(source int, ready func() beam.PCollection) (beam.PCollection, error)

// Join joins the plan's sources. The result holds the pairs that the logic's
// joiners emit, which have the given types.
func Join[L Logic](s beam.Scope, plan Plan, read Reader, logic L, key, value reflect.Type, rejects *batch.Rejects) (beam.PCollection, error) {
	if err := travel.CheckFields(logic); err != nil {
		return beam.PCollection{}, err
	}
	types := []beam.Option{beam.TypeDefinition{Var: beam.XType, T: key}, beam.TypeDefinition{Var: beam.YType, T: value}}
	newCrew := func() crew[L] {
		return crew[L]{Plan: plan, Logic: logic, Stage: batch.NewStage[Results](Group, rejects)}
	}

	var parcels, results []beam.PCollection
	for source := range plan.Names {
		if plan.Streams(source) {
			continue
		}
		col, err := read(source, nil)
		if err != nil {
			return beam.PCollection{}, err
		}
		parcels = append(parcels, col)
	}
	if plan.Strategy == Broadcast {
		out, err := broadcast(s.Scope("Broadcast"), &probeFn[L]{Crew: newCrew(), ID: newTableID()}, parcels, read, types)
		if err != nil {
			return beam.PCollection{}, err
		}
		results, parcels = append(results, out[0]), append(parcels, out[2])
		rejects.Add(out[1])
	}

	var blocks beam.PCollection
	if plan.Strategy == Skew {
		blocks = spread(s.Scope("Skew"), plan, parcels)
	} else {
		blocks = applyEach(s, &routeFn{ByKey: plan.Windowed}, parcels)
	}
	// The source is written in each block, so a plain GroupByKey does the work of
	// CoGroupByKey. Unlike that, it streams a group that is too big to hold.
	out, err := beam.TryParDo(s, &bucketFn[L]{newCrew()}, beam.GroupByKey(s, blocks), types...)
	if err != nil {
		return beam.PCollection{}, err
	}
	rejects.Add(out[1])
	return beam.Flatten(s, append(results, out[0])...), nil
}

// applyEach applies a stateless DoFn and then flattens. In that order the DoFn
// fuses with each source; in the other, prism passes all the data once more.
func applyEach[F any](s beam.Scope, fn *F, cols []beam.PCollection) beam.PCollection {
	results := make([]beam.PCollection, len(cols))
	for i, col := range cols {
		results[i] = beam.ParDo(s, fn, col)
	}
	return beam.Flatten(s, results...)
}

// routeFn keys each block for the shuffle.
type routeFn struct {
	// ByKey groups by the row's own key, since windows merge key by key.
	ByKey bool
}

func (fn *routeFn) ProcessElement(p Parcel, emit func([]byte, []byte)) {
	for i, block := range p.Blocks {
		if !fn.ByKey {
			emit(bucketKey(int(p.Buckets[i])), block)
			continue
		}
		for key := range kernel.Block(block).All() {
			emit(key, block)
		}
	}
}

func bucketKey(bucket int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(bucket)) }

func bucketOf(key []byte) int { return int(binary.BigEndian.Uint32(key)) }
