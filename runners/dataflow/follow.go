package dataflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/metrics"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow/dataflowlib"
	df "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/api/googleapi"

	"github.com/sheaf/sheaf/internal/launch"
)

const (
	firstPause, longestPause = 100 * time.Millisecond, 10 * time.Second
	requestTimeout           = time.Minute
)

// A service is the Dataflow API for one project and region.
type service struct {
	jobs            *df.ProjectsLocationsJobsService
	project, region string
}

func connect(ctx context.Context, flags settings) (*service, error) {
	// The client outlives ctx, to cancel the job.
	client, err := dataflowlib.NewClient(context.WithoutCancel(ctx), flags.get("dataflow_endpoint"))
	if err != nil {
		return nil, fmt.Errorf("cannot sign in to Dataflow: %w", err)
	}
	s := &service{jobs: client.Projects.Locations.Jobs, project: flags.get("project"), region: flags.get("region")}
	name := flags.get("job_name")
	if name == "" || flags.on("update") {
		return s, nil
	}
	// When a name is taken, Beam returns the other job as if it were this one.
	return s, s.jobs.List(s.project, s.region).Filter("ACTIVE").Pages(ctx, func(page *df.ListJobsResponse) error {
		if i := slices.IndexFunc(page.Jobs, func(job *df.Job) bool { return job.Name == name }); i >= 0 {
			return fmt.Errorf("job %s is running under the name %s; choose another --job_name", page.Jobs[i].Id, name)
		}
		return nil
	})
}

func (s *service) console(id string) string {
	return fmt.Sprintf("https://console.cloud.google.com/dataflow/jobs/%s/%s?project=%s", s.region, id, url.QueryEscape(s.project))
}

// follow waits for a job to end, and cancels it if ctx ends first.
func (s *service) follow(ctx context.Context, id string, status io.Writer) (launch.Outcome, error) {
	state, err := s.wait(ctx, id, status)
	switch {
	case ctx.Err() != nil:
		s.cancel(ctx, id, status)
		return launch.Outcome{}, ctx.Err()
	case err != nil:
		return launch.Outcome{}, fmt.Errorf("lost contact with job %s, which may still be running: %w", id, err)
	case state == "failed":
		return launch.Outcome{}, fmt.Errorf("job %s failed: %s", id, s.reason(ctx, id))
	case state != "done":
		return launch.Outcome{}, fmt.Errorf("job %s was %s", id, state)
	}
	var reported *df.JobMetrics
	err = poll(ctx, id, status, func(ctx context.Context) (_ bool, err error) {
		reported, err = s.jobs.GetMetrics(s.project, s.region, id).Context(ctx).Do()
		return true, err
	})
	if err != nil {
		return launch.Outcome{}, fmt.Errorf("job %s is done, but its counters cannot be read: %w", id, err)
	}
	return launch.Outcome{JobID: id, Metrics: userMetrics(reported.Metrics)}, nil
}

// wait returns the job's last state, as a word such as "done".
func (s *service) wait(ctx context.Context, id string, status io.Writer) (state string, err error) {
	err = poll(ctx, id, status, func(ctx context.Context) (bool, error) {
		job, err := s.jobs.Get(s.project, s.region, id).Context(ctx).Do()
		if err != nil {
			return false, err
		}
		before := state
		state = strings.ToLower(strings.TrimPrefix(job.CurrentState, "JOB_STATE_"))
		ended := slices.Contains([]string{"done", "failed", "cancelled", "drained", "updated"}, state)
		if !ended && state != before {
			fmt.Fprintf(status, "job %s is %s\n", id, state)
		}
		return ended, nil
	})
	return state, err
}

// poll repeats a request, ever more slowly, until it is done or refused. It rides
// out a lost network: a job may well outlast a laptop's connection.
func poll(ctx context.Context, id string, status io.Writer, request func(context.Context) (done bool, err error)) error {
	failing := false
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		requestCtx, cancel := context.WithTimeout(ctx, requestTimeout)
		done, err := request(requestCtx)
		cancel()
		switch {
		case err == nil && done, refused(err), err != nil && ctx.Err() != nil:
			return err
		case err != nil && !failing:
			fmt.Fprintf(status, "cannot get news of job %s, and will keep trying: %v\n", id, err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

func refused(err error) bool {
	response, ok := errors.AsType[*googleapi.Error](err)
	return ok && response.Code/100 == 4 && response.Code != http.StatusTooManyRequests && response.Code != http.StatusRequestTimeout
}

func (s *service) cancel(ctx context.Context, id string, status io.Writer) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	_, err := s.jobs.Update(s.project, s.region, id, &df.Job{RequestedState: "JOB_STATE_CANCELLED"}).Context(ctx).Do()
	if err != nil {
		fmt.Fprintf(status, "cannot cancel job %s: %v\nRun: gcloud dataflow jobs cancel %[1]s --project %[3]s --region %[4]s\n", id, err, s.project, s.region)
		return
	}
	fmt.Fprintf(status, "asked Dataflow to cancel job %s\n", id)
}

// reason returns the distinct errors that a failed job reported.
func (s *service) reason(ctx context.Context, id string) string {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var reasons []string
	page, err := s.jobs.Messages.List(s.project, s.region, id).MinimumImportance("JOB_MESSAGE_ERROR").Context(ctx).Do()
	if err == nil {
		for _, message := range page.JobMessages {
			if !slices.Contains(reasons, message.MessageText) {
				reasons = append(reasons, message.MessageText)
			}
		}
	}
	if reasons == nil {
		return "see " + s.console(id)
	}
	return strings.Join(reasons, "\n")
}

// userMetrics leaves out the service's own metrics, such as CPU time.
func userMetrics(updates []*df.MetricUpdate) metrics.Results {
	updates = slices.DeleteFunc(updates, func(u *df.MetricUpdate) bool { return u.Name == nil || u.Name.Origin != "user" })
	// Beam drops the metrics of a step that it cannot find in the pipeline.
	steps := map[string]*pipepb.PTransform{}
	for _, update := range updates {
		step := update.Name.Context["step"]
		steps[step] = &pipepb.PTransform{UniqueName: step}
	}
	return *dataflowlib.FromMetricUpdates(updates, &pipepb.Pipeline{Components: &pipepb.Components{Transforms: steps}})
}
