// Package portable runs a pipeline on a job server that speaks Beam's job API.
//
// Beam's universal runner does the same through global flags, but it reports a
// cancelled job as a success and leaves the job running when it is interrupted.
package portable

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"time"

	"github.com/apache/beam/sdks/v2/go/container/tools"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/harness"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/metricsx"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/hooks"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/sheaf/sheaf/internal/launch"
)

// A Job says how a job server is to run a pipeline.
type Job struct {
	// Options.Loopback runs the workers in this process. Otherwise
	// Options.Worker is the binary to stage, and the two fields below are set.
	Options                           runnerlib.JobOptions
	EnvironmentURN, EnvironmentConfig string
	// WorkerOptions are for the workers, and EngineOptions for the job server.
	WorkerOptions, EngineOptions map[string]string
	// Rewrite may be nil.
	Rewrite Rewrite
	// Submitted, if set, is called with the job's id. It reports whether to wait.
	Submitted func(id string) (wait bool)
}

// A Rewrite changes a pipeline before it is submitted.
type Rewrite func(*pipepb.Pipeline) error

// Run submits the pipeline and follows it to its end.
func (j Job) Run(ctx context.Context, client jobpb.JobServiceClient, p *beam.Pipeline) (launch.Outcome, error) {
	if err := setRemoteLogging(!j.Options.Loopback); err != nil {
		return launch.Outcome{}, err
	}
	if j.Options.Loopback {
		workers, err := startLocalWorkers(ctx)
		if err != nil {
			return launch.Outcome{}, err
		}
		defer workers.stop(ctx)
		j.EnvironmentURN, j.EnvironmentConfig = graphx.URNEnvExternal, workers.pool.EnvironmentConfig(ctx)
		j.Options.Worker = os.DevNull
	}
	model, err := j.marshal(ctx, p)
	if err != nil {
		return launch.Outcome{}, err
	}
	id, err := j.submit(ctx, client, model)
	if err != nil {
		return launch.Outcome{}, err
	}
	if j.Submitted != nil && !j.Submitted(id) {
		return launch.Outcome{JobID: id, Pending: true}, nil
	}
	if err := follow(ctx, client, id); err != nil {
		if ctx.Err() != nil {
			stopCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
			defer cancel()
			_, cancelErr := client.Cancel(stopCtx, &jobpb.CancelJobRequest{JobId: id})
			err = errors.Join(err, cancelErr)
		}
		return launch.Outcome{}, err
	}
	response, err := client.GetJobMetrics(ctx, &jobpb.GetJobMetricsRequest{JobId: id})
	if err != nil {
		return launch.Outcome{}, fmt.Errorf("job %s is done, but its counters cannot be read: %w", id, err)
	}
	metrics := metricsx.FromMonitoringInfos(model, response.GetMetrics().GetAttempted(), response.GetMetrics().GetCommitted())
	return launch.Outcome{JobID: id, Metrics: *metrics}, nil
}

// setRemoteLogging is off for workers in this process, which would otherwise
// replace its logger with one that dies with the job.
func setRemoteLogging(on bool) error {
	if on {
		return hooks.EnableHook(harness.DefaultRemoteLoggingHook)
	}
	hooks.DisableHook(harness.DefaultRemoteLoggingHook)
	return nil
}

func (j Job) marshal(ctx context.Context, p *beam.Pipeline) (*pipepb.Pipeline, error) {
	edges, _, err := p.Build()
	if err != nil {
		return nil, err
	}
	environment, err := graphx.CreateEnvironment(ctx, j.EnvironmentURN, func(context.Context) string { return j.EnvironmentConfig })
	if err != nil {
		return nil, err
	}
	model, err := graphx.Marshal(edges, &graphx.Options{Environment: environment})
	if err != nil {
		return nil, err
	}
	if j.Rewrite != nil {
		if err := j.Rewrite(model); err != nil {
			return nil, err
		}
	}
	return model, runnerlib.UpdateGoEnvironmentWorker(j.Options.Worker, model)
}

func (j Job) submit(ctx context.Context, client jobpb.JobServiceClient, model *pipepb.Pipeline) (id string, err error) {
	options, err := j.pipelineOptions()
	if err != nil {
		return "", err
	}
	prepared, err := client.Prepare(ctx, &jobpb.PrepareJobRequest{Pipeline: model, PipelineOptions: options, JobName: j.Options.Name})
	if err != nil {
		return "", fmt.Errorf("the job server refused the job: %w", err)
	}
	token, err := runnerlib.Stage(ctx, prepared.GetPreparationId(),
		prepared.GetArtifactStagingEndpoint().GetUrl(), j.Options.Worker, prepared.GetStagingSessionToken())
	if err != nil {
		return "", err
	}
	// An interrupted request could start a job whose id nobody knows.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return runnerlib.Submit(ctx, client, prepared.GetPreparationId(), token)
}

// pipelineOptions stands in for runnerlib.Prepare's, which holds every flag that
// the program has set, secrets included.
func (j Job) pipelineOptions() (*structpb.Struct, error) {
	hooks.SerializeHooksToOptions()
	forWorkers := beam.PipelineOptions.Export()
	maps.Copy(forWorkers.Options, j.WorkerOptions)
	options, err := tools.OptionsToProto(runtime.RawOptionsWrapper{
		Options:      forWorkers,
		AppName:      j.Options.Name,
		Experiments:  append(j.Options.Experiments, "beam_fn_api"),
		RetainDocker: j.Options.RetainDocker,
		Parallelism:  j.Options.Parallelism,
	})
	if err != nil {
		return nil, err
	}
	for name, value := range j.EngineOptions {
		options.Fields["beam:option:"+name+":v1"] = structpb.NewStringValue(value)
	}
	return options, nil
}

// follow returns nil only for a job that reached the state DONE.
func follow(ctx context.Context, client jobpb.JobServiceClient, id string) error {
	stream, err := client.GetMessageStream(ctx, &jobpb.JobMessagesRequest{JobId: id})
	if err != nil {
		return err
	}
	var state jobpb.JobState_Enum
	var reasons []error
	// The reason for a failure may come before or after the state.
	for state != jobpb.JobState_FAILED || len(reasons) == 0 {
		update, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return fmt.Errorf("lost contact with job %s: %w", id, err)
		}
		if message := update.GetMessageResponse(); message != nil {
			log.Info(ctx, message.GetMessageText())
			if message.GetImportance() >= jobpb.JobMessage_JOB_MESSAGE_ERROR {
				reasons = append(reasons, errors.New(message.GetMessageText()))
			}
			continue
		}
		switch state = update.GetStateResponse().GetState(); state {
		case jobpb.JobState_DONE:
			return nil
		case jobpb.JobState_CANCELLED:
			return fmt.Errorf("job %s was cancelled", id)
		}
	}
	if len(reasons) == 0 {
		return fmt.Errorf("job %s ended in the state %v", id, state)
	}
	return fmt.Errorf("job %s failed: %w", id, errors.Join(reasons...))
}
