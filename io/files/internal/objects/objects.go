// Package objects makes a file system of an object store.
//
// A folder is a key prefix that ends in "/" and has objects below it. A rename is
// a copy inside the service and then a delete, so the new name appears whole.
package objects

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sheaf/sheaf/internal/vfs"
)

// ErrNoBucket is apart from fs.ErrNotExist, because no job can create a bucket.
var ErrNoBucket = errors.New("the bucket does not exist")

// A Name locates an object or a prefix.
type Name struct{ Bucket, Key string }

// An Object is an entry of a listing.
type Object struct {
	Key  string
	Size int64
	// Version changes whenever the contents do.
	Version  string
	IsPrefix bool
}

// A Store is one service's API. It is used concurrently, retries what is
// transient, and reports a missing object as fs.ErrNotExist.
type Store interface {
	Stat(ctx context.Context, name Name) (Object, error)
	// List yields the objects with a prefix, fetching pageSize at a time. With the
	// delimiter "/", those further down are rolled up into prefixes.
	List(ctx context.Context, prefix Name, delimiter string, pageSize int) iter.Seq2[Object, error]
	// Read returns a range of the bytes as stored, and the version that they are of.
	Read(ctx context.Context, name Name, offset, length int64) (body io.ReadCloser, version string, err error)
	// Create stores an object on Close, unless ctx has been cancelled.
	Create(ctx context.Context, name Name) (io.WriteCloser, error)
	Copy(ctx context.Context, from, to Name) error
	Delete(ctx context.Context, name Name) error
}

// FileSystem implements vfs.FileSystem.
type FileSystem struct {
	// Store returns the process's client. It is not called until a path is used.
	Store func() (Store, error)
}

const (
	pageSize        = 1000
	parallelDeletes = 16
)

// resolve takes the key literally: "%", "?" and "#" have no meaning in it.
func (f FileSystem) resolve(path string) (Store, Name, error) {
	scheme, rest, _ := strings.Cut(path, "://")
	bucket, key, _ := strings.Cut(rest, "/")
	if bucket == "" {
		return nil, Name{}, fmt.Errorf("it names no bucket; write %s://BUCKET/PATH", scheme)
	}
	store, err := f.Store()
	return store, Name{bucket, key}, err
}

func (n Name) isFolder() bool { return n.Key == "" || strings.HasSuffix(n.Key, "/") }

func (n Name) folder() Name {
	if !n.isFolder() {
		n.Key += "/"
	}
	return n
}

// blame adds the path to an error.
func blame(err *error, op, path string) {
	if *err != nil {
		*err = &fs.PathError{Op: op, Path: path, Err: *err}
	}
}

// Stat prefers an object to a folder of the same name.
func (f FileSystem) Stat(ctx context.Context, path string) (_ vfs.Entry, err error) {
	defer blame(&err, "stat", path)
	store, name, err := f.resolve(path)
	if err != nil {
		return vfs.Entry{}, err
	}
	if !name.isFolder() {
		object, err := store.Stat(ctx, name)
		if !errors.Is(err, fs.ErrNotExist) {
			return entry(path, object), err
		}
	}
	folder := entry(path, Object{IsPrefix: true})
	for _, err := range store.List(ctx, name.folder(), "", 1) {
		return folder, err
	}
	if name.Key == "" {
		return folder, nil
	}
	return vfs.Entry{}, fs.ErrNotExist
}

func entry(path string, object Object) vfs.Entry {
	return vfs.Entry{File: vfs.File{Path: path, Size: object.Size, Version: object.Version}, IsDir: object.IsPrefix}
}

// List leaves out the empty objects with which consoles and Hadoop mark folders.
func (f FileSystem) List(ctx context.Context, dir string) (children []vfs.Entry, err error) {
	defer blame(&err, "list", dir)
	store, name, err := f.resolve(dir)
	if err != nil {
		return nil, err
	}
	name = name.folder()
	exists := name.Key == ""
	for object, err := range store.List(ctx, name, "/", pageSize) {
		if err != nil {
			return nil, err
		}
		exists = true
		child := strings.TrimPrefix(object.Key, name.Key)
		if child == "" || object.Size == 0 && strings.HasSuffix(child, "_$folder$") {
			continue
		}
		if child != "/" { // as in "a//b", where the slash is all that names the folder
			child = strings.TrimSuffix(child, "/")
		}
		children = append(children, entry(vfs.Join(dir, child), object))
	}
	if !exists {
		return nil, fs.ErrNotExist
	}
	return children, nil
}

// Open resumes a transfer that is cut.
func (f FileSystem) Open(ctx context.Context, file vfs.File, offset, length int64) (io.ReadCloser, error) {
	store, name, err := f.resolve(file.Path)
	if err != nil {
		return nil, err
	}
	r := &reader{ctx: ctx, store: store, name: name, version: file.Version, offset: offset, end: offset + length}
	if length == 0 {
		return r, nil // HTTP has no empty range
	}
	if err := r.request(); err != nil {
		return nil, err
	}
	return r, nil
}

// Create starts an upload.
func (f FileSystem) Create(ctx context.Context, path string) (_ io.WriteCloser, err error) {
	defer blame(&err, "create", path)
	store, name, err := f.resolve(path)
	if err != nil {
		return nil, err
	}
	return store.Create(ctx, name)
}

// Rename copies and then deletes.
func (f FileSystem) Rename(ctx context.Context, from, to string) (err error) {
	defer blame(&err, "rename", from)
	store, source, err := f.resolve(from)
	if err != nil {
		return err
	}
	_, target, err := f.resolve(to)
	if err != nil || source == target {
		return err
	}
	if err := store.Copy(ctx, source, target); err != nil {
		return err
	}
	return remove(ctx, store, source)
}

// RemoveAll refuses to empty a whole bucket.
func (f FileSystem) RemoveAll(ctx context.Context, path string) (err error) {
	defer blame(&err, "remove", path)
	store, name, err := f.resolve(path)
	if err != nil {
		return err
	}
	if name.Key == "" {
		return errors.New("refusing to empty a bucket")
	}
	deletes, ctx := errgroup.WithContext(ctx)
	deletes.SetLimit(parallelDeletes)
	if !name.isFolder() {
		deletes.Go(func() error { return remove(ctx, store, name) })
	}
	for object, err := range store.List(ctx, name.folder(), "", pageSize) {
		deletes.Go(func() error {
			if err != nil {
				return err
			}
			return remove(ctx, store, Name{name.Bucket, object.Key})
		})
	}
	return deletes.Wait()
}

func remove(ctx context.Context, store Store, name Name) error {
	if err := store.Delete(ctx, name); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
