package files

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/sdf"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/rtrackers/offsetrange"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/compression"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/pool"
	"github.com/sheaf/sheaf/internal/vfs"
)

const (
	// longStream is the size from which unsplittable files are read side by side.
	longStream = 4 << 20
	// rereadLimit is how much input a failing split reads again to find an earlier fault.
	rereadLimit = 256 << 20
)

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
	claim := func(i int) bool { return i < len(fn.Files) && claims.claimPosition(max(fn.Bases[i], initial.Start)) }
	for i := first; claim(i); i++ {
		var err error
		file, start := fn.Files[i], max(initial.Start-fn.Bases[i], 0)
		switch {
		case !fn.small(file):
			claims.base, claims.size = fn.Bases[i], file.Size
			err = fn.readLarge(&Split[B]{File: file, Start: start, ctx: ctx, claims: claims, run: run}, sideBySide)
		case start == 0:
			from := i
			for fn.extendsRun(from, i+1) && claim(i+1) {
				i++
			}
			neighbours := fn.Files[from : i+1]
			err = run(func(out *Results[B]) error { return readSmall(ctx, fn.Format, neighbours, out) })
		}
		if err != nil {
			return err
		}
	}
	claims.claimPosition(initial.End)
	return nil
}

// extendsRun reports whether file i can join the piece of work that reads the small
// files from an earlier one on. Short runs keep all cores busy on a few files.
func (fn *readFn[F, B]) extendsRun(from, i int) bool {
	limit := len(fn.Files) / (4 * pool.Size())
	if _, shares := any(fn.Format).(SharingFormat[B]); !shares {
		limit = min(limit, unsharedRun)
	}
	return i < len(fn.Files) && i-from < limit && fn.small(fn.Files[i]) && fn.Bases[i+1]-fn.Bases[from] <= smallFile
}

func (fn *readFn[F, B]) readLarge(split *Split[B], sideBySide bool) (err error) {
	whole := fn.whole(split.File)
	if !whole {
		if whole, err = isEncoded(split.ctx, split.File); err != nil {
			return inFile(split.File, err)
		}
	}
	if whole {
		split.claims = nil
	}
	switch {
	case whole && split.Start > 0:
		return nil
	case whole && sideBySide:
		return split.run(func(out *Results[B]) error { return split.readAtOnce(fn.Format, out) })
	}
	return inFile(split.File, fn.Format.Read(split.ctx, split))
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
