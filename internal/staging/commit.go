package staging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/internal/batch"
	"github.com/sheaf/sheaf/internal/job"
	"github.com/sheaf/sheaf/internal/travel"
	"github.com/sheaf/sheaf/internal/vfs"
)

func init() {
	travel.RegisterElement[File]()
	travel.Register[commitFn]()
}

// Commit moves a PCollection of [File], which have distinct names, into
// a folder and then writes _SUCCESS. Until then the folder's old contents stay.
// The files of a failed job are removed.
func Commit(s beam.Scope, staged beam.PCollection, to Destination) error {
	if to.OneFile {
		return errors.New("staging.Commit needs a folder")
	}
	return commit(s, staged, &commitFn{To: to})
}

func commit(s beam.Scope, staged beam.PCollection, fn *commitFn) error {
	if err := cmp.Or(batch.Expect[File](staged), travel.Check(fn)); err != nil {
		return err
	}
	// With the files as a side input, the commit runs once, even if there are none.
	s = s.Scope("Commit")
	beam.ParDo0(s, fn, beam.Impulse(s), beam.SideInput{Input: batch.Global(s, staged)})
	return nil
}

type commitFn struct {
	To Destination
	// Framing is set if the files are the unnamed shards of Write.
	Framing *Framing
}

func (fn *commitFn) Describe(plan *job.Plan) {
	plan.Writes = append(plan.Writes, vfs.PlaceOf(fn.To.Path))
	// Staging a first file finds an unwritable path before the work is done.
	var first File
	plan.Before = append(plan.Before, func(ctx context.Context) (err error) {
		first, err = fn.To.stageText(ctx, "", "")
		return err
	})
	plan.Ready = append(plan.Ready, func(ctx context.Context) error { return fn.To.checkKept(ctx, first) })
	plan.After = append(plan.After, func(ctx context.Context, failed bool) error {
		if !failed {
			return nil
		}
		return fn.To.abandon(ctx)
	})
}

func (fn *commitFn) ProcessElement(ctx context.Context, _ []byte, next func(*File) bool) error {
	var staged []File
	for file := (File{}); next(&file); {
		staged = append(staged, file)
	}
	// A retried commit must give each file the same name.
	slices.SortFunc(staged, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return job.Fail(ctx, fn.commit(ctx, staged))
}

func (fn *commitFn) commit(ctx context.Context, staged []File) (err error) {
	if fn.Framing != nil {
		if staged, err = fn.arrange(ctx, staged); err != nil {
			return err
		}
	}
	// All that needs room on the disk comes before any of the job's outputs appears.
	var success File
	if !fn.To.OneFile {
		if success, err = fn.To.stageSuccess(ctx); err != nil {
			return err
		}
	}
	return job.Commit(ctx, func(ctx context.Context) error {
		if err := fn.To.publish(ctx, staged, success); err != nil {
			return cannotWrite(fn.To.Path, err)
		}
		return nil
	})
}

// arrange names the shards of a folder, or joins them if the output is one file.
func (fn *commitFn) arrange(ctx context.Context, shards []File) ([]File, error) {
	if len(shards) == 0 || fn.To.OneFile && len(shards) > 1 {
		joined, err := fn.join(ctx, shards)
		if errors.Is(err, fs.ErrNotExist) && len(shards) > 0 {
			// An earlier attempt may have finished. If so, move finds its file.
			joined, err = File{Path: shards[0].Path + ".joined", Size: fn.Framing.joinedSize(shards)}, nil
		}
		if err != nil {
			return nil, err
		}
		shards = []File{joined}
	}
	for i := range shards {
		shards[i].Name = fmt.Sprintf("%s%05d%s", cmp.Or(fn.Framing.PartPrefix, "part-"), i, fn.Framing.Extension)
	}
	return shards, nil
}

func (f *Framing) joinedSize(shards []File) int64 {
	size := int64(len(shards)-1) * int64(len(f.Separator)-len(f.Header)-len(f.Footer))
	for _, shard := range shards {
		size += shard.Size
	}
	return size
}

// join stages one file with the bodies of all shards.
func (fn *commitFn) join(ctx context.Context, shards []File) (File, error) {
	system, err := vfs.Of(fn.To.Path)
	if err != nil {
		return File{}, err
	}
	joined := frame{Framing: fn.Framing}
	if err := joined.stage(ctx, fn.To); err != nil {
		return File{}, err
	}
	header, footer := int64(len(fn.Framing.Header)), int64(len(fn.Framing.Footer))
	for _, shard := range shards {
		entry, err := system.Stat(ctx, shard.Path)
		if err != nil {
			return File{}, err
		}
		body, err := system.Open(ctx, entry.File, header, shard.Size-header-footer)
		if err != nil {
			return File{}, err
		}
		if err = joined.separate(); err == nil {
			_, err = io.CopyN(joined.out, body, shard.Size-header-footer)
		}
		if err := errors.Join(err, body.Close()); err != nil {
			return File{}, err
		}
	}
	return joined.finish()
}
