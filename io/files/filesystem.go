package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/sheaf/sheaf/internal/job"
)

// ErrChanged is the error for a file that changed after it was matched.
var ErrChanged = errors.New("the file changed while the job was reading it")

// A FileSystem holds the files of one URL scheme. It is given whole paths, scheme
// included, and is used concurrently. A missing path is an error that wraps
// fs.ErrNotExist. In an object store, a folder is a prefix with objects below it.
type FileSystem interface {
	// Stat describes a file or folder. The entry's Path is the one given.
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

// RegisterFileSystem serves the paths that begin with scheme and "://". Call it from init.
func RegisterFileSystem(scheme string, system FileSystem) { fileSystems[scheme] = system }

// FileSystemOf returns the file system that holds a path.
func FileSystemOf(path string) (FileSystem, error) {
	system, ok := fileSystems[scheme(path)]
	if !ok {
		known := slices.Sorted(maps.Keys(fileSystems))
		return nil, fmt.Errorf("%s: unknown kind of path; this program has %s://", path, strings.Join(known, "://, "))
	}
	return system, nil
}

func scheme(path string) string {
	if scheme, _, ok := strings.Cut(path, "://"); ok && !strings.ContainsAny(scheme, `/\`) {
		return scheme
	}
	return "file"
}

// canonical returns one spelling for all the paths of a file.
func canonical(path string) string {
	if scheme(path) == "file" {
		return canonicalLocal(path)
	}
	return strings.TrimRight(path, "/")
}

// locator finds the canonical paths of many files, and resolves each folder once.
type locator map[string]string

func (l locator) locate(path string) string {
	if scheme(path) != "file" || isLink(path) {
		return canonical(path)
	}
	dir := Dir(path)
	if _, ok := l[dir]; !ok {
		l[dir] = canonical(dir)
	}
	return Join(l[dir], Base(path))
}

// PlaceOf describes a path to the runner.
func PlaceOf(path string) job.Place { return File{Path: path}.place() }

func (f File) place() job.Place {
	place := job.Place{Name: f.Path, Path: f.location()}
	if scheme(f.Path) == "file" {
		place.Fix = "use a gs://, s3:// or hdfs:// path"
	}
	return place
}

// Declare tells the runner that a DoFn reads these files by itself, without
// [Read]. Call it from the DoFn's Describe method.
func Declare(plan *job.Plan, inputs ...File) {
	for _, file := range inputs {
		plan.Reads = append(plan.Reads, file.place())
	}
}

func writeFile(ctx context.Context, system FileSystem, path string, data []byte) error {
	w, err := system.Create(ctx, path)
	if err != nil {
		return err
	}
	_, err = w.Write(data)
	return errors.Join(err, w.Close())
}
