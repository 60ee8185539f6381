// Package fakecloud serves stand-ins for cloud services on loopback, for tests.
// Starting one points the environment at it, so child processes use it too.
package fakecloud

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/fsouza/fake-gcs-server/fakestorage"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Bucket exists, empty, in each new Storage.
const Bucket = "bucket"

// A Storage is an object store in memory. A process's clients keep the first
// address that they see, so a test binary uses each kind from one test only.
type Storage struct {
	// Sent counts the bytes of all response bodies.
	Sent atomic.Int64
	// CutAfter, if positive, breaks the connection of each longer response.
	CutAfter atomic.Int64
}

// GCS starts fake-gcs-server.
func GCS(t testing.TB) *Storage {
	t.Helper()
	s := new(Storage)
	front := httptest.NewUnstartedServer(nil)
	address := front.Listener.Addr().String()
	server, err := fakestorage.NewServerWithOptions(fakestorage.Options{
		NoListener: true, Scheme: "http", PublicHost: address, ExternalURL: "http://" + address,
	})
	if err != nil {
		t.Fatal(err)
	}
	server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: Bucket})
	s.serve(t, front, server.HTTPHandler())
	t.Setenv("STORAGE_EMULATOR_HOST", address)
	return s
}

// S3 starts gofakes3. If wrap is not nil, it stands in front of it.
func S3(t testing.TB, wrap func(http.Handler) http.Handler) *Storage {
	t.Helper()
	s, backend := new(Storage), s3mem.New()
	if err := backend.CreateBucket(Bucket); err != nil {
		t.Fatal(err)
	}
	handler := gofakes3.New(backend).Server()
	if wrap != nil {
		handler = wrap(handler)
	}
	front := httptest.NewUnstartedServer(nil)
	s.serve(t, front, handler)
	t.Setenv("AWS_ENDPOINT_URL", front.URL)
	return s
}

func (s *Storage) serve(t testing.TB, front *httptest.Server, handler http.Handler) {
	front.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(&meter{ResponseWriter: w, storage: s}, r)
	})
	front.Start()
	t.Cleanup(front.Close)
}

type meter struct {
	http.ResponseWriter
	storage *Storage
	sent    int64
}

func (m *meter) Write(p []byte) (int, error) {
	if limit := m.storage.CutAfter.Load(); limit > 0 && m.sent+int64(len(p)) > limit {
		_, _ = m.ResponseWriter.Write(p[:limit-m.sent])
		_ = http.NewResponseController(m.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
	m.sent += int64(len(p))
	m.storage.Sent.Add(int64(len(p)))
	return m.ResponseWriter.Write(p)
}
