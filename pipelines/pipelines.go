// Package pipelines holds ready-made jobs. Each is a struct of settings that
// builds a Beam graph, or several that run in turn. The commands of sheaf are
// thin layers over them, and they use only the public API, so they are also
// examples to copy.
package pipelines

import (
	"context"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/sheaf/sheaf/io/files"
)

// A Step is one Beam run of a job that needs several, because a later one reads
// what an earlier one stored. Build a step only once those before it have run.
type Step struct {
	Name string
	// Prepare, if set, comes before Build. It makes the changes that must not
	// happen when the step is only drawn, such as dropping a table.
	Prepare func(context.Context) error
	// Build adds the step to a pipeline. Its sources take the given options.
	Build func(context.Context, beam.Scope, files.ReadOptions) error
}
