package dataflow

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	df "google.golang.org/api/dataflow/v1b3"

	"github.com/sheaf/sheaf/tests/internal/remote"
)

// A service is a fake of the Dataflow API, and of the server that signs one in.
type service struct {
	url string
	// submitted takes each new job, which runs until the test ends it.
	submitted chan *fakeJob

	mu   sync.Mutex
	jobs []*fakeJob
	// outages is the number of polls that will fail.
	outages int
}

type fakeJob struct {
	*df.Job
	service *service
	errors  []*df.JobMessage
	metrics []*df.MetricUpdate
}

const (
	token = "a-secret-token"
	jobs  = "/v1b3/projects/my-project/locations/europe-west1/jobs"
)

var privateKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

func startService(t *testing.T) *service {
	s := &service{submitted: make(chan *fakeJob, 16)}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, token)
	})
	handle(s, mux, "POST "+jobs, s.create)
	handle(s, mux, "GET "+jobs, s.list)
	handle(s, mux, "GET "+jobs+"/{id}", s.get)
	handle(s, mux, "PUT "+jobs+"/{id}", s.update)
	handle(s, mux, "GET "+jobs+"/{id}/metrics", func(r *http.Request) (*df.JobMetrics, int) {
		return &df.JobMetrics{Metrics: s.job(r).metrics}, http.StatusOK
	})
	handle(s, mux, "GET "+jobs+"/{id}/messages", func(r *http.Request) (*df.ListJobMessagesResponse, int) {
		return &df.ListJobMessagesResponse{JobMessages: s.job(r).errors}, http.StatusOK
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.url = server.URL

	key, err := privateKey()
	remote.Must(t, err)
	account, err := json.Marshal(map[string]string{
		"type": "service_account", "client_email": "test@example.com", "token_uri": s.url + "/token",
		"private_key": string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})),
	})
	remote.Must(t, err)
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", remote.Write(t, filepath.Join(t.TempDir(), "account.json"), string(account)))
	return s
}

func handle[Response any](s *service, mux *http.ServeMux, pattern string, answer func(*http.Request) (Response, int)) {
	mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "" {
			http.Error(w, "not signed in", http.StatusUnauthorized)
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		response, status := answer(r)
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(response)
	})
}

// flags send a job to the fake.
func (s *service) flags() []string {
	return []string{"--runner=dataflow", "--project=my-project", "--region=europe-west1", "--staging_location=" + staging, "--dataflow_endpoint=" + s.url}
}

func (s *service) job(r *http.Request) *fakeJob {
	i, _ := strconv.Atoi(r.PathValue("id"))
	return s.jobs[i-1]
}

func (s *service) create(r *http.Request) (*df.Job, int) {
	job := &fakeJob{service: s}
	if err := json.NewDecoder(r.Body).Decode(&job.Job); err != nil {
		return nil, http.StatusBadRequest
	}
	for _, other := range s.jobs {
		if other.Name == job.Name && other.CurrentState == "JOB_STATE_RUNNING" {
			return nil, http.StatusConflict
		}
	}
	s.jobs = append(s.jobs, job)
	job.Id, job.CurrentState = strconv.Itoa(len(s.jobs)), "JOB_STATE_RUNNING"
	s.submitted <- job
	return job.Job, http.StatusOK
}

func (s *service) list(*http.Request) (active df.ListJobsResponse, status int) {
	for _, job := range s.jobs {
		if job.CurrentState == "JOB_STATE_RUNNING" {
			active.Jobs = append(active.Jobs, job.Job)
		}
	}
	return active, http.StatusOK
}

func (s *service) get(r *http.Request) (*df.Job, int) {
	if s.outages > 0 {
		s.outages--
		return nil, http.StatusServiceUnavailable
	}
	return s.job(r).Job, http.StatusOK
}

func (s *service) update(r *http.Request) (*df.Job, int) {
	var change df.Job
	if err := json.NewDecoder(r.Body).Decode(&change); err != nil {
		return nil, http.StatusBadRequest
	}
	s.job(r).CurrentState = change.RequestedState
	return s.job(r).Job, http.StatusOK
}

// each calls f for every job from now until the test ends.
func (s *service) each(t *testing.T, f func(*fakeJob)) {
	var loop sync.WaitGroup
	t.Cleanup(loop.Wait)
	loop.Go(func() {
		for {
			select {
			case job := <-s.submitted:
				f(job)
			case <-t.Context().Done():
				return
			}
		}
	})
}

func (j *fakeJob) end(state string, metrics []*df.MetricUpdate, errors ...string) {
	j.service.mu.Lock()
	defer j.service.mu.Unlock()
	j.CurrentState, j.metrics = state, metrics
	for _, text := range errors {
		j.errors = append(j.errors, &df.JobMessage{MessageImportance: "JOB_MESSAGE_ERROR", MessageText: text})
	}
}

func (j *fakeJob) state() string {
	j.service.mu.Lock()
	defer j.service.mu.Unlock()
	return j.CurrentState
}
