package pipelines

import (
	"encoding/json"
	"maps"
	"os"
	"testing"

	"github.com/sheaf/sheaf/internal/testkit/outside"
)

// The cases were recorded from KijiMR's own parser.
func TestJobSpecVectors(t *testing.T) {
	text, err := os.ReadFile(outside.Shared(t, "vectors/kiji.json"))
	if err != nil {
		t.Fatal(err)
	}
	var vectors struct {
		Cases []struct {
			Spec, Error string
			Parsed      map[string]string
		} `json:"job_specs"`
	}
	if err := json.Unmarshal(text, &vectors); err != nil || len(vectors.Cases) == 0 {
		t.Fatalf("no job specs: %v", err)
	}
	for _, v := range vectors.Cases {
		if got, err := (Gather{}).spec(v.Spec, "file"); (err != nil) != (v.Error != "") || !maps.Equal(got, v.Parsed) {
			t.Errorf("%s: got %v, %v; want %v, %s", v.Spec, got, err, v.Parsed, v.Error)
		}
	}
}
