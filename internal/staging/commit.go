package staging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"golang.org/x/sync/errgroup"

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
	beam.ParDo(s, fn, beam.Impulse(s), beam.SideInput{Input: batch.Global(s, staged)})
	return nil
}

type commitFn struct {
	To Destination
	// Framing is set if the files are the unnamed shards of Write.
	Framing *Framing
}

func (fn *commitFn) Describe(plan *job.Plan) {
	plan.Writes = append(plan.Writes, vfs.PlaceOf(fn.To.Path))
	plan.Before = append(plan.Before, func(ctx context.Context) error {
		// This finds an unwritable path before the work is done.
		w, err := fn.To.Create(ctx, "")
		if err == nil {
			_, err = w.Finish()
		}
		return err
	})
	plan.After = append(plan.After, func(ctx context.Context, failed bool) error {
		if !failed {
			return nil
		}
		return fn.To.abandon(ctx)
	})
}

func (fn *commitFn) ProcessElement(ctx context.Context, _ []byte, next func(*File) bool, _ noOutput) error {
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
	return job.Commit(ctx, func(ctx context.Context) error {
		if err := fn.To.publish(ctx, staged); err != nil {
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

// publish moves staged files into place. It is safe to repeat.
func (d Destination) publish(ctx context.Context, staged []File) error {
	system, err := vfs.Of(d.Path)
	if err != nil {
		return err
	}
	if d.OneFile {
		err = move(ctx, system, staged[0], d.Path)
	} else {
		err = d.publishFolder(ctx, system, staged)
	}
	if err != nil {
		return err
	}
	return system.RemoveAll(ctx, d.temporary())
}

func (d Destination) publishFolder(ctx context.Context, system vfs.FileSystem, staged []File) error {
	marker, err := d.Create(ctx, successName)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(marker, successPrefix+randomName()+"\n"); err != nil {
		return err
	}
	success, err := marker.Finish()
	if err != nil {
		return err
	}
	// From here until the new marker is in place, the folder reads as unfinished.
	if err := system.RemoveAll(ctx, vfs.Join(d.Path, successName)); err != nil {
		return err
	}
	if err := d.removeOldParts(ctx, system, staged); err != nil {
		return err
	}
	var moves errgroup.Group
	moves.SetLimit(16)
	for _, file := range staged {
		moves.Go(func() error { return move(ctx, system, file, vfs.Join(d.Path, file.Name)) })
	}
	if err := moves.Wait(); err != nil {
		return err
	}
	return move(ctx, system, success, vfs.Join(d.Path, successName))
}

// removeOldParts removes the parts that no staged file will replace, and the
// checksums that Hadoop left, which would make it refuse the new files.
func (d Destination) removeOldParts(ctx context.Context, system vfs.FileSystem, staged []File) error {
	isDir := map[string]bool{}
	for _, file := range staged {
		name, _, nested := strings.Cut(file.Name, "/")
		isDir[name] = nested
	}
	children, err := system.List(ctx, d.Path)
	for _, child := range children {
		name := vfs.Base(child.Path)
		checked, isChecksum := strings.CutSuffix(strings.TrimPrefix(name, "."), ".crc")
		dir, replaced := isDir[name]
		if isPart(name) && (!replaced || dir != child.IsDir) || isChecksum && (isPart(checked) || checked == successName) {
			err = errors.Join(err, system.RemoveAll(ctx, child.Path))
		}
	}
	return err
}

// move succeeds too if an earlier attempt has moved the file.
func move(ctx context.Context, system vfs.FileSystem, file File, to string) error {
	err := system.Rename(ctx, file.Path, to)
	if errors.Is(err, fs.ErrNotExist) {
		if moved, statErr := system.Stat(ctx, to); statErr == nil && moved.Size == file.Size {
			return nil
		}
	}
	return err
}

// abandon removes what a failed job staged.
func (d Destination) abandon(ctx context.Context) error {
	system, err := vfs.Of(d.Path)
	if err != nil {
		return err
	}
	if d.OneFile {
		return system.RemoveAll(ctx, d.temporary())
	}
	children, err := system.List(ctx, d.Path)
	switch {
	case err != nil:
		return err
	case unfinished(children) && slices.ContainsFunc(children, func(e vfs.Entry) bool { return isPart(vfs.Base(e.Path)) }):
		// The folder stays, to show that the parts beside it may be incomplete. In an
		// object store it needs a file to exist.
		if err := writeFile(ctx, system, vfs.Join(d.temporary(), "failed"), nil); err != nil {
			return err
		}
		return system.RemoveAll(ctx, vfs.Join(d.temporary(), d.Job))
	case d.Fresh && unfinished(children) && len(children) == 1:
		return system.RemoveAll(ctx, d.Path)
	}
	return system.RemoveAll(ctx, d.temporary())
}

func writeFile(ctx context.Context, system vfs.FileSystem, path string, data []byte) error {
	w, err := system.Create(ctx, path)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return errors.Join(err, w.Close())
}
