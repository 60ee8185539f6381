// Package gcs registers the file system of gs://BUCKET/PATH, Google Cloud Storage.
//
//	import _ "github.com/sheaf/sheaf/io/files/gcs"
//
// It uses Application Default Credentials, or the emulator that
// STORAGE_EMULATOR_HOST names. It connects when a path is first used.
package gcs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"strconv"
	"sync"

	"cloud.google.com/go/storage"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iterator"

	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files/internal/objects"
)

func init() { vfs.Register("gs", objects.FileSystem{Store: sync.OnceValues(connect)}) }

// maxAttempts ends the retries of a request, which by default never end.
const maxAttempts = 6

func connect() (objects.Store, error) {
	client, err := storage.NewClient(context.Background())
	if err != nil {
		return nil, fmt.Errorf("%w; sign in with `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS", err)
	}
	// Every write is to a name of the job's own or repeats itself, so all may be retried.
	client.SetRetry(storage.WithPolicy(storage.RetryAlways), storage.WithMaxAttempts(maxAttempts))
	return store{client}, nil
}

type store struct{ client *storage.Client }

func (s store) object(name objects.Name) *storage.ObjectHandle {
	return s.client.Bucket(name.Bucket).Object(name.Key)
}

func translate(err error) error {
	response, _ := errors.AsType[*googleapi.Error](err)
	switch {
	case errors.Is(err, storage.ErrBucketNotExist):
		return objects.ErrNoBucket
	case errors.Is(err, storage.ErrObjectNotExist), response != nil && response.Code == 404:
		return fs.ErrNotExist
	}
	return err
}

func describe(attrs *storage.ObjectAttrs) objects.Object {
	if attrs.Prefix != "" {
		return objects.Object{Key: attrs.Prefix, IsPrefix: true}
	}
	return objects.Object{Key: attrs.Name, Size: attrs.Size, Version: strconv.FormatInt(attrs.Generation, 10)}
}

func (s store) Stat(ctx context.Context, name objects.Name) (objects.Object, error) {
	attrs, err := s.object(name).Attrs(ctx)
	if err != nil {
		return objects.Object{}, translate(err)
	}
	return describe(attrs), nil
}

func (s store) List(ctx context.Context, prefix objects.Name, delimiter string, pageSize int) iter.Seq2[objects.Object, error] {
	return func(yield func(objects.Object, error) bool) {
		query := &storage.Query{Prefix: prefix.Key, Delimiter: delimiter}
		if err := query.SetAttrSelection([]string{"Name", "Size", "Generation"}); err != nil {
			yield(objects.Object{}, err)
			return
		}
		listing := s.client.Bucket(prefix.Bucket).Objects(ctx, query)
		listing.PageInfo().MaxSize = pageSize
		for {
			attrs, err := listing.Next()
			if err != nil && !errors.Is(err, iterator.Done) {
				yield(objects.Object{}, translate(err))
			}
			if err != nil || !yield(describe(attrs), nil) {
				return
			}
		}
	}
}

func (s store) Read(ctx context.Context, name objects.Name, offset, length int64) (io.ReadCloser, string, error) {
	// Otherwise the service would inflate an object stored with Content-Encoding: gzip, and ignore the range.
	r, err := s.object(name).ReadCompressed(true).NewRangeReader(ctx, offset, length)
	if err != nil {
		return nil, "", translate(err)
	}
	return r, strconv.FormatInt(r.Attrs.Generation, 10), nil
}

func (s store) Create(ctx context.Context, name objects.Name) (io.WriteCloser, error) {
	return s.object(name).NewWriter(ctx), ctx.Err()
}

func (s store) Copy(ctx context.Context, from, to objects.Name) error {
	_, err := s.object(to).CopierFrom(s.object(from)).Run(ctx)
	return translate(err)
}

func (s store) Delete(ctx context.Context, name objects.Name) error {
	return translate(s.object(name).Delete(ctx))
}
