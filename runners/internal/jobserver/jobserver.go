// Package jobserver is the runner for an engine behind a Beam job server.
package jobserver

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness/init" // lets the program be a worker
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"

	"github.com/sheaf/sheaf/internal/launch"
	"github.com/sheaf/sheaf/runners/internal/beamflags"
	"github.com/sheaf/sheaf/runners/internal/portable"
	"github.com/sheaf/sheaf/runners/internal/spool"
	"github.com/sheaf/sheaf/runners/internal/worker"
)

// Beam's Go SDK has no flags for the options of its Java runners.
var engineOptions = flag.String("engine_options", "", "Pipeline options for Beam's Flink or Spark runner, as name=value,name=value.")

const (
	dialTimeout = 10 * time.Second
	// Java may hold 100 messages for a worker in direct memory, by default of 1 MB each.
	smallMessages = "data_buffer_size_limit=131072"
)

// An Engine is what is particular to the system behind a job server.
type Engine struct {
	// Options are the defaults of the flag "engine_options".
	Options map[string]string
	// Cancel, if set, stops a job in the engine itself. Beam's job server only
	// stops waiting for it.
	Cancel func(context.Context, Submitted) error
}

// Runner submits to the job server that the flag "endpoint" names.
func (e Engine) Runner() launch.Runner {
	return launch.Runner{Execute: e.execute, Remote: func(opts launch.Options) bool {
		return !strings.EqualFold(beamflags.Get(opts.Flags, "environment_type"), "LOOPBACK")
	}}
}

func (e Engine) execute(ctx context.Context, p *beam.Pipeline, opts launch.Options) (launch.Outcome, error) {
	var job portable.Job
	var endpoint string
	var async bool
	err := beamflags.With(opts.Flags, func() (err error) {
		endpoint, async = *jobopts.Endpoint, *jobopts.Async
		job, err = e.fromFlags()
		return err
	})
	if err != nil {
		return launch.Outcome{}, err
	}
	connection, err := grpcx.Dial(ctx, endpoint, dialTimeout)
	if err != nil {
		return launch.Outcome{}, fmt.Errorf("no job server answers at %s; start Beam's job server for %s, or correct --endpoint", endpoint, opts.Runner)
	}
	defer connection.Close()
	if job.Options.Loopback {
		ctx = portable.WithInterceptor(ctx, spool.Intercept)
	} else {
		job.WorkerOptions[portable.SpoolOption] = "true"
		binary, remove, err := worker.Binary(ctx, job.Options.Worker, "", opts.Status)
		if err != nil {
			return launch.Outcome{}, err
		}
		defer remove()
		job.Options.Worker = binary
	}
	submitted := Submitted{Endpoint: endpoint, Mark: job.EngineOptions[MarkOption]}
	job.Submitted = func(id string) bool {
		submitted.id = id
		fmt.Fprintf(opts.Status, "submitted job %s\n", id)
		return !async || ctx.Err() != nil
	}
	client := jobpb.NewJobServiceClient(connection)
	outcome, err := job.Run(ctx, client, p)
	if submitted.id != "" && err != nil && ctx.Err() != nil {
		e.cancel(ctx, client, submitted, opts.Status)
	}
	return outcome, err
}

func (e Engine) fromFlags() (portable.Job, error) {
	job := portable.Job{
		Options: runnerlib.JobOptions{
			Name:         cmp.Or(*jobopts.JobName, "sheaf"),
			Experiments:  append(jobopts.GetExperiments(), smallMessages),
			Worker:       *jobopts.WorkerBinary,
			RetainDocker: *jobopts.RetainDockerContainers,
			Parallelism:  *jobopts.Parallelism,
			Loopback:     jobopts.IsLoopback(),
		},
		EnvironmentConfig: *jobopts.EnvironmentConfig,
		WorkerOptions:     map[string]string{},
		EngineOptions:     map[string]string{MarkOption: rand.Text()},
		Rewrite:           portable.ForJava,
	}
	switch strings.ToUpper(*jobopts.EnvironmentType) {
	case "", "DOCKER":
		job.EnvironmentURN, job.EnvironmentConfig = graphx.URNEnvDocker, cmp.Or(job.EnvironmentConfig, core.DefaultDockerImage)
	case "PROCESS":
		job.EnvironmentURN = graphx.URNEnvProcess
	case "EXTERNAL":
		job.EnvironmentURN = graphx.URNEnvExternal
	case "LOOPBACK":
	default:
		return job, fmt.Errorf("--environment_type is %q; choose from DOCKER, PROCESS, EXTERNAL, LOOPBACK", *jobopts.EnvironmentType)
	}
	switch {
	case *jobopts.Endpoint == "":
		return job, errors.New("this runner needs --endpoint HOST:PORT, the address of Beam's job server")
	case job.EnvironmentConfig == "" && !job.Options.Loopback:
		return job, errors.New(`--environment_config is missing: {"command":"/path/to/boot"} for PROCESS, or a worker pool's HOST:PORT for EXTERNAL`)
	case *jobopts.Async && job.Options.Loopback:
		return job, errors.New("--async cannot go with LOOPBACK, whose workers end with this process")
	}
	for _, name := range beamflags.ForWorkers {
		if f := flag.Lookup(name); f != nil && f.Value.String() != f.DefValue {
			job.WorkerOptions[name] = f.Value.String()
		}
	}
	maps.Copy(job.EngineOptions, e.Options)
	for option := range strings.FieldsFuncSeq(*engineOptions, func(r rune) bool { return r == ',' }) {
		name, value, ok := strings.Cut(option, "=")
		if !ok {
			return job, fmt.Errorf("--engine_options has %q, which is not name=value", option)
		}
		job.EngineOptions[strings.TrimSpace(name)] = value
	}
	return job, nil
}
