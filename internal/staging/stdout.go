package staging

import (
	"context"
	"os"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/internal/vfs"
)

func init() { travel.Register[printFn]() }

// printing holds the frame of each sink that is writing to standard output. The
// bundles of one sink share it, and all of them run in this process.
var printing = struct {
	sync.Mutex
	frames map[string]*frame
}{frames: map[string]*frame{}}

// Print writes a PCollection of []byte chunks to standard output.
func Print(s beam.Scope, chunks beam.PCollection, framing Framing) {
	none := beam.ParDo(s, &printFn{Sink: randomName(), Framing: framing}, chunks)
	// Prism spins on a core while it runs a stage that feeds no other stage.
	beam.Flatten(s, none, beam.CreateList(s, []bool{}))
}

type printFn struct {
	Sink    string
	Framing Framing
}

func (fn *printFn) Describe(plan *job.Plan) {
	plan.Writes = append(plan.Writes, job.Place{Name: "standard output", Fix: "pass --output with a gs://, s3:// or hdfs:// path"})
	// A failed job gets no footer, so that what it printed does not look whole.
	plan.After = append(plan.After, func(_ context.Context, failed bool) error {
		return fn.print(func(f *frame) error {
			delete(printing.frames, fn.Sink)
			if failed {
				return nil
			}
			return f.end()
		})
	})
}

func (fn *printFn) print(write func(*frame) error) error {
	printing.Lock()
	defer printing.Unlock()
	f := printing.frames[fn.Sink]
	if f == nil {
		f = &frame{Framing: &fn.Framing}
		printing.frames[fn.Sink] = f
		if err := f.begin(vfs.WriteBehind(os.Stdout)); err != nil {
			return err
		}
	}
	if err := write(f); err != nil {
		return cannotWrite("standard output", err)
	}
	return nil
}

func (fn *printFn) ProcessElement(ctx context.Context, chunk []byte, _ func(bool)) error {
	if len(chunk) == 0 {
		return nil
	}
	return job.Fail(ctx, fn.print(func(f *frame) error {
		if err := f.add(chunk); err != nil {
			return err
		}
		return f.out.Flush()
	}))
}
