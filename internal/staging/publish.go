package staging

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sheaf/sheaf/internal/vfs"
)

// publish moves staged files into place, and for a folder its marker of success. It
// is safe to repeat.
func (d Destination) publish(ctx context.Context, staged []File, success File) error {
	system, err := vfs.Of(d.Path)
	if err != nil {
		return err
	}
	if d.OneFile {
		err = moveAll(ctx, system, vfs.Dir(d.Path), File{Path: staged[0].Path, Name: vfs.Base(d.Path), Size: staged[0].Size})
	} else {
		err = d.publishFolder(ctx, system, staged, success)
	}
	if err != nil {
		return err
	}
	return system.RemoveAll(ctx, d.temporary())
}

// checkKept fails if a staged file is gone. Each job that ends clears the temporary
// folder, so of two that write to one path at once, the later must not publish.
func (d Destination) checkKept(ctx context.Context, staged File) error {
	system, err := vfs.Of(d.Path)
	if err == nil {
		_, err = system.Stat(ctx, staged.Path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: this job's files in %s were removed, perhaps by another job with the same output", d.Path, d.temporary())
	}
	return err
}

func (d Destination) stageSuccess(ctx context.Context) (File, error) {
	return d.stageText(ctx, successName, successPrefix+randomName()+"\n")
}

func (d Destination) publishFolder(ctx context.Context, system vfs.FileSystem, staged []File, success File) error {
	_, err := system.Stat(ctx, success.Path)
	if errors.Is(err, fs.ErrNotExist) { // An earlier attempt has cleared up.
		success, err = d.stageSuccess(ctx)
	}
	if err != nil {
		return err
	}
	// From here until the new marker is in place, the folder reads as unfinished.
	if err := system.RemoveAll(ctx, vfs.Join(d.Path, successName)); err != nil {
		return err
	}
	if err := vfs.SyncFolder(d.Path); err != nil {
		return err
	}
	if err := d.removeOldParts(ctx, system, staged); err != nil {
		return err
	}
	if err := moveAll(ctx, system, d.Path, staged...); err != nil {
		return err
	}
	return moveAll(ctx, system, d.Path, success)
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

// moveAll moves files to their names in dir, and returns when that is on disk.
func moveAll(ctx context.Context, system vfs.FileSystem, dir string, staged ...File) error {
	var moves errgroup.Group
	moves.SetLimit(16)
	for _, file := range staged {
		moves.Go(func() error {
			to := vfs.Join(dir, file.Name)
			if err := move(ctx, system, file, to); err != nil || !strings.Contains(file.Name, "/") {
				return err
			}
			return vfs.SyncFolder(vfs.Dir(to))
		})
	}
	if err := moves.Wait(); err != nil {
		return err
	}
	return vfs.SyncFolder(dir)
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
	case d.Fresh && (len(children) == 0 || len(children) == 1 && unfinished(children)):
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
