package engine

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/spare"
	"github.com/sheaf/sheaf/join/internal/kernel"
)

func init() { batch.RegisterMap[*partitioner]() }

// Partition turns a source's PCollection of []byte, the blocks of a
// kernel.Packer, into one of Parcel. It recycles the blocks, so it must be their
// only consumer.
func Partition(s beam.Scope, plan Plan, source int, blocks beam.PCollection) (beam.PCollection, error) {
	return batch.Map(s.Scope("Partition"), blocks, &partitioner{Plan: plan, Source: source}, Group, nil)
}

type partitioner struct {
	Plan   Plan
	Source int

	rows *kernel.Partitioner
}

func (p *partitioner) Map(_ context.Context, block []byte, out *batch.Output[Parcel]) error {
	if p.rows == nil {
		p.rows = p.Plan.Partitioner(p.Source)
	}
	if p.Plan.Streams(p.Source) && len(block) >= batch.TargetSize/2 {
		return emitChecked(out, []kernel.Routed{{Block: block}})
	}
	for key, value := range kernel.Block(block).All() {
		p.rows.Add(key, value)
	}
	spare.Put(block)
	if !p.rows.Ready() {
		return nil
	}
	return emitChecked(out, p.rows.Take())
}

func emitChecked(out *batch.Output[Parcel], routed []kernel.Routed) error {
	if err := CheckMemory(); err != nil {
		return err
	}
	return out.Emit(NewParcel(routed))
}

func (p *partitioner) Close(_ context.Context, out *batch.Output[Parcel]) error {
	for _, parcel := range Parcels(p.rows.Flush()) {
		if err := out.Emit(parcel); err != nil {
			return err
		}
	}
	return nil
}

// Parcels is NewParcel for blocks that may be too many for one element.
func Parcels(routed []kernel.Routed) (parcels []Parcel) {
	from, size := 0, 0
	for i, r := range routed {
		if size += len(r.Block); size >= batch.TargetSize || i == len(routed)-1 {
			parcels, from, size = append(parcels, NewParcel(routed[from:i+1])), i+1, 0
		}
	}
	return parcels
}
