// Package s3 registers the file system of s3://BUCKET/PATH, Amazon S3 and the
// services that speak its API.
//
//	import _ "github.com/sheaf/sheaf/io/files/s3"
//
// It is configured as the AWS command line is, and finds each bucket's region by
// itself. AWS_ENDPOINT_URL selects another service, such as MinIO, and with it
// path-style addresses. It connects when a path is first used.
package s3

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/io/files/internal/objects"
)

func init() { vfs.Register("s3", objects.FileSystem{Store: sync.OnceValues(connect)}) }

func connect() (objects.Store, error) {
	settings, err := config.LoadDefaultConfig(context.Background(), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, err
	}
	return &store{client: s3.NewFromConfig(settings, func(o *s3.Options) {
		o.Region = cmp.Or(o.Region, "us-east-1")
		o.UsePathStyle = o.BaseEndpoint != nil
	})}, nil
}

type store struct {
	client  *s3.Client
	buckets sync.Map // the name of a bucket to the *s3.Client for its region
}

// in returns the client for a bucket's region. S3 names the region even when it
// refuses the request; if it does not, the request that follows reports why.
func (s *store) in(ctx context.Context, bucket string) *s3.Client {
	if client, ok := s.buckets.Load(bucket); ok {
		return client.(*s3.Client)
	}
	var region string
	head, err := s.client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &bucket})
	if err == nil {
		region = aws.ToString(head.BucketRegion)
	} else if response := responseOf(err); response != nil {
		region = response.Header.Get("X-Amz-Bucket-Region")
	} else {
		return s.client
	}
	client := s3.New(s.client.Options(), func(o *s3.Options) { o.Region = cmp.Or(region, o.Region) })
	s.buckets.Store(bucket, client)
	return client
}

// responseOf returns the service's answer to a request that failed, if it gave one.
func responseOf(err error) *smithyhttp.Response {
	if failure, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && failure.HTTPStatusCode() != 0 {
		return failure.Response
	}
	return nil
}

func translate(err error) error {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		switch refusal.ErrorCode() {
		case "NoSuchBucket":
			return objects.ErrNoBucket
		case "NoSuchKey", "NotFound":
			return fs.ErrNotExist
		}
	}
	return err
}

func version(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

func byteRange(offset, length int64) *string {
	return new("bytes=" + strconv.FormatInt(offset, 10) + "-" + strconv.FormatInt(offset+length-1, 10))
}

func (s *store) Stat(ctx context.Context, name objects.Name) (objects.Object, error) {
	head, err := s.in(ctx, name.Bucket).HeadObject(ctx, &s3.HeadObjectInput{Bucket: &name.Bucket, Key: &name.Key})
	if err != nil {
		return objects.Object{}, translate(err)
	}
	return objects.Object{Key: name.Key, Size: aws.ToInt64(head.ContentLength), Version: version(head.ETag)}, nil
}

func (s *store) List(ctx context.Context, prefix objects.Name, delimiter string, pageSize int) iter.Seq2[objects.Object, error] {
	return func(yield func(objects.Object, error) bool) {
		request := &s3.ListObjectsV2Input{Bucket: &prefix.Bucket, Prefix: &prefix.Key, MaxKeys: new(int32(pageSize))}
		if delimiter != "" {
			request.Delimiter = &delimiter
		}
		for pages := s3.NewListObjectsV2Paginator(s.in(ctx, prefix.Bucket), request); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				yield(objects.Object{}, translate(err))
				return
			}
			for _, o := range page.Contents {
				if !yield(objects.Object{Key: aws.ToString(o.Key), Size: aws.ToInt64(o.Size), Version: version(o.ETag)}, nil) {
					return
				}
			}
			for _, p := range page.CommonPrefixes {
				if !yield(objects.Object{Key: aws.ToString(p.Prefix), IsPrefix: true}, nil) {
					return
				}
			}
		}
	}
}

func (s *store) Read(ctx context.Context, name objects.Name, offset, length int64) (io.ReadCloser, string, error) {
	request := &s3.GetObjectInput{Bucket: &name.Bucket, Key: &name.Key, Range: byteRange(offset, length)}
	// Some services send the whole object's checksum with a range, which cannot match.
	object, err := s.in(ctx, name.Bucket).GetObject(ctx, request, func(o *s3.Options) {
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	if err != nil {
		return nil, "", translate(err)
	}
	return object.Body, version(object.ETag), nil
}

func (s *store) Delete(ctx context.Context, name objects.Name) error {
	_, err := s.in(ctx, name.Bucket).DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &name.Bucket, Key: &name.Key})
	return translate(err)
}
