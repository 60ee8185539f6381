package pipelines_test

import (
	"context"
	"log"
	"os"
	"path/filepath"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/pipelines"
	"github.com/sheaf/sheaf/runners"
)

// Each job is built and run like this one.
func ExampleRDFConvert() {
	dir, _ := os.MkdirTemp("", "example")
	defer os.RemoveAll(dir)
	input := filepath.Join(dir, "crops.ttl")
	_ = os.WriteFile(input, []byte(`@prefix : <http://example.org/> . :plot :grows "oats", "rye" .`), 0o666)

	p, s := beam.NewPipelineWithRoot()
	if err := (pipelines.RDFConvert{Inputs: []string{input}}).Build(s); err != nil {
		log.Fatal(err)
	}
	if _, err := runners.Run(context.Background(), p, runners.Options{}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// <http://example.org/plot> <http://example.org/grows> "oats" .
	// <http://example.org/plot> <http://example.org/grows> "rye" .
}
