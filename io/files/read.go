package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/travel"
)

// DefaultSplitSize is the size of a file split unless an option sets another.
const DefaultSplitSize = 64 << 20

// A Format turns files into batches of type B. It is a struct, or a pointer to
// one, whose exported fields travel to the workers. Its methods are called
// concurrently.
type Format[B any] interface {
	// Splittable reports whether reading can begin in the middle of the file.
	// Compressed and UTF-16 files are read whole, whatever it says.
	Splittable(File) bool
	// Read decodes a split. The file's path is put before its errors.
	Read(context.Context, *Split[B]) error
}

// A SharingFormat is a [Format] whose batches can hold the records of several
// files. It reads a folder of small files much faster.
type SharingFormat[B any] interface {
	Format[B]
	// Share returns a Format that one goroutine uses for a run of small files.
	// The work that its Read starts is done at once, always with the same Results.
	// It may hold records back, which flush emits after the last file.
	Share() (format Format[B], flush func(*Results[B]) error)
}

// ReadOptions are the options of every file source.
type ReadOptions struct {
	// SplitSize is the size in bytes of the pieces that workers start with. The
	// default is [DefaultSplitSize].
	SplitSize int64
	// Rejects, if set, takes the bad records. Otherwise the first fails the job.
	Rejects *Rejects
}

// RegisterFormat makes a Format usable with Read. Call it from init, as
// RegisterFormat[*myFormat]().
func RegisterFormat[F Format[B], B any]() {
	travel.RegisterElement[B]()
	travel.Register[readFn[F, B]]()
}

// Read decodes matched files on all cores, and returns a PCollection of the
// format's batches. Counters are reported under group. On the direct runner the
// batches keep the files' order, unless several large files cannot be split.
func Read[F Format[B], B any](s beam.Scope, inputs []File, format F, group string, opts ReadOptions) (beam.PCollection, error) {
	s = s.Scope("files.Read")
	return read(s, beam.Impulse(s), inputs, format, group, opts)
}

// ReadAfter is [Read], but starts only once signal, a PCollection of []byte, is
// complete. The direct runner holds all of a DoFn's main input in memory until its
// side inputs are complete; this lets such an input stream instead.
func ReadAfter[F Format[B], B any](s beam.Scope, signal beam.PCollection, inputs []File, format F, group string, opts ReadOptions) (beam.PCollection, error) {
	if err := batch.Expect[[]byte](signal); err != nil {
		return beam.PCollection{}, fmt.Errorf("files.ReadAfter: %w", err)
	}
	s = s.Scope("files.Read")
	start := beam.ParDo(s, &waitFn{}, beam.Impulse(s), beam.SideInput{Input: batch.Global(s, signal)})
	return read(s, start, inputs, format, group, opts)
}

func init() { travel.Register[waitFn]() }

type waitFn struct{}

func (*waitFn) ProcessElement(impulse []byte, _ func(*[]byte) bool) []byte { return impulse }

func read[F Format[B], B any](s beam.Scope, impulse beam.PCollection, inputs []File, format F, group string, opts ReadOptions) (beam.PCollection, error) {
	if len(inputs) == 0 {
		return beam.PCollection{}, errors.New("no input files were given")
	}
	if opts.SplitSize < 0 {
		return beam.PCollection{}, fmt.Errorf("the split size is %d; it must be positive", opts.SplitSize)
	}
	fn := &readFn[F, B]{
		Format:    format,
		Bases:     make([]int64, len(inputs)+1),
		SplitSize: cmp.Or(opts.SplitSize, DefaultSplitSize),
		Stage:     batch.NewStage[B](group, opts.Rejects),
	}
	if err := cmp.Or(travel.CheckFields(format), travel.Check(fn)); err != nil {
		return beam.PCollection{}, err
	}
	// The files may be many, and travel.Check is slow.
	fn.Files = inputs
	for i, file := range inputs {
		if !utf8.ValidString(file.Path) || !utf8.ValidString(file.Location) {
			return beam.PCollection{}, fmt.Errorf("%q: the path is not UTF-8; rename the file", cmp.Or(file.Location, file.Path))
		}
		fn.Bases[i+1] = fn.Bases[i] + max(file.Size, 1)
	}
	batches, bad := beam.ParDo2(s, fn, impulse)
	opts.Rejects.Add(bad)
	return batches, nil
}
