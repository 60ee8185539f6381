package vfs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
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

func isLink(path string) bool {
	info, err := os.Lstat(localPath(path))
	return err != nil || info.Mode()&os.ModeSymlink != 0
}

func localVersion(info os.FileInfo) string { return strconv.FormatInt(info.ModTime().UnixNano(), 36) }

// Special is the Version of a pipe, a device or a broken link.
const Special = "special"

func (local) Stat(_ context.Context, path string) (Entry, error) {
	info, err := os.Stat(localPath(path))
	switch {
	case err != nil:
		return Entry{}, err
	case info.IsDir():
		return Entry{File: File{Path: path}, IsDir: true}, nil
	case !info.Mode().IsRegular():
		return Entry{File: File{Path: path, Version: Special}}, nil
	}
	return Entry{File: File{Path: path, Size: info.Size(), Version: localVersion(info)}}, nil
}

func (l local) List(ctx context.Context, dir string) ([]Entry, error) {
	children, err := os.ReadDir(localPath(dir))
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, len(children))
	for i, child := range children {
		path := Join(dir, child.Name())
		if entries[i], err = l.Stat(ctx, path); err != nil {
			// A broken link matters only if it is matched.
			entries[i] = Entry{File: File{Path: path, Version: Special}}
		}
	}
	return entries, nil
}

func (local) Open(_ context.Context, file File, offset, length int64) (io.ReadCloser, error) {
	f, err := os.Open(localPath(file.Path))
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
	return WriteBehind(file), nil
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
