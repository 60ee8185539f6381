package gcs

import (
	"compress/gzip"
	"errors"
	"io"
	"testing"

	"cloud.google.com/go/storage"

	"github.com/sheaf/sheaf/internal/fakecloud"
	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files"
	"github.com/sheaf/sheaf/io/files/internal/contract"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestFileSystem(t *testing.T) {
	server := fakecloud.GCS(t)
	contract.Run(t, contract.Target{Root: "gs://bucket/contract", Fetched: server.Sent.Load})
	contract.RunObjectStore(t, "gs://bucket", server.CutAfter.Store)
	t.Run("ContentEncoding", testContentEncoding)
}

// `gcloud storage cp --gzip-local` stores such objects.
func testContentEncoding(t *testing.T) {
	client, err := storage.NewClient(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	const want = "a line\n"
	object := client.Bucket(fakecloud.Bucket).Object("encoded.txt").NewWriter(t.Context())
	object.ContentEncoding = "gzip"
	compressor := gzip.NewWriter(object)
	_, err = io.WriteString(compressor, want)
	if err := errors.Join(err, compressor.Close(), object.Close()); err != nil {
		t.Fatal(err)
	}
	matched, err := files.Match(t.Context(), "gs://bucket/encoded.txt")
	if err != nil {
		t.Fatal(err)
	}
	r, err := files.Open(t.Context(), matched[0])
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if got, err := io.ReadAll(r); string(got) != want || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
