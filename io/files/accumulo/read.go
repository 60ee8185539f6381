package accumulo

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files"
)

func init() {
	batch.RegisterMap[*planner]()
	batch.RegisterMap[*reader]()
	batch.RegisterUnpack[*unpacker]()
}

const (
	defaultSplitSize = 2 << 20
	group            = "accumulo"
)

// ReadBatches is [Read] with a PCollection of [Batch].
func ReadBatches(s beam.Scope, table Table, opts ReadOptions) (beam.PCollection, error) {
	if len(table.tablets) == 0 {
		return beam.PCollection{}, errors.New("the Accumulo table must come from Open or Tables")
	}
	if opts.SplitSize < 0 {
		return beam.PCollection{}, fmt.Errorf("the split size is %d; it must be positive", opts.SplitSize)
	}
	s = s.Scope("accumulo.ReadBatches")
	p := &planner{SplitSize: cmp.Or(opts.SplitSize, defaultSplitSize)}
	for _, t := range table.tablets {
		p.Inputs = append(p.Inputs, t.Files...)
	}
	// A table has many tablets and a tablet many pieces: spread out both.
	pieces, err := batch.Map(s, beam.Reshuffle(s, beam.CreateList(s, table.tablets)), p, group, nil)
	if err != nil {
		return pieces, err
	}
	return batch.Map(s, beam.Reshuffle(s, pieces), &reader{NoCounters: opts.NoCounters}, group, nil)
}

type planner struct {
	SplitSize int64
	Inputs    []files.File
}

func (p *planner) Describe(plan *job.Plan) {
	vfs.Declare(plan, p.Inputs...)
	for _, file := range p.Inputs {
		plan.Bytes += file.Size
	}
}

func (p *planner) Map(ctx context.Context, t tablet, out *files.Results[piece]) error {
	pieces, err := t.plan(ctx, p.SplitSize)
	for _, each := range pieces {
		if err := out.Emit(each); err != nil {
			return err
		}
	}
	return err
}

type reader struct{ NoCounters bool }

// heldBatches is how many batches a piece holds back. The pool pauses a task
// whose results are waiting behind another's, so emitting early would leave
// one core at work.
const heldBatches = 128

func (r *reader) Map(ctx context.Context, p piece, out *files.Results[Batch]) error {
	var held []Batch
	var cells int64
	emit := func() error {
		for _, b := range held {
			if err := out.Emit(b); err != nil {
				return err
			}
		}
		held = nil
		return nil
	}
	stats, err := p.read(ctx, func(c Cell) error {
		if len(held) == 0 || len(held[len(held)-1].Data) >= batch.TargetSize {
			if len(held) == heldBatches {
				if err := emit(); err != nil {
					return err
				}
			}
			held = append(held, Batch{Source: p.Piece.Source, Data: make([]byte, 0, batch.TargetSize+4<<10)})
		}
		held[len(held)-1].add(c)
		cells++
		return nil
	})
	if err != nil {
		return err
	}
	job.Progress.Bytes.Add(p.Bytes)
	if !r.NoCounters {
		out.Add(CounterCellsRead, cells)
		out.Add(CounterCellsDeleted, stats.Deleted)
		out.Add(CounterCellsSuperseded, stats.Superseded)
	}
	return emit()
}

type unpacker struct{}

func (*unpacker) Unpack(b Batch, emit func(Cell)) error {
	for c := range b.All() {
		emit(c)
	}
	return nil
}
