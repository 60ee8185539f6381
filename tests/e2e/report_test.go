package e2e

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/sheaf/sheaf/internal/fakecloud"
)

func TestReportAndGraphGoToABucket(t *testing.T) {
	fakecloud.GCS(t)
	sh := newShell(t)
	sh.write("a.nt", "<a:s> <a:p> <a:o> .\n")
	for flag, want := range map[string]string{"report": `"STATEMENTS_READ": 1`, "graph-out": "digraph"} {
		sh.ok("rdf", "convert", "a.nt", "--"+flag, "gs://bucket/"+flag)
		response, err := http.Get("http://" + os.Getenv("STORAGE_EMULATOR_HOST") + "/bucket/" + flag)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if got, err := io.ReadAll(response.Body); err != nil || !strings.Contains(string(got), want) {
			t.Errorf("--%s wrote %q, error %v", flag, got, err)
		}
	}
	sh.fails(1, "the bucket does not exist", "rdf", "convert", "a.nt", "-o", "out.nt", "--report", "gs://absent/report")
	if sh.exists("out.nt") || sh.exists("gs:") {
		t.Error("a failed job left files")
	}
}
