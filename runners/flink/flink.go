// Package flink registers the runner "flink": Apache Flink, through the Beam job
// server that the flag "endpoint" names. The flags "environment_type" and
// "environment_config" say how Flink starts the workers.
package flink

import (
	"github.com/sheaf/sheaf/internal/launch"
	"github.com/sheaf/sheaf/runners/internal/jobserver"
)

func init() {
	launch.Register("flink", jobserver.Engine{
		// A stage then starts only when all its inputs are whole. An input that waited
		// for another would hold the worker's stream, or Flink's read buffers, which
		// that other needs.
		Options: map[string]string{"execution_mode_for_batch": "BATCH_FORCED"},
		Cancel:  cancel,
	}.Runner())
}
