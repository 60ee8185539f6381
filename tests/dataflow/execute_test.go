package dataflow

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/apache/beam/sdks/v2/go/container/tools"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/metrics"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/metricsx"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/protox"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	df "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/protobuf/proto"

	"github.com/sheaf/sheaf/internal/vfs"
	"github.com/sheaf/sheaf/tests/internal/remote"
)

var jobServer = sync.OnceValues(func() (jobpb.JobServiceClient, error) {
	return prism.CreateJobServer(context.Background(), prism.Options{})
})

// executeAll makes the service really run its jobs.
func (s *service) executeAll(t *testing.T) {
	s.each(t, func(job *fakeJob) {
		state, reason := "JOB_STATE_FAILED", "the fake service gave up"
		var reported []*df.MetricUpdate
		defer func() { job.end(state, reported, reason) }()
		var err error
		if reported, err = execute(t, job.Job); err != nil {
			reason = err.Error()
			return
		}
		state = "JOB_STATE_DONE"
	})
}

// execute does what Dataflow does with a job, on prism: it takes the pipeline and
// the binary from the places that the job names, and starts that binary as the
// worker. Nothing else of the submitting process reaches it.
func execute(t *testing.T, job *df.Job) ([]*df.MetricUpdate, error) {
	ctx := t.Context()
	var sdk struct {
		Options struct{ PipelineURL, PipelineProtoHash string }
	}
	remote.Must(t, json.Unmarshal(job.Environment.SdkPipelineOptions, &sdk))
	model := new(pipepb.Pipeline)
	remote.Must(t, proto.Unmarshal(download(t, sdk.Options.PipelineURL, sdk.Options.PipelineProtoHash), model))

	staged := job.Environment.WorkerPools[0].Packages[0]
	binary := filepath.Join(t.TempDir(), "worker")
	remote.Must(t, os.WriteFile(binary, download(t, staged.Location, staged.Sha256), 0o755))
	defer os.Remove(binary)
	system, err := vfs.Of(staged.Location)
	remote.Must(t, err)
	remote.Must(t, system.RemoveAll(ctx, staged.Location)) // The fake holds it in memory.

	pool := remote.StartPool(t, binary)
	for _, environment := range model.GetComponents().GetEnvironments() {
		environment.Urn, environment.Dependencies = graphx.URNEnvExternal, nil
		environment.Payload = protox.MustEncode(&pipepb.ExternalPayload{Endpoint: &pipepb.ApiServiceDescriptor{Url: pool.Address}})
	}
	options, err := tools.JSONToProto(string(job.Environment.SdkPipelineOptions))
	remote.Must(t, err)
	client, err := jobServer()
	remote.Must(t, err)
	prepared, err := client.Prepare(ctx, &jobpb.PrepareJobRequest{Pipeline: model, PipelineOptions: options, JobName: job.Name})
	remote.Must(t, err)
	id, err := runnerlib.Submit(ctx, client, prepared.GetPreparationId(), "")
	remote.Must(t, err)
	if err := runnerlib.WaitForCompletion(ctx, client, id); err != nil {
		return nil, err
	}
	if pool.Started() == 0 {
		t.Error("the job ran without a worker process")
	}
	response, err := client.GetJobMetrics(ctx, &jobpb.GetJobMetricsRequest{JobId: id})
	remote.Must(t, err)
	return asUpdates(metricsx.FromMonitoringInfos(model, nil, response.GetMetrics().GetCommitted()).AllMetrics()), nil
}

func download(t *testing.T, url, hash string) []byte {
	data := remote.Read(t, url)
	if sum := sha256.Sum256(data); hex.EncodeToString(sum[:]) != hash {
		t.Errorf("%s does not have the hash that the job gives", url)
	}
	return data
}

// asUpdates reports metrics as Dataflow does: each twice, and among its own.
func asUpdates(results metrics.QueryResults) []*df.MetricUpdate {
	updates := []*df.MetricUpdate{{
		Name:   &df.MetricStructuredName{Origin: "dataflow/v1b3", Name: "TotalVcpuTime", Context: map[string]string{"step": "s1"}},
		Scalar: 60,
	}}
	for _, tentative := range []bool{false, true} {
		name := func(key metrics.StepKey) *df.MetricStructuredName {
			context := map[string]string{"step": key.Step, "namespace": key.Namespace}
			if tentative {
				context["tentative"] = fmt.Sprint(tentative)
			}
			return &df.MetricStructuredName{Origin: "user", Name: key.Name, Context: context}
		}
		for _, c := range results.Counters() {
			updates = append(updates, &df.MetricUpdate{Name: name(c.Key), Scalar: c.Result()})
		}
		for _, d := range results.Distributions() {
			v := d.Result()
			updates = append(updates, &df.MetricUpdate{
				Name: name(d.Key), Distribution: map[string]int64{"count": v.Count, "sum": v.Sum, "min": v.Min, "max": v.Max},
			})
		}
	}
	return updates
}
