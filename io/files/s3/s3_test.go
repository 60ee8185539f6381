package s3

import (
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sheaf/sheaf/internal/fakecloud"
	"github.com/sheaf/sheaf/internal/testkit"
	"github.com/sheaf/sheaf/io/files/internal/contract"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestFileSystem(t *testing.T) {
	copyPartSize = 6 << 20
	var fake amazon
	server := fakecloud.S3(t, func(next http.Handler) http.Handler {
		fake.next = next
		return &fake
	})
	contract.Run(t, contract.Target{Root: "s3://bucket/contract", Fetched: server.Sent.Load})
	contract.RunObjectStore(t, "s3://bucket", server.CutAfter.Store)

	if fake.copiedParts.Load() == 0 {
		t.Error("no large object was copied in parts")
	}
	var left struct{ Upload []struct{ Key string } }
	listing := fake.call(httptest.NewRequest(http.MethodGet, "/bucket?uploads", nil))
	if err := xml.Unmarshal(listing.Body.Bytes(), &left); err != nil || len(left.Upload) > 0 {
		t.Errorf("unfinished uploads: %v, %v", left.Upload, err)
	}
}

// amazon adds two things that gofakes3 lacks: a bucket in another region than
// the client's, and UploadPartCopy.
type amazon struct {
	next        http.Handler
	copiedParts atomic.Int64
}

func (a *amazon) call(r *http.Request) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	a.next.ServeHTTP(response, r)
	return response
}

func (a *amazon) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const region = "eu-north-1"
	switch span := r.Header.Get("X-Amz-Copy-Source-Range"); {
	case !strings.Contains(r.Header.Get("Authorization"), region):
		w.Header().Set("X-Amz-Bucket-Region", region)
		w.WriteHeader(http.StatusMovedPermanently)
	case span != "":
		get := httptest.NewRequest(http.MethodGet, "/"+r.Header.Get("X-Amz-Copy-Source"), nil)
		get.Header.Set("Range", span)
		data := a.call(get).Body
		put := httptest.NewRequest(http.MethodPut, r.URL.String(), data)
		put.Header.Set("Content-Length", strconv.Itoa(data.Len()))
		fmt.Fprintf(w, "<CopyPartResult><ETag>%s</ETag></CopyPartResult>", a.call(put).Header().Get("ETag"))
		a.copiedParts.Add(1)
	default:
		a.next.ServeHTTP(w, r)
	}
}
