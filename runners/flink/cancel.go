package flink

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sheaf/sheaf/runners/internal/jobserver"
)

// cancel stops a job through Flink's REST API, and waits until it has stopped.
// The job may still be on its way from the job server to Flink.
func cancel(ctx context.Context, job jobserver.Submitted) error {
	api, err := locate(job.Options["flink_master"], job.Endpoint)
	if err != nil {
		return err
	}
	for ; ; time.Sleep(200 * time.Millisecond) {
		found, err := api.find(ctx, job)
		switch {
		case err != nil:
			return err
		case slices.Contains([]string{"CANCELED", "FAILED", "FINISHED"}, found.State):
			return nil
		case found.ID != "" && found.State != "CANCELLING":
			if err := api.call(ctx, http.MethodPatch, "/jobs/"+found.ID+"?mode=cancel", new(struct{})); err != nil {
				return err
			}
		}
	}
}

// A restAPI is the URL of a job manager.
type restAPI string

// locate turns the job server's name for its job manager into one for this machine.
func locate(master, jobServer string) (restAPI, error) {
	if master == "" || slices.Contains([]string{"[auto]", "[local]", "[collection]"}, master) {
		return "", errors.New("the job server has no --flink-master")
	}
	if !strings.Contains(master, "://") {
		master = "http://" + master
	}
	address, err := url.Parse(master)
	if err != nil {
		return "", err
	}
	host := address.Hostname()
	if host == "localhost" || net.ParseIP(host).IsLoopback() {
		if host, _, err = net.SplitHostPort(jobServer); err != nil {
			return "", err
		}
	}
	return restAPI(address.Scheme + "://" + net.JoinHostPort(host, cmp.Or(address.Port(), "8081"))), nil
}

type flinkJob struct {
	ID    string `json:"jid"`
	Name  string `json:"name"`
	State string `json:"state"`
}

// find returns the zero flinkJob if Flink does not have the job. Names need not
// be unique, so it goes by the job's mark.
func (api restAPI) find(ctx context.Context, job jobserver.Submitted) (flinkJob, error) {
	var overview struct{ Jobs []flinkJob }
	if err := api.call(ctx, http.MethodGet, "/jobs/overview", &overview); err != nil {
		return flinkJob{}, err
	}
	for _, candidate := range overview.Jobs {
		if candidate.Name != job.Options["job_name"] {
			continue
		}
		var config struct {
			Execution struct {
				Options map[string]string `json:"user-config"`
			} `json:"execution-config"`
		}
		// A job that is just starting, or has just been forgotten, has no configuration.
		err := api.call(ctx, http.MethodGet, "/jobs/"+candidate.ID+"/config", &config)
		if err == nil && config.Execution.Options[jobserver.MarkOption] == job.Mark {
			return candidate, nil
		}
	}
	return flinkJob{}, nil
}

func (api restAPI) call(ctx context.Context, method, path string, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, string(api)+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s %s: %s", method, request.URL, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
