package s3

import (
	"bytes"
	"context"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go/encoding/httpbinding"
	"golang.org/x/sync/errgroup"

	"github.com/sheaf/sheaf/io/files/internal/objects"
)

const (
	// Parts double in size every 1,000, so that S3's 10,000 reach its largest object.
	firstPartSize = 8 << 20
	partsInFlight = 4
)

// copyPartSize is below 5 GiB, the most that one request copies. Tests lower it.
var copyPartSize int64 = 1 << 30

// A multipart is an object that is being assembled from parts.
type multipart struct {
	client *s3.Client
	name   objects.Name
	id     *string

	ctx   context.Context // ends when a part fails
	tasks *errgroup.Group
	parts []*types.CompletedPart // each gets its ETag once it has been sent
}

func startMultipart(ctx context.Context, client *s3.Client, name objects.Name) (*multipart, error) {
	started, err := client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: &name.Bucket, Key: &name.Key})
	if err != nil {
		return nil, translate(err)
	}
	m := &multipart{client: client, name: name, id: started.UploadId}
	m.tasks, m.ctx = errgroup.WithContext(ctx)
	m.tasks.SetLimit(partsInFlight)
	return m, nil
}

// add sends the next part in the background.
func (m *multipart) add(send func(number *int32) (etag *string, err error)) {
	part := &types.CompletedPart{PartNumber: new(int32(len(m.parts) + 1))}
	m.parts = append(m.parts, part)
	m.tasks.Go(func() (err error) {
		part.ETag, err = send(part.PartNumber)
		return err
	})
}

// finish stores the object. Failing that it frees the parts, which S3 would bill for.
func (m *multipart) finish(ctx context.Context) error {
	err := m.tasks.Wait()
	if err == nil {
		parts := new(types.CompletedMultipartUpload)
		for _, part := range m.parts {
			parts.Parts = append(parts.Parts, *part)
		}
		_, err = m.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
			Bucket: &m.name.Bucket, Key: &m.name.Key, UploadId: m.id, MultipartUpload: parts,
		})
	}
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		_, _ = m.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &m.name.Bucket, Key: &m.name.Key, UploadId: m.id})
	}
	return translate(err)
}

func (s *store) Create(ctx context.Context, name objects.Name) (io.WriteCloser, error) {
	return &writer{ctx: ctx, client: s.in(ctx, name.Bucket), name: name}, ctx.Err()
}

// A writer sends a small object in one request, and a large one in parts.
type writer struct {
	ctx    context.Context
	client *s3.Client
	name   objects.Name

	pending []byte
	upload  *multipart
	err     error
}

func (w *writer) partSize() int {
	if w.upload == nil {
		return firstPartSize
	}
	return firstPartSize << (len(w.upload.parts) / 1000)
}

func (w *writer) Write(p []byte) (written int, _ error) {
	for w.err == nil && written < len(p) {
		if len(w.pending) == w.partSize() {
			w.err = w.sendPart()
			w.pending = make([]byte, 0, w.partSize())
		}
		n := min(len(p)-written, w.partSize()-len(w.pending))
		w.pending = append(w.pending, p[written:written+n]...)
		written += n
	}
	return written, w.err
}

func (w *writer) sendPart() (err error) {
	if w.upload == nil {
		if w.upload, err = startMultipart(w.ctx, w.client, w.name); err != nil {
			return err
		}
	}
	m, body := w.upload, bytes.NewReader(w.pending)
	m.add(func(number *int32) (*string, error) {
		request := &s3.UploadPartInput{Bucket: &m.name.Bucket, Key: &m.name.Key, UploadId: m.id, PartNumber: number, Body: body}
		// An upload that was started without a checksum algorithm takes parts without one.
		part, err := m.client.UploadPart(m.ctx, request, func(o *s3.Options) {
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		})
		if err != nil {
			return nil, err
		}
		return part.ETag, nil
	})
	return context.Cause(m.ctx)
}

func (w *writer) Close() error {
	switch {
	case w.upload != nil:
		_ = w.sendPart() // finish reports a part that failed
		return w.upload.finish(w.ctx)
	case w.err != nil:
		return w.err
	}
	_, err := w.client.PutObject(w.ctx, &s3.PutObjectInput{Bucket: &w.name.Bucket, Key: &w.name.Key, Body: bytes.NewReader(w.pending)})
	return translate(err)
}

func (s *store) Copy(ctx context.Context, from, to objects.Name) error {
	object, err := s.Stat(ctx, from)
	if err != nil {
		return err
	}
	client, source := s.in(ctx, to.Bucket), httpbinding.EscapePath(from.Bucket+"/"+from.Key, false)
	if object.Size <= copyPartSize {
		_, err := client.CopyObject(ctx, &s3.CopyObjectInput{Bucket: &to.Bucket, Key: &to.Key, CopySource: &source})
		return translate(err)
	}
	m, err := startMultipart(ctx, client, to)
	if err != nil {
		return err
	}
	for offset := int64(0); offset < object.Size; offset += copyPartSize {
		request := &s3.UploadPartCopyInput{
			Bucket: &to.Bucket, Key: &to.Key, UploadId: m.id,
			CopySource: &source, CopySourceRange: byteRange(offset, min(copyPartSize, object.Size-offset)),
		}
		m.add(func(number *int32) (*string, error) {
			request.PartNumber = number
			part, err := client.UploadPartCopy(m.ctx, request)
			if err != nil {
				return nil, err
			}
			return part.CopyPartResult.ETag, nil
		})
	}
	return m.finish(ctx)
}
