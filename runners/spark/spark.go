// Package spark registers the runner "spark": Apache Spark, through the Beam job
// server that the flag "endpoint" names. The flags "environment_type" and
// "environment_config" say how Spark starts the workers.
package spark

import (
	"github.com/sheaf/sheaf/internal/launch"
	"github.com/sheaf/sheaf/runners/internal/jobserver"
)

func init() { launch.Register("spark", jobserver.Engine{}.Runner()) }
