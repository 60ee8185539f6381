package vfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
)

// local is the file system of this machine.
type local struct{}

func localPath(path string) string { return cmp.Or(strings.TrimPrefix(path, "file://"), ".") }

// canonicalLocal resolves the links in as much of a path as exists.
func canonicalLocal(path string) string {
	path, _ = filepath.Abs(localPath(path))
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return filepath.ToSlash(resolved)
	}
	if dir := filepath.Dir(path); dir != path {
		return Join(canonicalLocal(dir), filepath.Base(path))
	}
	return filepath.ToSlash(path)
}

func localVersion(info os.FileInfo) string { return strconv.FormatInt(info.ModTime().UnixNano(), 36) }

// Special is the Version of a pipe, a device or a broken link.
const Special = "special"

func (local) Stat(_ context.Context, path string) (Entry, error) {
	entry := Entry{File: File{Path: path}}
	info, err := os.Lstat(localPath(path))
	if err == nil && info.Mode()&os.ModeSymlink != 0 {
		entry.Location = canonicalLocal(path)
		info, err = os.Stat(localPath(path))
	}
	switch {
	case err != nil:
		return Entry{}, err
	case info.IsDir():
		entry.IsDir = true
	case !info.Mode().IsRegular():
		entry.Version = Special
	default:
		entry.Size, entry.Version = info.Size(), localVersion(info)
	}
	return entry, nil
}

// statsPerTask is how many of a folder's children one goroutine describes.
const statsPerTask = 512

func (l local) List(ctx context.Context, dir string) ([]Entry, error) {
	folder, err := os.OpenFile(localPath(dir), readOnly, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	entries := make([]Entry, len(names))
	var tasks sync.WaitGroup
	for first := 0; first < len(names); first += statsPerTask {
		tasks.Go(func() {
			for i := first; i < min(first+statsPerTask, len(names)); i++ {
				path := Join(dir, names[i])
				entry, err := l.Stat(ctx, path)
				if err != nil { // A broken link matters only if it is matched.
					entry.Path, entry.Version = path, Special
				}
				entries[i] = entry
			}
		})
	}
	tasks.Wait()
	return entries, nil
}

// readOnly does not wait if a pipe has taken a file's place. It also saves
// package os four system calls a file.
const readOnly = os.O_RDONLY | syscall.O_NONBLOCK

func (local) Open(_ context.Context, file File, offset, length int64) (io.ReadCloser, error) {
	f, err := os.OpenFile(localPath(file.Path), readOnly, 0)
	if err != nil {
		return nil, err
	}
	return &localRange{File: f, section: io.NewSectionReader(f, offset, length), matched: file}, nil
}

type localRange struct {
	File    *os.File
	section *io.SectionReader
	matched File
}

// Read checks the file after each read, since nothing stops others writing to it.
func (r *localRange) Read(p []byte) (int, error) {
	n, err := r.section.Read(p)
	info, statErr := r.File.Stat()
	if statErr != nil {
		return 0, statErr
	}
	if info.Size() != r.matched.Size || localVersion(info) != r.matched.Version {
		return 0, ErrChanged
	}
	return n, err
}

func (r *localRange) Close() error { return r.File.Close() }

func (local) Create(ctx context.Context, path string) (io.WriteCloser, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(localPath(path)), 0o777); err != nil {
		return nil, err
	}
	file, err := os.Create(localPath(path))
	if err != nil {
		return nil, err
	}
	return &localWriter{Writer: WriteBehind(file), ctx: ctx, file: file}, nil
}

type localWriter struct {
	io.Writer
	ctx  context.Context
	file *os.File
}

// Close waits for the disk, or a power cut could leave a file with its final name
// and only some of its data. Some file systems report that they are full only now.
func (w *localWriter) Close() error {
	err := w.ctx.Err()
	if err == nil {
		err = syncFile(w.file)
	}
	return cmp.Or(err, w.file.Close())
}

// syncFile does nothing on a file system that cannot sync.
func syncFile(file *os.File) error {
	if err := file.Sync(); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// SyncFolder makes the renames and removals so far in a folder outlast a power
// cut. Only local folders need it, and Windows has no way to do it.
func SyncFolder(dir string) error {
	if scheme(dir) != "file" || runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(localPath(dir))
	if errors.Is(err, os.ErrPermission) { // a folder that may be written but not listed
		return nil
	} else if err != nil {
		return err
	}
	defer folder.Close()
	return syncFile(folder)
}

func (local) Rename(_ context.Context, from, to string) error {
	if err := os.MkdirAll(filepath.Dir(localPath(to)), 0o777); err != nil {
		return err
	}
	return os.Rename(localPath(from), localPath(to))
}

func (local) RemoveAll(_ context.Context, path string) error {
	if path == "" {
		return errors.New("refusing to remove the working folder")
	}
	return os.RemoveAll(localPath(path))
}
