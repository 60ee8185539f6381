// Package vfs is the one interface to local and remote file systems, with the
// local one built in. The others register themselves when they are imported.
package vfs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// ErrChanged is the error for a file that changed after it was matched.
var ErrChanged = errors.New("the file changed while the job was reading it")

// A FileSystem holds the files of one URL scheme. It is given whole paths, scheme
// included, and is used concurrently. A missing path is an error that wraps
// fs.ErrNotExist. In an object store, a folder is a prefix with objects below it.
type FileSystem interface {
	// Stat describes a file or folder. The entry's Path is the one given, and
	// its Location is set only if that is a link.
	Stat(ctx context.Context, path string) (Entry, error)
	// List describes the direct children of a folder. Each Path is Join(dir, name).
	List(ctx context.Context, dir string) ([]Entry, error)
	// Open reads length bytes from offset, and fetches no others. Both lie within
	// file.Size. It fails with ErrChanged if the file has another Version.
	Open(ctx context.Context, file File, offset, length int64) (io.ReadCloser, error)
	// Create starts a file, and any missing folders above it. The data is stored
	// once Close has returned nil. Cancelling ctx abandons it.
	Create(ctx context.Context, path string) (io.WriteCloser, error)
	// Rename moves a file, replaces one that is there, and makes missing folders.
	// A reader of the new path never sees a part of the file.
	Rename(ctx context.Context, from, to string) error
	// RemoveAll removes a file or a folder with all that it holds, if it exists.
	RemoveAll(ctx context.Context, path string) error
}

// An Entry is a file or a folder.
type Entry struct {
	File
	IsDir bool
}

var fileSystems = map[string]FileSystem{"file": local{}}

// Register serves the paths that begin with scheme and "://". Call it from init.
func Register(scheme string, system FileSystem) { fileSystems[scheme] = system }

// Of returns the file system that holds a path.
func Of(path string) (FileSystem, error) {
	system, ok := fileSystems[scheme(path)]
	if !ok {
		known := slices.Sorted(maps.Keys(fileSystems))
		return nil, fmt.Errorf("%s: unknown kind of path; this program has %s://", path, strings.Join(known, "://, "))
	}
	return system, nil
}
