package jobserver

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
)

// MarkOption is the pipeline option that has a value of its own in each job.
const MarkOption = "sheafrun"

const cancelTimeout = 30 * time.Second

// Submitted is what is known of a job that a job server has taken.
type Submitted struct {
	Endpoint string // of the job server
	Mark     string
	// Options are the pipeline options that are text, with the job server's own added.
	Options map[string]string

	id string
}

// cancel follows a cancellation that the job server has been told of.
func (e Engine) cancel(ctx context.Context, client jobpb.JobServiceClient, job Submitted, status io.Writer) {
	if e.Cancel == nil {
		fmt.Fprintln(status, "asked the job server to cancel the job; it may not pass that on, so check the cluster's dashboard")
		return
	}
	fmt.Fprintf(status, "cancelling job %s\n", job.id)
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer stop()
	err := job.readOptions(ctx, client)
	if err == nil {
		err = e.Cancel(ctx, job)
	}
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("its end was not confirmed in %v", cancelTimeout)
	}
	if err != nil {
		fmt.Fprintf(status, "job %s may still be running, so check the cluster's dashboard: %v\n", job.id, err)
	}
}

func (s *Submitted) readOptions(ctx context.Context, client jobpb.JobServiceClient) error {
	jobs, err := client.GetJobs(ctx, new(jobpb.GetJobsRequest))
	s.Options = map[string]string{}
	for _, job := range jobs.GetJobInfo() {
		if job.GetJobId() != s.id {
			continue
		}
		for urn, value := range job.GetPipelineOptions().GetFields() {
			s.Options[strings.TrimSuffix(strings.TrimPrefix(urn, "beam:option:"), ":v1")] = value.GetStringValue()
		}
	}
	return err
}
