package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/rtrackers/offsetrange"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/compression"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/internal/vfs"
)

// DefaultSplitSize is the size of a file split unless an option sets another.
const DefaultSplitSize = 64 << 20

const (
	// smallFile is the size up to which a file is one pool task.
	smallFile = batch.TargetSize
	// longStream is the size from which unsplittable files are read side by side.
	longStream = 4 << 20
	// rereadLimit is how much input a failing split reads again to find an earlier fault.
	rereadLimit = 256 << 20
)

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
	if len(inputs) == 0 {
		return beam.PCollection{}, errors.New("no input files were given")
	}
	if opts.SplitSize < 0 {
		return beam.PCollection{}, fmt.Errorf("the split size is %d; it must be positive", opts.SplitSize)
	}
	fn := &readFn[F, B]{
		Format:    format,
		Files:     inputs,
		Bases:     make([]int64, len(inputs)+1),
		SplitSize: cmp.Or(opts.SplitSize, DefaultSplitSize),
		Stage:     batch.NewStage[B](group, opts.Rejects),
	}
	for i, file := range inputs {
		fn.Bases[i+1] = fn.Bases[i] + max(file.Size, 1)
	}
	if err := cmp.Or(travel.CheckFields(format), travel.CheckFields(inputs), travel.Check(fn)); err != nil {
		return beam.PCollection{}, err
	}
	s = s.Scope("files.Read")
	batches, bad := beam.ParDo2(s, fn, beam.Impulse(s))
	opts.Rejects.Add(bad)
	return batches, nil
}

// readFn is a splittable DoFn whose restriction is a range of the files laid end
// to end, so that one split may be a piece of a large file or many small ones.
// A file that is read whole belongs to the split that holds its first byte.
type readFn[F Format[B], B any] struct {
	Format    F
	Files     []File
	Bases     []int64 // where each file begins, then where the last ends
	SplitSize int64
	Stage     batch.Stage[B]
}

func (fn *readFn[F, B]) Describe(plan *job.Plan) {
	vfs.Declare(plan, fn.Files...)
	for _, file := range fn.Files {
		plan.Bytes += file.Size
	}
	plan.Include(fn.Format)
}

func (fn *readFn[F, B]) small(file File) bool { return file.Size <= min(smallFile, fn.SplitSize) }

// whole reports whether a file is known, without opening it, to be read whole.
func (fn *readFn[F, B]) whole(file File) bool {
	return fn.small(file) || compression.OfName(file.Path) != nil || !fn.Format.Splittable(file)
}

func (fn *readFn[F, B]) CreateInitialRestriction([]byte) offsetrange.Restriction {
	return offsetrange.Restriction{End: fn.Bases[len(fn.Files)]}
}

func (fn *readFn[F, B]) SplitRestriction(ctx context.Context, _ []byte, all offsetrange.Restriction) []offsetrange.Restriction {
	var splits []offsetrange.Restriction
	start := all.Start
	cut := func(at int64) {
		splits = append(splits, offsetrange.Restriction{Start: start, End: at})
		start = at
	}
	for i, file := range fn.Files {
		base, end := fn.Bases[i], fn.Bases[i+1]
		whole := fn.whole(file)
		// A serial runner gets neighbouring whole files together, to read side by side.
		if base-start >= fn.SplitSize && (!whole || !job.Serial(ctx)) {
			cut(base)
		}
		for !whole && end-start > fn.SplitSize {
			cut(start + fn.SplitSize)
		}
	}
	cut(all.End)
	return splits
}

func (fn *readFn[F, B]) RestrictionSize(_ []byte, r offsetrange.Restriction) float64 { return r.Size() }

func (fn *readFn[F, B]) CreateTracker(r offsetrange.Restriction) *sdf.LockRTracker {
	return sdf.NewLockRTracker(offsetrange.NewTracker(r))
}

func (fn *readFn[F, B]) ProcessElement(ctx context.Context, time beam.EventTime, tracker *sdf.LockRTracker, _ []byte, emit func(beam.EventTime, B), reject func(beam.EventTime, BadRecord)) error {
	claims := newClaims(tracker)
	before := offsetrange.Restriction{End: claims.restriction().Start}
	err := fn.process(ctx, time, claims, batch.Emitters[B]{Batch: emit, Bad: reject})
	if _, bad := errors.AsType[BadRecord](err); bad && !job.Serial(ctx) && before.End <= rereadLimit {
		// Splits race to fail, and the user is to see the input's first bad record.
		drop := batch.Emitters[B]{Batch: func(beam.EventTime, B) {}, Bad: func(beam.EventTime, BadRecord) {}}
		err = cmp.Or(fn.process(ctx, time, newClaims(offsetrange.NewTracker(before)), drop), err)
	}
	return job.Fail(ctx, err)
}

func (fn *readFn[F, B]) process(ctx context.Context, time beam.EventTime, claims *claims, emit batch.Emitters[B]) error {
	defer fn.Stage.Discard()
	err := fn.read(ctx, claims, func(work func(*Results[B]) error) error { return fn.Stage.Go(ctx, time, emit, work) })
	// Work that is still pending lies earlier in the input, so its error comes first.
	return cmp.Or(fn.Stage.Drain(ctx, emit), err)
}

func (fn *readFn[F, B]) read(ctx context.Context, claims *claims, run func(func(*Results[B]) error) error) error {
	initial := claims.restriction()
	first, exact := slices.BinarySearch(fn.Bases, initial.Start)
	if !exact {
		first--
	}
	sideBySide := fn.longStreams(first, initial) > 1
	fn.Stage.SetUnordered(sideBySide)
	for i := first; i < len(fn.Files) && claims.claimPosition(max(fn.Bases[i], initial.Start)); i++ {
		file := fn.Files[i]
		split := &Split[B]{File: file, Start: max(initial.Start-fn.Bases[i], 0), ctx: ctx, run: run}
		whole, err := fn.whole(file), error(nil)
		if !whole {
			whole, err = isEncoded(ctx, file)
		}
		switch {
		case err != nil:
			err = inFile(file, err)
		case !whole:
			claims.base, claims.size = fn.Bases[i], file.Size
			split.claims = claims
			err = inFile(file, fn.Format.Read(ctx, split))
		case split.Start > 0:
		case sideBySide || fn.small(file):
			err = run(func(out *Results[B]) error {
				split.run = func(work func(*Results[B]) error) error { return work(out) }
				return inFile(file, fn.Format.Read(ctx, split))
			})
		default:
			err = inFile(file, fn.Format.Read(ctx, split))
		}
		if err != nil {
			return err
		}
	}
	claims.claimPosition(initial.End)
	return nil
}

// longStreams counts the large files that begin in a range and are read whole.
func (fn *readFn[F, B]) longStreams(first int, r offsetrange.Restriction) (n int) {
	for i := first; fn.Bases[i] < r.End; i++ {
		if fn.Bases[i] >= r.Start && fn.Files[i].Size >= longStream && fn.whole(fn.Files[i]) {
			n++
		}
	}
	return n
}

// isEncoded reports whether a file's first bytes show compression or UTF-16.
func isEncoded(ctx context.Context, file File) (bool, error) {
	r, err := newRangeReader(ctx, file, 0)
	if err != nil {
		return false, err
	}
	defer r.Close()
	r.step = compression.MagicSize
	head, err := io.ReadAll(io.LimitReader(r, compression.MagicSize))
	return compression.Detect(head) != nil || isUTF16(head), err
}
