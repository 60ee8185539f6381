package tabular

import (
	"context"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/io/files"
)

func init() {
	files.RegisterFormat[*rowFormat]()
	travel.Register[sortFn]()
}

// rowFormat reads the files of one input.
type rowFormat struct {
	Table  shape
	Layout *layout
	Source int

	shared *encoder // set by Share
}

// Share lets a run of small files fill one block.
func (f *rowFormat) Share() (files.Format[rowBatch], func(*files.Results[rowBatch]) error) {
	sharing := *f
	sharing.shared = f.newEncoder()
	return &sharing, sharing.shared.flush
}

// encoder returns the encoder for a block of the input. Pass it to done.
func (f *rowFormat) encoder() *encoder {
	if f.shared != nil {
		return f.shared
	}
	return f.newEncoder()
}

func (f *rowFormat) done(e *encoder, out *files.Results[rowBatch]) error {
	if e == f.shared && e.size < batch.TargetSize/2 {
		return nil
	}
	return e.flush(out)
}

func (f *rowFormat) Splittable(files.File) bool { return f.Table.Splittable }

func (f *rowFormat) Read(ctx context.Context, split *files.Split[rowBatch]) error {
	switch f.Table.Format {
	case JSONLines:
		return f.readJSON(split)
	case Avro:
		return f.readAvro(split)
	case SequenceFile:
		return f.readSequence(split)
	default:
		return f.readDelimited(ctx, split)
	}
}

// sortFn parts the rows that are to be shuffled from those that are finished.
type sortFn struct{}

func (*sortFn) ProcessElement(b rowBatch, keyed, unkeyed func([]byte)) {
	if len(b.Keyed) > 0 {
		keyed(b.Keyed)
	}
	if len(b.Unkeyed) > 0 {
		unkeyed(b.Unkeyed)
	}
}
