// Package flink registers the runner "flink": Apache Flink, through the Beam job
// server that the flag "endpoint" names. The flags "environment_type" and
// "environment_config" say how Flink starts the workers.
package flink

import (
	"github.com/sheaf/sheaf/runners"
	"github.com/sheaf/sheaf/runners/internal/jobserver"
)

func init() {
	runners.Register("flink", jobserver.Engine{
		// A stage then starts only when its side inputs are whole. While it waited for
		// them, its main input would block the worker that has to deliver them.
		Options: map[string]string{"execution_mode_for_batch": "BATCH"},
		Cancel:  cancel,
	}.Runner())
}
