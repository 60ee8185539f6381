package engine

import (
	"context"
	"math/rand/v2"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/tally"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

func init() {
	travel.RegisterElement[kernel.HotKey]()
	travel.Register[samplesFn]()
	travel.Register[censusFn]()
	travel.Register[spreadFn]()
}

// spread keys blocks for the shuffle, once the samples among them have shown
// which keys to cut into fragments.
func spread(s beam.Scope, plan Plan, parcels []beam.PCollection) beam.PCollection {
	samples := beam.GroupByKey(s, applyEach(s, &samplesFn{}, parcels))
	hot := beam.ParDo(s, &censusFn{plan, tally.NewNamespace(Group)}, samples)
	return beam.ParDo(s, &spreadFn{Plan: plan}, beam.Flatten(s, parcels...), beam.SideInput{Input: hot})
}

type samplesFn struct{}

func (*samplesFn) ProcessElement(p Parcel, emit func([]byte, []byte)) {
	for i, bucket := range p.Buckets {
		if bucket == kernel.SampleBucket {
			emit(bucketKey(0), p.Blocks[i])
		}
	}
}

type censusFn struct {
	Plan      Plan
	Namespace tally.Namespace
}

func (fn *censusFn) ProcessElement(ctx context.Context, _ []byte, next func(*[]byte) bool, emit func(kernel.HotKey)) {
	census := kernel.NewCensus(len(fn.Plan.Names))
	for block := []byte(nil); next(&block); {
		census.Add(block)
	}
	var counters tally.Tally
	for _, key := range census.Hot(fn.Plan.Kind, fn.Plan.Stride, fn.Plan.Threshold) {
		counters.Add(CounterHotKeys, 1)
		emit(key)
	}
	counters.Publish(ctx, fn.Namespace)
}

type spreadFn struct {
	Plan Plan

	spreader *kernel.Spreader
}

func (fn *spreadFn) ProcessElement(p Parcel, nextHot func(*kernel.HotKey) bool, emit func([]byte, []byte)) {
	if fn.spreader == nil {
		var hot []kernel.HotKey
		for key := (kernel.HotKey{}); nextHot(&key); {
			hot = append(hot, key)
		}
		fn.spreader = kernel.NewSpreader(hot, len(fn.Plan.Names), fn.Plan.Buckets, rand.IntN(1<<20))
	}
	for i, bucket := range p.Buckets {
		if bucket != kernel.SampleBucket {
			send(fn.spreader.Add(kernel.Routed{Bucket: int(bucket), Block: p.Blocks[i]}), emit)
		}
	}
}

func (fn *spreadFn) FinishBundle(_ func(*kernel.HotKey) bool, emit func([]byte, []byte)) {
	if spreader := fn.spreader; spreader != nil {
		fn.spreader = nil
		send(spreader.Flush(), emit)
	}
}

func send(routed []kernel.Routed, emit func([]byte, []byte)) {
	for _, r := range routed {
		emit(bucketKey(r.Bucket), r.Block)
	}
}
